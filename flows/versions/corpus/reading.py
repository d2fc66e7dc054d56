"""Reading the corpus as it is built, or a version of it from DVC's cache or remote."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.base.errors import GumunError, require
from gumun.base.outputs import require_apart
from gumun.corpus.blocklist.matching import read_blocklist
from gumun.corpus.export.documents import Blocked, find_blocked
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard, read_manifest, read_manifests
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.dvc.cache import fetch
from gumun.flows.system import git
from gumun.flows.versions.corpus.ledger import Version
from gumun.flows.versions.corpus.takedown import FETCHED_VERSIONS


@contextmanager
def fetched(version: Version, folders: Sequence[Path]) -> Iterator[Path]:
    """A folder that stands for the workspace, and holds these folders of the version."""
    FETCHED_VERSIONS.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=FETCHED_VERSIONS, ignore_cleanup_errors=True) as root:
        try:
            for folder in folders:
                fetch(version.objects[str(folder)], root / folder)
        except GumunError as error:
            raise GumunError(
                f"cannot get {version.name}: {error}; a purge or `gumun gc` may have dropped it"
            ) from error
        yield Path(root)


@contextmanager
def open_corpus(params: Params, version: Version | None) -> Iterator[tuple[list[Shard], Blocked]]:
    """The shards of a version, or of what is built, and their rows that are blocked today."""
    if not version:
        yield _read(Path(), params)
        return
    cleaned = cleaned_folders(version) if read_blocklist(layout.BLOCKLIST) else []
    with fetched(version, [layout.DEDUPLICATED, *cleaned]) as root:
        yield _read(root, params) if version.sources else ([], {})


def require_free(output: Path, params: Params) -> None:
    """Refuse an export over what the workspace reads or keeps, or where a source would read it."""
    own = [*params.dedup.own_files(), *(f for s in params.sources.values() for f in s.own_files())]
    own += [params.dictionary, *(params.probe.own_files() if params.probe else ())]
    kept = [*git.PIPELINE_FILES, *layout.OUTPUTS, *own]
    require_apart(output, (Path(str(path)).expanduser() for path in kept))
    for name, source in params.sources.items():
        pattern = Path(source.location.removeprefix("file://")).expanduser().resolve()
        require_apart(output, [pattern, *map(Path, glob.glob(str(pattern), recursive=True))])  # noqa: PTH207
        deep = "**" in pattern.parts and fnmatch(
            str(output.resolve()), str(pattern).replace("**/", "*")
        )
        require(
            not deep and not output.resolve().match(str(pattern)),
            f"source {name} would read {output} at the next refresh; choose another name",
        )


def cleaned_folders(version: Version) -> list[Path]:
    return [layout.CLEAN / name for name in version.sources]


def _read(root: Path, params: Params) -> tuple[list[Shard], Blocked]:
    shards, cleaned = read_manifest(root / layout.DEDUPLICATED), read_manifests(root / layout.CLEAN)
    blocklist, cache = read_blocklist(layout.BLOCKLIST), Cache(layout.CACHE / "signatures")
    return shards, find_blocked(shards, cleaned, blocklist, params.dedup.similarity, cache)
