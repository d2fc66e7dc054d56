"""Atomic writes: a reader, or the run after a crash, finds the whole file or the old one."""

import ctypes
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gumun.base.errors import GumunError

# Arguments of Linux's renameat2.
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def replacing(path: Path, draft: Path) -> Iterator[None]:
    """The block writes `draft`, which then replaces `path`. A failure removes the draft."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def write_atomically(path: Path, data: bytes) -> None:
    """Safe against a kill, and against other writers. It does not wait for the disk."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with replacing(path, draft):
            draft.write_bytes(data)
    except OSError as error:
        raise GumunError(f"cannot write {path}: {error.strerror}; fix that and rerun") from error


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.exists() or path.read_bytes() != data:
        write_atomically(path, data)


def replace_folder(draft: Path, folder: Path) -> None:
    """Put `draft` in the place of `folder`, in one step where the file system can exchange them."""
    if not folder.exists():
        draft.rename(folder)
    elif _exchange(draft, folder):
        shutil.rmtree(draft)
    else:
        old = draft.with_name(f"{draft.name}.old")
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
        draft.rename(folder)
        shutil.rmtree(old)


def _exchange(one: Path, other: Path) -> bool:
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(
        rename and rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE) == 0
    )
