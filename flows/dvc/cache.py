"""Folders in DVC's cache and remote, and those that DVC tracks outside the pipeline, by a pointer.

`dvc repro` never touches a tracked folder. It is only ever exchanged for one that is whole, so a
reader finds it at every moment.
"""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from gumun.base.atomic import replace_folder, write_atomically
from gumun.base.digests import file_md5
from gumun.base.errors import require
from gumun.flows.dvc.commands import open_repository
from gumun.flows.dvc.lockfile import parse_yaml
from gumun.flows.dvc.ownership import note_made

# A path with its hash and size, as dvc.lock and a pointer have them.
Entry = dict[str, Any]


def store(path: Path) -> Entry:
    """Copy into the cache what it lacks of a folder or a file."""
    from dvc_data.hashfile.transfer import transfer

    with open_repository() as repo:
        staging, meta, built = _build(repo, path)
        if not repo.cache.local.exists(built.oid):
            note_made([built.oid])
        done = transfer(staging, repo.cache.local, {built.hash_info}, shallow=False)
    require(not done.failed, f"cannot copy {path} to DVC's cache; free some disk and rerun")
    return _entry(path, meta, built)


def entries_for(paths: Iterable[Path]) -> dict[Path, Entry]:
    """Of those that exist."""
    with open_repository() as repo:
        return {path: _entry(path, *_build(repo, path)[1:]) for path in paths if path.exists()}


def fetch(md5: str, folder: Path) -> None:
    """Write the stored folder into `folder`, from the cache or else from the default remote.

    The cache gains none of its files, since they may hold text that was purged here.
    """
    from dvc.config import NoRemoteError

    with open_repository() as repo:
        stores, files = [repo.cache.local], members(repo, md5, pull=True)
        with suppress(NoRemoteError):
            if not all(map(repo.cache.local.exists, files.values())):
                stores.append(repo.cloud.get_remote_odb())
        holders = {oid: next((s for s in stores if s.exists(oid)), None) for oid in files.values()}
        require(
            files and all(holders.values()), "its files are in neither DVC's cache nor its remote"
        )
        for name, oid in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            holder: Any = holders[oid]
            with (
                holder.fs.open(holder.oid_to_path(oid), "rb") as stored,
                (folder / name).open("wb") as copy,
            ):
                shutil.copyfileobj(stored, copy)
            require(file_md5(folder / name) == oid, f"the stored copy of its {name} is damaged")


def members(repo: Any, md5: str, *, pull: bool = False) -> dict[str, str]:
    """The hash of each file of a stored folder. Empty for a file, or a folder that is unknown."""
    if not md5.endswith(".dir"):
        return {}
    if pull:
        _pull(repo, [md5])
    if not repo.cache.local.exists(md5):
        return {}
    listing = json.loads(Path(repo.cache.local.oid_to_path(md5)).read_bytes())
    return {entry["relpath"]: entry["md5"] for entry in listing}


def _pull(repo: Any, oids: Iterable[str]) -> None:
    from dvc.config import NoRemoteError
    from dvc_data.hashfile.hash_info import HashInfo

    if missing := [HashInfo("md5", oid) for oid in oids if not repo.cache.local.exists(oid)]:
        with suppress(NoRemoteError):
            repo.cloud.pull(missing)


def _build(repo: Any, folder: Path) -> tuple[Any, Any, Any]:
    from dvc_data.hashfile.build import build

    return build(repo.cache.local, str(folder.absolute()), repo.fs, "md5", ignore=repo.dvcignore)


def _entry(path: Path, meta: Any, built: Any) -> Entry:
    files = {"nfiles": meta.nfiles} if meta.nfiles is not None else {}
    return {"path": str(path), "hash": "md5", "md5": built.oid, "size": meta.size, **files}


def prepare_tracked(pointer: Path, folder: Path, contents: Iterable[tuple[Path, Path]]) -> None:
    """Cache a copy of each (place, source) of `contents`, and point at it as the next `folder`."""
    draft = _new_draft(folder)
    for place, source in contents:
        shutil.copytree(source, draft / place, dirs_exist_ok=True)
    entry = store(draft) | {"path": str(folder)}
    shutil.rmtree(draft)
    # `dvc add` would put the pointer beside the folder, where git ignores it.
    write_atomically(pointer, yaml.dump({"outs": [entry]}, sort_keys=False).encode())


def restore_tracked(md5: str, folder: Path) -> None:
    """Make `folder` the stored one, and see that the cache has it. If that fails, it stays."""
    if folder.is_dir() and entries_for([folder])[folder]["md5"] == md5:
        store(folder)
        shutil.rmtree(_draft(folder), ignore_errors=True)
    else:
        fetch(md5, _new_draft(folder))
        replace_folder(_draft(folder), folder)
        store(folder)


def pointed_at(pointer: bytes) -> str:
    return str(parse_yaml(pointer)["outs"][0]["md5"])


def _draft(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.draft")


def _new_draft(folder: Path) -> Path:
    shutil.rmtree(_draft(folder), ignore_errors=True)
    return _draft(folder)
