"""`gumun gc`: what takes the disk, and freeing what nothing needs."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from gumun.base.checkpoints import list_runs
from gumun.base.digests import file_digest
from gumun.corpus.storage.cache import Cache
from gumun.corpus.takedown.pruning import unused_cache_files
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.dvc import garbage
from gumun.flows.dvc.cache import pointed_at
from gumun.flows.dvc.commands import holding_dvc_lock, open_repository
from gumun.flows.system import git
from gumun.flows.system.durations import checkpoint_roots
from gumun.flows.system.locks import WORKSPACE, exclusive, writers
from gumun.flows.versions.corpus.ledger import kept_objects
from gumun.flows.versions.corpus.purge import finish_purge
from gumun.flows.versions.releases.ledger import Ledger


@dataclass(frozen=True)
class Area:
    """Part of the disk. A file that has several names counts where it is met first."""

    title: str
    bytes: int
    freed: int


@dataclass(frozen=True)
class Cleanup:
    """`running` names what kept the caches from being touched."""

    areas: list[Area]
    releases: list[str]
    running: list[str]
    remote_files: int


def clean_up(params: Params, *, keep: int, cloud: bool = False, dry: bool = False) -> Cleanup:
    """Keep the current release and corpus, and the last `keep` of each, counting those."""
    running = writers()
    releases, remote_files = _kept_releases(keep), 0
    with open_repository() as repo, ExitStack() as locks:
        if not running:
            locks.enter_context(exclusive(WORKSPACE))
            running = [] if locks.enter_context(holding_dvc_lock(repo)) else ["dvc"]
        remote, oids = cloud and repo.cloud.get_remote_odb(command="gc --cloud"), set[str]()
        if not running:
            tags = [verdict.tag for verdict in Ledger.read().verdicts if verdict.tag]
            oids = garbage.find_garbage(repo, _kept(releases, keep), tags, cloud=cloud)
            if cloud:
                remote_files = 0 if dry else finish_purge(repo, params)
                remote_files += garbage.delete_from_remote(remote, oids, dry=dry)
        places: dict[str, tuple[list[Path], list[Path]]] = {
            "the corpus and treebank": ([Path("data"), layout.DOWNLOADED], []),
            "models": ([Path("models")], []),
            "checkpoints": ([layout.CHECKPOINTS], list(_old_checkpoints(params, running))),
            "gumun's caches": (
                [layout.CACHE, layout.RESTRICTED],
                [] if running else list(_unused_caches(params)),
            ),
            "DVC's cache": ([Path(repo.cache.local.path)], garbage.cached_files(repo, oids)),
            "Prefect's records": ([layout.PREFECT], []),
        }
        areas = list(_measure(places))
        if not dry:
            for path in (path for _, unused in places.values() for path in unused):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return Cleanup(areas, releases, running, remote_files)


def _kept_releases(keep: int) -> list[str]:
    ledger = Ledger.read()
    tags = [verdict.tag for verdict in ledger.verdicts if verdict.tag]
    others = [tag for tag in reversed(tags) if tag != ledger.current][: keep - 1]
    return [tag for tag in tags if tag == ledger.current or tag in others]


def _kept(releases: list[str], keep: int) -> set[str]:
    pointers = (git.file_at(tag, layout.RELEASED_POINTER) for tag in releases)
    return {pointed_at(pointer) for pointer in pointers if pointer} | kept_objects(keep)


def _old_checkpoints(params: Params, running: list[str]) -> Iterator[Path]:
    """All but each model's present run. A model that is being trained keeps every one."""
    stages = [*(f"pretrain@{n}" for n in params.encoders), *(f"train@{n}" for n in params.parsers)]
    for stage, root in checkpoint_roots().items():
        if stage not in running:
            yield from (run.folder for run in list_runs(root)[1 if stage in stages else 0 :])


def _unused_caches(params: Params) -> Iterator[Path]:
    derived = [layout.DEDUPLICATED, layout.ANALYZED]
    yield from unused_cache_files(layout.CACHE, layout.CLEAN, derived)
    yield from filter(
        Path.exists, [layout.RESTRICTED, layout.CACHE / "states", layout.CACHE / "glove"]
    )
    # Labelling that was cut short has only its cache to go on from.
    if all((layout.METRICS / "silver" / f"{name}.json").exists() for name in params.silver):
        labelled = set(map(file_digest, layout.SILVER.glob("*/*.conllu")))
        for entry in Cache(layout.CACHE / "silver").entries():
            if entry.digest not in labelled:
                yield from (entry.path.with_suffix(".json"), entry.path)


def _measure(places: dict[str, tuple[list[Path], list[Path]]]) -> Iterator[Area]:
    seen: set[int] = set()
    for title, (folders, unused) in places.items():
        files = {inode: size for inode, size in _sizes(folders) if inode not in seen}
        seen |= files.keys()
        freed = {inode for inode, _ in _sizes(unused)} & files.keys()
        yield Area(title, sum(files.values()), sum(files[inode] for inode in freed))


def _sizes(paths: Iterable[Path]) -> Iterator[tuple[int, int]]:
    for file in (file for path in paths for file in (path, *path.rglob("*"))):
        with suppress(FileNotFoundError):  # A stage may be running.
            if file.is_file():
                facts = file.lstat()
                yield facts.st_ino, facts.st_size
