"""Files, folders and globs on a mounted file system, versioned by their content.

A source may have 100,000 files, so paths are strings here, and a file is opened once for each use.
"""
# ruff: noqa: PTH112, PTH116, PTH123, PTH207

import glob
import io
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from xxhash import xxh3_128

from gumun.base.atomic import write_atomically
from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.base.files import reading, walk
from gumun.corpus.sources.origin import File, Origin

_UNLOCKED = "unlocked"
_FORMAT = 1
_BLOCK_BYTES = 1 << 16
# A file written twice within one tick of its file system's clock would keep its times.
_SETTLED_NANOSECONDS = 3 * 10**9


class Local(Origin):
    is_local = True

    def files(self) -> list[File]:
        """Each hash is remembered under its file's inode, size and times.

        One of those is the time of its last change, which no program can set back, as `cp -p`,
        `rsync` and `touch` do the time of its last writing.
        """
        memory, kept, files = self._memory(), {}, []
        known = _recall(memory)
        for name, status in self._statuses():
            path, stamp = f"{self._base}/{name}", _stamp(status)
            # A file that is written after its stamp was taken never has that stamp again.
            kept[stamp] = version = known.get(stamp) or version_of(path)
            files.append(File(name, status.st_size, version))
        kept.pop("", None)
        if memory and kept != known:
            # A workspace that cannot be written to is only slower.
            with suppress(GumunError):
                write_atomically(memory, json.dumps({"format": _FORMAT, "hashes": kept}).encode())
        return files

    def peek(self) -> list[File]:
        return [File(name, status.st_size, _UNLOCKED) for name, status in self._statuses()]

    def names(self) -> Iterator[str]:
        """Relative to `_base`, as they are found. A glob may find one twice."""
        base, pattern = self._split()
        require(base.exists(), f"{self.source.location} does not exist; check the path")
        if not pattern:
            yield from walk(str(base)) if base.is_dir() else [base.name]
        for match in glob.iglob(pattern, root_dir=base, recursive=True) if pattern else ():
            path = f"{base}/{match}"
            yield from walk(path, f"{match.rstrip('/')}/") if os.path.isdir(path) else [match]

    def open(self, file: File, downloads: Path) -> IO[bytes]:
        path = f"{self._base}/{file.name}"
        with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
            if file.version == _UNLOCKED:
                return open(path, "rb")
            if (file.bytes or 0) >= _BLOCK_BYTES:
                if os.path.isfile(path) and file.version == version_of(path):  # noqa: PTH113
                    return open(path, "rb")
            else:
                with open(path, "rb", buffering=0) as stream:
                    data = b"".join(iter(lambda: stream.read(_BLOCK_BYTES), b""))
                if file.version == f"xxh3:{xxh3_128(data).hexdigest()}":
                    return io.BytesIO(data)
        # So that the refresh which the message asks for looks at every byte.
        if memory := self._memory():
            memory.unlink(missing_ok=True)
        raise self.stale(file)

    def _statuses(self) -> Iterator[tuple[str, os.stat_result]]:
        for name in sorted(set(self.names())):
            try:
                name.encode()
                yield name, os.stat(f"{self._base}/{name}")
            except UnicodeError as error:
                fix = "rename it, for instance with convmv"
                raise GumunError(f"the name of {name!a} is not UTF-8; {fix}") from error
            except OSError:
                with reading(f"{self._base}/{name}"):
                    raise

    def _split(self) -> tuple[Path, str]:
        """The location's fixed part, and the glob under it. A real `[2020] 뉴스` is no glob."""
        path = Path(self.source.location.removeprefix("file://")).expanduser()
        base = self.root
        for depth, part in enumerate(path.parts):
            if glob.escape(part) != part and not (base / part).exists():
                return base, "/".join(path.parts[depth:])
            base /= part
        return base, ""

    @cached_property
    def _base(self) -> str:
        """The folder that files' names are relative to."""
        base, _ = self._split()
        return str(base if base.is_dir() else base.parent)

    def _memory(self) -> Path | None:
        """Outside a workspace, nothing is written."""
        state = self.root / ".gumun"
        return state / "hashes" / f"{digest(self.source.location)}.json" if state.is_dir() else None


def version_of(path: str) -> str:
    checksum = xxh3_128()
    with reading(path), open(path, "rb", buffering=0) as stream:
        while block := stream.read(_BLOCK_BYTES):
            checksum.update(block)
    return f"xxh3:{checksum.hexdigest()}"


def _stamp(stat: os.stat_result) -> str:
    """Empty where times prove nothing: FAT and mounted buckets keep only coarse ones."""
    if stat.st_ctime_ns % 10**7 == 0 or time.time_ns() - stat.st_ctime_ns < _SETTLED_NANOSECONDS:
        return ""
    return f"{stat.st_dev} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _recall(memory: Path | None) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        if memory and (stored := json.loads(memory.read_bytes()))["format"] == _FORMAT:
            return dict(stored["hashes"])
    return {}
