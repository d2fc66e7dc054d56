"""Folders that DVC tracks outside the DAG, so that `dvc repro` never touches them.

Such a folder is only ever exchanged for one that is whole, so a reader finds it at every moment.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from gumun.base.atomic import replace_folder, write_atomically
from gumun.flows.dvc.records import parse_yaml
from gumun.flows.dvc.store import fetch, hash_of, store


def prepare_tracked(pointer: Path, folder: Path, contents: Iterable[tuple[Path, Path]]) -> None:
    """Cache a copy of each (place, source) of `contents`, and point at it as the next `folder`."""
    draft = _new_draft(folder)
    for place, source in contents:
        shutil.copytree(source, draft / place, dirs_exist_ok=True)
    md5, size, files = store(draft)
    shutil.rmtree(draft)
    # `dvc add` would put the pointer beside the folder, where git ignores it.
    text = (
        f"outs:\n- path: {folder}\n  hash: md5\n  md5: {md5}\n  size: {size}\n  nfiles: {files}\n"
    )
    write_atomically(pointer, text.encode())


def restore_tracked(md5: str, folder: Path) -> None:
    """Make `folder` the stored one, and see that the cache has it. If that fails, it stays."""
    if folder.is_dir() and hash_of(folder) == md5:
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
