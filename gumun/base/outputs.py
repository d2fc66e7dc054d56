"""Output files: compressed as their suffix says, whole or not at all, and never over an input."""

import bz2
import glob
import gzip
import io
import lzma
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gumun.base.atomic import replace_folder
from gumun.base.errors import GumunError, require
from gumun.base.files import list_files


def _zstd(stream: IO[bytes]) -> Any:
    try:
        import pyarrow as pa
    except ImportError as error:
        raise GumunError("writing .zst needs pyarrow; install it, or use .gz or .xz") from error
    return pa.CompressedOutputStream(stream, "zstd")


_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # With no name or time in its header, the same text gives the same bytes.
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
    ".xz": lambda stream: lzma.LZMAFile(stream, "wb"),  # noqa: SIM115
    ".zst": _zstd,
    ".zstd": _zstd,
}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")
_FIX = "choose another name"


def content_suffix(path: Path) -> str:
    """The suffix that names the format: `.jsonl` for `out.JSONL.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path).suffix.lower()


def require_apart(output: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse an output (or stdout) that is an input, or lies in one, by any name or link."""
    taken, name = _written(output), output or "stdout"
    for path in filter(Path.exists, inputs):
        files = list_files(path)
        for file in files:
            require(
                _which_file(file) not in taken, f"{name} would replace the input {file}; {_FIX}"
            )
        if output and path.is_dir():
            # Those of its files too, since a folder may hold links to others.
            folders = {folder.resolve() for folder in {path, *(file.parent for file in files)}}
            require(
                folders.isdisjoint(output.resolve().parents),
                f"{output} lies in {path}, so the next run would read it as input; {_FIX}",
            )


def require_apart_from_stdin(output: Path | None) -> None:
    name = output or "stdout"
    require(_which_file(sys.stdin) not in _written(output), f"{name} would replace stdin; {_FIX}")


@contextmanager
def open_output(path: Path, *, keep_partial: bool = False) -> Iterator[IO[bytes]]:
    """Write beside `path` and replace it at the end, so that a failed run leaves it as it was.

    Of several runs that write one path at once, each writes a whole file, and the last one stays.
    """
    require(
        content_suffix(path) not in _ARCHIVES,
        f"{path} names an archive; end the name in .gz, .bz2, .xz or .zst instead",
    )
    require(not path.is_dir(), f"{path} is a folder; name a file")
    draft = _draft(path)
    require(draft.parent.is_dir(), f"there is no folder {path.parent}; make it first")
    compress = _COMPRESSORS.get(path.suffix.lower(), lambda stream: stream)
    if draft == path:
        with path.open("wb") as file, compress(file) as stream:
            yield stream
        return
    with _claimed(draft) as draft:
        try:
            with draft.open("wb") as file, compress(file) as stream:
                yield stream
            draft.replace(path.resolve())
        except BaseException:
            if not keep_partial:
                draft.unlink(missing_ok=True)
            raise


@contextmanager
def open_text_output(path: Path | None, *, keep_partial: bool = False) -> Iterator[IO[str]]:
    """`open_output` for UTF-8 text, or else stdout."""
    if not path:
        yield sys.stdout
        return
    with (
        open_output(path, keep_partial=keep_partial) as stream,
        io.TextIOWrapper(stream, "utf-8") as text,
    ):
        yield text


@contextmanager
def open_output_folder(folder: Path, require_replaceable: Callable[[Path], None]) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` at the end, if nothing fails.

    `require_replaceable` must refuse a folder whose files may not be deleted.
    """
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file; {_FIX}")
    place = folder.resolve()
    require(place.parent.is_dir(), f"there is no folder {folder.parent}; make it first")
    if folder.exists():
        require_replaceable(folder)
    draft = place.with_name(f".{place.name}.{uuid.uuid4().hex}.partial")
    try:
        _delete_abandoned(place)
        draft.mkdir()
        with _locked(draft):
            yield draft
            if folder.exists():
                require_replaceable(folder)
            replace_folder(draft, place)
    except OSError as error:
        raise GumunError(f"cannot write {folder}: {error.strerror}; mend that and rerun") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _delete_abandoned(folder: Path) -> None:
    """The drafts that killed runs left beside it."""
    pattern = f".{glob.escape(folder.name)}.{'[0-9a-f]' * 32}.partial"
    for draft in folder.parent.glob(pattern):
        with suppress(FileNotFoundError), _locked(draft) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(draft)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Whether the lock was had. The kernel frees it when its holder dies."""
    import fcntl

    descriptor, is_had = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_had = True
        yield is_had
    finally:
        os.close(descriptor)


@contextmanager
def _claimed(draft: Path) -> Iterator[Path]:
    """`draft`, which a killed run may have left; or another name, while a live run has that one."""
    if sys.platform == "win32":  # It has no flock, and cannot rename a file that is open.
        yield draft
        return
    import fcntl

    with draft.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its holder may have renamed it between our opening and our locking.
            is_ours = _which_file(file) == _which_file(draft)
        except BlockingIOError:
            is_ours = False
        except OSError:  # A file system without locks.
            is_ours = True
        yield draft if is_ours else draft.with_suffix(f".{uuid.uuid4().hex[:8]}.partial")


def _written(output: Path | None) -> set[tuple[int, int] | None]:
    places = [output, _draft(output)] if output else [sys.stdout]
    return set(map(_which_file, places)) - {None}


def _draft(path: Path) -> Path:
    """A pipe or a device cannot be replaced, nor can the file that /dev/stdout leads to."""
    is_device = path.absolute().is_relative_to("/dev") and not path.absolute().is_relative_to(
        "/dev/shm"
    )
    if (
        is_device
        or path.absolute().is_relative_to("/proc")
        or (path.exists() and not path.is_file())
    ):
        return path
    return Path(f"{path.resolve()}.partial")


def _which_file(place: Path | IO[Any]) -> tuple[int, int] | None:
    """The same for every name of a regular file. A terminal may well be both read and written."""
    try:
        status = place.stat() if isinstance(place, Path) else os.fstat(place.fileno())
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
