"""corpus.json: the corpus's named versions, and the sources that fail to refresh."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from gumun.base.atomic import write_if_changed
from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.corpus.blocklist.requests import now
from gumun.corpus.storage.shards import MANIFEST, read_manifest
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.params_snapshot import params_in_force
from gumun.flows.dvc.commands import stale_stages
from gumun.flows.dvc.lockfile import hashes, read_records
from gumun.flows.system import git
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.flows.versions.corpus.stats import Figures, Sizes, spell_size, total

FORMAT = 1
PREFIX = "corpus-"


@dataclass(kw_only=True)
class Version:
    """`content` is a hash of its shards. `parent` is the version that it replaced.

    `objects` has DVC's hash of each folder that it needs, and `files` git's of what it was built
    from. `origin` is set if a rollback had to rebuild that version, as after a takedown.
    """

    name: str
    date: str
    parent: str | None
    origin: str | None = None
    content: str
    objects: dict[str, str]
    files: dict[str, str]
    sources: dict[str, Figures]

    @property
    def sizes(self) -> Sizes:
        return {name: figures.size for name, figures in self.sources.items()}


@dataclass(frozen=True)
class Failure:
    since: str
    why: str


@dataclass
class CorpusLedger:
    """A rollback names its goal in `rolling_back` until it ends.

    It leaves in `outdated` the sources whose shards today's step would not give.
    """

    current: str | None = None
    failing: dict[str, Failure] = field(default_factory=dict)
    rolling_back: str | None = None
    outdated: list[str] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)

    @classmethod
    def read(cls) -> "CorpusLedger":
        if not layout.CORPUS_LEDGER.exists():
            return cls()
        try:
            saved = read_json(layout.CORPUS_LEDGER)
            require(
                saved.pop("format") <= FORMAT,
                f"a later gumun wrote {layout.CORPUS_LEDGER}; upgrade",
            )
            return _adapter().validate_python(saved)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise GumunError(f"{layout.CORPUS_LEDGER} is damaged; restore it with git") from error

    def write(self) -> None:
        """A line a version, so that git shows a refresh as one."""
        saved = {"format": FORMAT, **asdict(self)}
        lines = ",\n".join(json.dumps(one, ensure_ascii=False) for one in saved.pop("versions"))
        head = json.dumps(saved, ensure_ascii=False, indent=1).removesuffix("\n}")
        write_if_changed(layout.CORPUS_LEDGER, f'{head},\n "versions": [\n{lines}\n]}}\n'.encode())

    def find(self, name: str | None = None) -> Version:
        """By its name or number, or else the current one."""
        require(self.versions, "the corpus has no version yet; `gumun flow refresh` names one")
        wanted = PREFIX + (name or self.current or "").strip().lower().removeprefix(PREFIX)
        found = [version for version in self.versions if version.name == wanted]
        require(found, f"there is no version {name}; `gumun corpus versions` lists them")
        return found[0]

    def is_built(self) -> bool:
        """Whether dvc.lock has the current version. `dvc repro` builds without naming one."""
        return bool(self.current) and self.find().objects == built_objects(self.find().sources)


def built_objects(sources: Mapping[str, object]) -> dict[str, str]:
    """What dvc.lock has of the deduplicated corpus, and of these cleaned sources."""
    records = read_records().values()
    outputs = {path: md5 for record in records for path, md5 in hashes(record, "outs").items()}
    folders = (layout.DEDUPLICATED, *(layout.CLEAN / name for name in sources))
    return {str(folder): outputs[str(folder)] for folder in folders if str(folder) in outputs}


def kept_objects(keep: int) -> set[str]:
    """The `.dir` hashes that the current corpus and the latest versions, `keep` in all, need.

    A corpus that was built since the current version was named takes its place, and its count.
    """
    ledger = CorpusLedger.read()
    if not ledger.current:
        return set()
    built = built_objects(ledger.find().sources)
    latest = [ledger.find(), *reversed(ledger.versions)]
    kept = [built] if built else []
    for objects in (version.objects for version in latest):
        if objects not in kept and len(kept) < max(1, keep):
            kept.append(objects)
    return {md5 for objects in kept for md5 in objects.values()}


def describe() -> list[str]:
    """The lines of `gumun status`."""
    ledger, lines = CorpusLedger.read(), ["no version yet; `gumun flow refresh` names one"]
    if ledger.current:
        version = ledger.find()
        lines = [
            f"{version.name}: {spell_size(total(version.sizes))}, of {spell_date(version.date)}"
        ]
        if not ledger.is_built():
            lines.append("it has been built again since; the next refresh names the result")
    if ledger.rolling_back:
        lines.append(f"the rollback to {ledger.rolling_back} has not ended; if it died, rerun it")
    return lines + [
        f"source {name} has failed since {spell_date(failure.since)}: {failure.why}"
        for name, failure in ledger.failing.items()
    ]


def spell_date(date: str) -> str:
    return f"{datetime.fromisoformat(date).astimezone():%Y-%m-%d %H:%M}"


@cache
def _adapter() -> TypeAdapter[CorpusLedger]:
    return TypeAdapter(CorpusLedger)


def name_corpus(ledger: CorpusLedger, params: Params) -> Version:
    """Make the built corpus the current version: a new one, unless its documents are the same."""
    built = built_version(params, f"{PREFIX}{len(ledger.versions) + 1}", ledger.current)
    if ledger.current and (current := ledger.find()).content == built.content:
        # The same text may now come from other files, or from cleaned shards that were purged.
        current.objects, current.files, current.sources = built.objects, built.files, built.sources
        return current
    ledger.versions.append(built)
    ledger.current = built.name
    return built


def name_unnamed(params: Params) -> None:
    """Name a corpus that `dvc repro` built, before it is replaced, if params.yaml still has it."""
    ledger = CorpusLedger.read()
    if ledger.rolling_back or ledger.outdated or not (layout.DEDUPLICATED / MANIFEST).exists():
        return
    if not ledger.is_built() and not stale_stages("dedup", *clean_stages(params.sources)):
        version = name_corpus(ledger, params)
        ledger.write()
        git.commit(f"Record the corpus as {version.name}")


def built_version(params: Params, name: str, parent: str | None) -> Version:
    shards = read_manifest(layout.DEDUPLICATED) if params.sources else []
    files = {layout.PARAMS: params_in_force(), layout.SOURCES_LOCK: layout.SOURCES_LOCK}
    return Version(
        name=name,
        date=now(),
        parent=parent,
        content=digest([shard.digest for shard in shards]),
        objects=built_objects(params.sources),
        files={
            str(path): git.git("hash-object", "-w", f"--path={path}", str(file)).strip()
            for path, file in files.items()
            if git.has_git()
        },
        sources=built_figures(params.sources),
    )


def built_figures(sources: Collection[str]) -> dict[str, Figures]:
    dedup = read_metrics("corpus/dedup").get("sources", {})
    return {name: Figures(read_json(clean_metrics(name)), dedup.get(name, {})) for name in sources}


def clean_metrics(source: str) -> Path:
    return layout.METRICS / "corpus" / "clean" / f"{source}.json"


def clean_stages(sources: Collection[str]) -> list[str]:
    return [f"clean@{name}" for name in sources]
