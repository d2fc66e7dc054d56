"""Remote files, read through a local copy that grows only as far as the reader goes."""

import hashlib
import io
from abc import abstractmethod
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import IO, Any

from gumun.base.digests import digest
from gumun.base.errors import GumunError, Interrupted, masked
from gumun.base.progress import BYTES, Progress
from gumun.corpus.sources.failures import ATTEMPTS, Busy, pause
from gumun.corpus.sources.origin import File, Origin

Blocks = Generator[bytes, None, None]
# With the number of their hexadecimal digits.
CHECKSUMS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}


class Remote(Origin):
    @abstractmethod
    def fetch(self, file: File, offset: int) -> Blocks:
        """That version's bytes from `offset` on. A ConnectionError or Busy earns a retry."""

    def open(self, file: File, downloads: Path) -> IO[bytes]:
        path = copy_path(file, downloads)
        # A checksum says nothing until the last byte is in.
        if file.version.partition(":")[0] in CHECKSUMS:
            self.download(file, path)
            return path.open("rb")
        return io.BufferedReader(_Copy(partial(self.fetch, file), file, path))

    def download(self, file: File, path: Path) -> None:
        """Complete the copy at `path`, and check it against the file's checksum, if it has one."""
        kind, _, expected = file.version.partition(":")
        if kind in CHECKSUMS and path.exists() and _checksum(path, kind) == expected:
            return
        with _Copy(partial(self.fetch, file), file, path) as copy:
            copy.seek(path.stat().st_size)
            while copy.read(1 << 20):
                pass
        if kind in CHECKSUMS and (found := _checksum(path, kind)) != expected:
            path.unlink()
            if file.url:
                fix = "if the list has changed too, run `gumun flow refresh`"
            elif self.source.sha256:
                fix = "if the file was meant to change, set the new checksum"
            else:
                raise self.stale(file)
            url = file.url or self.source.location
            raise GumunError(f"{url} has {kind} {found}, not {expected}; {fix}")


def _checksum(path: Path, kind: str) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, kind).hexdigest()


def copy_path(file: File, downloads: Path) -> Path:
    """Each version has its own copy, so a resumed download never joins two of them."""
    return downloads / f"{digest(file.name, file.version)[:16]}-{Path(file.name).name[-60:]}.copy"


class _Copy(io.RawIOBase):
    """Reads from `path` as far as it goes, then from the network, adding to `path`."""

    def __init__(self, fetch: Callable[[int], Blocks], file: File, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._fetch, self._file, self._local = fetch, file, path.open("a+b")
        self._position = 0
        self._blocks: Blocks | None = None
        self._block = memoryview(b"")
        self._progress = Progress(masked(file.name), file.bytes, unit=BYTES)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self._file.bytes is None:
            if not self.read(1 << 20):
                self._file = self._file._replace(bytes=self._position)
        position = offset + (0, self._position, self._file.bytes or 0)[whence]
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        copied = self._local.seek(0, io.SEEK_END)
        if self._position < copied:
            self._local.seek(self._position)
            data = self._local.read(len(buffer))
        else:
            self._block = self._block or memoryview(self._next_block())
            data, self._block = bytes(self._block[: len(buffer)]), self._block[len(buffer) :]
            if self._position == copied:
                self._local.write(data)
        buffer[: len(data)] = data
        self._position += len(data)
        self._progress.advance(len(data))
        return len(data)

    def close(self) -> None:
        self._hang_up()
        self._local.close()
        self._progress.close()
        super().close()

    def _next_block(self) -> bytes:
        size = self._file.bytes
        if size is not None and self._position >= size:
            return b""
        cause = ""
        for attempt in range(ATTEMPTS):
            self._blocks = self._blocks or self._fetch(self._position)
            try:
                if (block := next(self._blocks, b"")) or size is None:
                    return block
            except ConnectionError:
                pass
            except Busy as error:
                cause = f" ({error.__cause__})".replace("\n", " ")
            self._hang_up()
            pause(attempt)
        raise Interrupted(
            f"the download of {self._file.name} keeps breaking at byte {self._position:,}{cause}; "
            "run again to resume it"
        )

    def _hang_up(self) -> None:
        if self._blocks:
            self._blocks.close()
        self._blocks, self._block = None, memoryview(b"")
