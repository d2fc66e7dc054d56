"""Files, folders and globs on a mounted file system, versioned by their content."""

import glob
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from gumun.base.atomic import write_atomically
from gumun.base.digests import digest, file_digest
from gumun.base.errors import GumunError, require
from gumun.base.files import list_files, reading
from gumun.corpus.sources.origin import File, Origin

_UNLOCKED = "unlocked"
_FORMAT = 1
# A file written twice within one tick of its file system's clock would keep its times.
_SETTLED_NANOSECONDS = 3 * 10**9


class Local(Origin):
    def files(self) -> list[File]:
        base, files = self._base(), self.peek()
        versions = versions_of([base / file.name for file in files], self._memory())
        return [file._replace(version=one) for file, one in zip(files, versions, strict=True)]

    def peek(self) -> list[File]:
        base, pattern = self._split()
        require(base.exists(), f"{self.source.location} does not exist; check the path")
        matches = [base / m for m in glob.glob(pattern, root_dir=base, recursive=True)]  # noqa: PTH207
        paths = {path for match in (matches if pattern else [base]) for path in list_files(match)}
        base = self._base()
        files = [File(p.relative_to(base).as_posix(), p.stat().st_size, _UNLOCKED) for p in paths]
        for file in files:
            require(
                file.name == file.name.encode(errors="replace").decode(),
                f"the name of {file.name!a} is not UTF-8; rename it, for instance with convmv",
            )
        return sorted(files)

    def open(self, file: File, downloads: Path) -> IO[bytes]:
        path = self._base() / file.name
        if not path.is_file() or (file.version != _UNLOCKED and file.version != version_of(path)):
            # So that the refresh which the message asks for looks at every byte.
            if memory := self._memory():
                memory.unlink(missing_ok=True)
            raise self.stale(file)
        return path.open("rb")

    def _split(self) -> tuple[Path, str]:
        """The location's fixed part, and the glob under it. A real `[2020] 뉴스` is no glob."""
        path = Path(self.source.location.removeprefix("file://")).expanduser()
        base = self.root
        for depth, part in enumerate(path.parts):
            if glob.escape(part) != part and not (base / part).exists():
                return base, "/".join(path.parts[depth:])
            base /= part
        return base, ""

    def _base(self) -> Path:
        """The folder that files' names are relative to."""
        base, _ = self._split()
        return base if base.is_dir() else base.parent

    def _memory(self) -> Path | None:
        """Outside a workspace, nothing is written."""
        state = self.root / ".gumun"
        return state / "hashes" / f"{digest(self.source.location)}.json" if state.is_dir() else None


def version_of(path: Path) -> str:
    with reading(str(path)):
        return f"xxh3:{file_digest(path)}"


def versions_of(paths: list[Path], memory: Path | None) -> list[str]:
    """As `version_of`. `memory` keeps each hash under the file's inode, size and times.

    One of those is the time of its last change, which no program can set back, as `cp -p`,
    `rsync` and `touch` do the time of its last writing.
    """
    known, kept, versions = _recall(memory), {}, []
    for path in paths:
        stamp = _stamp(path)
        versions.append(known.get(stamp) or version_of(path))
        if stamp and (stamp in known or stamp == _stamp(path)):
            kept[stamp] = versions[-1]
    if memory and kept != known:
        # A workspace that cannot be written to is only slower.
        with suppress(GumunError):
            write_atomically(memory, json.dumps({"format": _FORMAT, "hashes": kept}).encode())
    return versions


def _stamp(path: Path) -> str:
    """Empty where times prove nothing: FAT and mounted buckets keep only coarse ones."""
    with reading(str(path)):
        stat = path.stat()
    if stat.st_ctime_ns % 10**7 == 0 or time.time_ns() - stat.st_ctime_ns < _SETTLED_NANOSECONDS:
        return ""
    return f"{stat.st_dev} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _recall(memory: Path | None) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        if memory and (stored := json.loads(memory.read_bytes()))["format"] == _FORMAT:
            return dict(stored["hashes"])
    return {}
