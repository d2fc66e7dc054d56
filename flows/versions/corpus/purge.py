"""`gumun corpus purge`: erasing blocked text wherever a search finds it stored.

The caller holds the workspace's lock. Any step can be cut short, and is then done again.
"""

import json
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from gumun.base.errors import Interrupted
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.storage.shards import MANIFEST
from gumun.corpus.takedown.purge import Purged
from gumun.corpus.takedown.search import Search, StoredFile
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import is_empty_output
from gumun.flows.config.stages import kind_of
from gumun.flows.dvc.cache import pointed_at
from gumun.flows.dvc.commands import open_repository, read_graph, stages_after, stale_stages
from gumun.flows.dvc.lockfile import hashes, read_records
from gumun.flows.dvc.object_search import TOKENIZER, TOKENS, Stores, decode_tokens
from gumun.flows.dvc.overriding import record_outputs, redo
from gumun.flows.system import git
from gumun.flows.system.git import read_blobs
from gumun.flows.system.locks import wait_for_dvc
from gumun.flows.versions.corpus.ledger import CorpusLedger, clean_stages
from gumun.flows.versions.corpus.stats import counted
from gumun.flows.versions.corpus.takedown import FETCHED_VERSIONS, cut_blocked
from gumun.flows.versions.releases.ledger import Ledger

# There from a purge of the workspace until one of the remotes.
_REMOTES_PENDING = layout.STATE / "purge-remotes"
# Outputs that the next build makes again, and files of which a single one may go.
_REBUILT = (layout.DEDUPLICATED, layout.ANALYZED, layout.PACKED, layout.SILVER, layout.REPORT)
_COPIES = (layout.CACHE, layout.SOURCE_COPIES, layout.DRAWN, Path(".dvc/tmp"))
_SEARCHED = (Path("data"), layout.METRICS, layout.REPORT, layout.STATE, Path(".dvc/tmp"))
_BLOBS_AT_ONCE, _SHOWN = 500, 10


@dataclass
class Outcome:
    """`erased` counts files by store, and `left` names those that a last search still found.

    `models` says of each whether it was surely trained on the text, or only may have been.
    `quoting` counts, for documents that are not blocked, the sentences that blocked ones had too.
    """

    cut: Purged = field(default_factory=lambda: Purged(0, 0))
    erased: dict[str, int] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    unreached: dict[str, str] = field(default_factory=dict)
    unsearched: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
    models: dict[str, bool] = field(default_factory=dict)
    quoting: dict[str, int] = field(default_factory=dict)

    def lines(self) -> Iterator[str]:
        documents, downloads = self.cut.documents, self.cut.downloads
        yield f"Purged {counted(documents, 'document')} and {counted(downloads, 'download')}."
        for place, count in self.erased.items():
            yield f"Erased {counted(count, 'file')} from {place}."
        surely = [name for name, is_sure in self.models.items() if is_sure]
        quoting = [f"{name} ({count})" for name, count in self.quoting.items()]
        lists = {
            "Corpus versions that held the text, and are erased with it": self.versions,
            "Models that were trained on it, and stay": surely,
            "Models that may have been, as their corpus is no longer stored": [
                name for name in self.models if name not in surely
            ],
            "Documents that are not blocked, but have some of its sentences": quoting[:_SHOWN],
            "Not searched without --cloud": [f"remote {name}" for name in self.unsearched],
            "Not reached": [f"{place} ({why})" for place, why in self.unreached.items()],
            "Still holding the text, and not gumun's to erase": self.left,
        }
        yield from (f"{title}: {', '.join(names)}." for title, names in lists.items() if names)
        if not self.left:
            yield f"A search of {', '.join(['the workspace', *self.erased])} and git finds no more."


def open_search(params: Params) -> Search:
    screen = Screen.read(layout.BLOCKLIST, params.dedup.similarity, layout.CACHE)
    return Search(screen, layout.CLEAN, layout.CACHE)


def purge_workspace(params: Params, *, cloud: bool = False) -> Outcome:
    """Erase blocked text from the workspace and DVC's cache, and with `cloud` from each remote."""
    wait_for_dvc(layout.BLOCKLIST, layout.CLEAN, layout.DRAWN, *_REBUILT)
    search, done = open_search(params), Outcome()
    with open_repository() as repo:
        remotes = [name for name in repo.config["remote"] if name != "local"]
        stores = Stores(repo, remotes if cloud else ())
        # First, while there are documents from which to learn the blocked sentences.
        search.holding(_folders([layout.CLEAN]))
        found = stores.holding(search, others=True)
        done.versions, done.models = _versions_holding(stores, found), _trained_on(stores, found)
        if search.screen.blocklist:
            _REMOTES_PENDING.touch()
        done.cut = cut_blocked(params)
        done.erased = stores.erase(found)
        done.left = sorted(set(stores.remaining(found)))
    done.left += _clear_workspace(search, params)
    done.left += [f"{path} in git's history" for path in _committed(search)]
    done.quoting, done.unreached = dict(search.quoting().most_common()), stores.unreached
    done.unsearched = [] if cloud else remotes
    if cloud and not stores.unreached:
        _REMOTES_PENDING.unlink(missing_ok=True)
    return done


def finish_purge(repo: Any, params: Params) -> int:
    """Erase from the default remote what a purge left there. Returns how many files that was."""
    if not _REMOTES_PENDING.exists():
        return 0
    stores = Stores(repo, [repo.config["core"]["remote"]])
    erased = stores.erase(stores.holding(open_search(params)))
    for place, why in stores.unreached.items():
        raise Interrupted(f"cannot finish the purge of {place}: {why}")
    _REMOTES_PENDING.unlink()
    return sum(erased.values())


def _clear_workspace(search: Search, params: Params) -> list[str]:
    """Delete what cutting documents out cannot fix. Returns the files that still hold text."""
    for folder in (FETCHED_VERSIONS, layout.RESTRICTED):
        shutil.rmtree(folder, ignore_errors=True)
    _delete_outdated()
    left = []
    for path in sorted(Path(file.name) for file in search.holding(_folders(_SEARCHED))):
        if output := next(filter(path.is_relative_to, _REBUILT), None):
            shutil.rmtree(output, ignore_errors=True)
        elif any(map(path.is_relative_to, _COPIES)):
            path.unlink()
        else:
            left.append(str(path))
    built = [name for name in params.sources if (layout.CLEAN / name / MANIFEST).exists()]
    record_outputs(clean_stages(built))
    if (layout.DEDUPLICATED / MANIFEST).exists():
        record_outputs(["dedup"], stale_for=layout.BLOCKLIST)
    return left


def _delete_outdated() -> None:
    """Text of an earlier corpus may be that of a withdrawn file, which no request describes."""
    stale = stale_stages().keys() - {"check"}
    outdated = {*stale, *stages_after(stale, read_graph())}
    records = read_records()
    kinds = ("label", "report") if is_empty_output(layout.PACKED) else ("pack", "label", "report")
    stages = [stage for stage in outdated & records.keys() if kind_of(stage) in kinds]
    for path in (Path(path) for stage in stages for path in hashes(records[stage], "outs")):
        if any(map(path.is_relative_to, _REBUILT)):
            shutil.rmtree(path, ignore_errors=True)
    if stages:
        shutil.rmtree(layout.CACHE / "silver", ignore_errors=True)
        redo(stages)


def _folders(tops: Collection[Path]) -> Iterator[list[StoredFile]]:
    """The files of each cleaned source together, and every other file alone."""
    for top in tops:
        sources: dict[str, list[StoredFile]] = {}
        for path in top.rglob("*"):
            if not path.is_file() or path.is_relative_to(layout.CHECKPOINTS):
                continue
            file = StoredFile.at(path)
            if path.name == TOKENS and (tokenizer := path.with_name(TOKENIZER)).exists():
                file = StoredFile(
                    file.name, file.open, partial(decode_tokens, tokenizer.read_bytes)
                )
            group = path.parts[2] if path.is_relative_to(layout.CLEAN) else file.name
            sources.setdefault(group, []).append(file)
        yield from sources.values()


def _committed(search: Search) -> list[str]:
    objects = git.ask("rev-list", "--objects", "--all").splitlines() if search.screen.key else ()
    named = [line.split(" ", 1) for line in objects if " " in line]
    blobs, paths = zip(named, read_blobs(oid for oid, _ in named), strict=True), set[str]()
    while some := list(islice(blobs, _BLOBS_AT_ONCE)):
        files = (
            [StoredFile(f"{oid} {path}", partial(BytesIO, data))] for (oid, path), data in some
        )
        paths |= {file.name.partition(" ")[2] for file in search.holding(files)}
    return sorted(paths)


def _versions_holding(stores: Stores, found: Collection[str]) -> list[str]:
    tainted, versions = stores.listings_of(found), CorpusLedger.read().versions
    return [version.name for version in versions if tainted.intersection(version.objects.values())]


def _trained_on(stores: Stores, found: Collection[str]) -> dict[str, bool]:
    """A lineage names each analysed corpus behind a model by the digest of its manifest."""
    tainted, holds = stores.listings_of(found), dict[str, bool]()
    for oid, files in stores.listings.items():
        is_whole = all(map(stores.copies.__contains__, files.values()))
        if files.get(MANIFEST) in stores.copies and (is_whole or oid in tainted):
            holds[xxh3_128_hexdigest(stores.read(files[MANIFEST]))] = oid in tainted
    lineages: dict[str, list[bytes]] = {}
    for tag in (verdict.tag for verdict in Ledger.read().verdicts if verdict.tag):
        pointer = git.file_at(tag, layout.RELEASED_POINTER)
        files = stores.listings.get(pointed_at(pointer), {}) if pointer else {}
        oids = (oid for name, oid in files.items() if name.endswith(layout.LINEAGE_FILE))
        lineages[tag] = [stores.read(oid) for oid in oids if oid in stores.copies]
    for path in sorted(Path("models").glob(f"*/*/{layout.LINEAGE_FILE}")):
        lineages[str(path.parent)] = [path.read_bytes()]
    verdicts = {
        name: {holds.get(snapshot) for text in texts for snapshot in _snapshots(json.loads(text))}
        for name, texts in lineages.items()
    }
    return {name: True in own for name, own in verdicts.items() if own - {False}} if found else {}


def _snapshots(lineage: object) -> Iterator[str]:
    if isinstance(lineage, dict):
        if "snapshot" in lineage:
            yield lineage["snapshot"]
        for inner in lineage.values():
            yield from _snapshots(inner)
