"""Files as users keep them: in folders and archives, compressed, in any declared encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import IO, Any

import webencodings

from gumun.base.errors import GumunError, require

# What an undecodable byte is read as: a code point that Unicode keeps out of all text.
BAD_BYTE = "\ufdd0"
MAX_LINE_CHARACTERS = 32_000_000
ENCODING_FIX = "save it as UTF-8, or give its encoding, such as `encoding: cp949`"

_BLOCK_BYTES = 1 << 16
_DAMAGE = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
# The web's labels, by which `euc-kr` already means CP949, lack Windows' own names.
_KOREAN = re.compile(r"(?:x-)?(?:(?:cp|ms|windows)-?949|uhc|euc-?kr|ks-?c-?5601(?:-\d+)?)")

codecs.register_error("gumun.mark", lambda error: (BAD_BYTE, error.end))


def _decompress(codec: str, stream: IO[bytes]) -> IO[bytes]:
    import pyarrow as pa  # Unlike zstandard's reader, it notices a truncated frame.

    return io.BufferedReader(pa.CompressedInputStream(stream, codec))


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(_decompress, "zstd"),
    ".zstd": partial(_decompress, "zstd"),
    ".br": partial(_decompress, "brotli"),
}
# By HTTP's Content-Encoding. Arrow's gzip reads zlib's frame too, which HTTP calls deflate.
CONTENT_CODINGS: dict[str, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "x-gzip": gzip.open,
    "deflate": partial(_decompress, "gzip"),
    "br": _DECOMPRESSORS[".br"],
    "zstd": _DECOMPRESSORS[".zst"],
}


def list_files(path: Path) -> list[Path]:
    """The file itself, or every file under a folder, sorted, without hidden ones."""
    require(path.exists(), f"{path} does not exist; check the path")
    return [path / name for name in walk(str(path))] if path.is_dir() else [path]


def walk(folder: str, prefix: str = "") -> Iterator[str]:
    """The same, as names relative to `folder`: making a `Path` takes longer than reading a file."""
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=attrgetter("name"))
    except OSError as error:
        raise GumunError(
            f"cannot list {folder}: {error.strerror}; check its permissions"
        ) from error
    for entry in entries:
        if _is_hidden_name(entry.name):
            continue
        if entry.is_symlink():
            require(Path(entry).exists(), f"{entry.path} does not exist; check the path")
        if entry.is_dir():
            yield from walk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


def is_hidden(name: str) -> bool:
    """Whether a relative path is, or lies in, something that a file manager would not show."""
    return any(map(_is_hidden_name, PurePosixPath(name).parts))


def _is_hidden_name(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def suffix_of(name: str) -> str:
    """In lower case, without its dot."""
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def read_lines(path: Path, *, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a file, which may be compressed, without their ends."""
    with reading(str(path)), path.open("rb") as stream:
        for name, member in unpack(stream, str(path)):
            yield from decode_lines(member, name, encoding=encoding)


def decode_lines(stream: IO[bytes], name: str, *, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a stream, as they arrive. An undecodable byte is an error."""
    for number, line in enumerate(split_lines(decode(blocks(stream), encoding), name), 1):
        if BAD_BYTE in line:
            raise GumunError(f"{name}, line {number}, is not {encoding} text; {ENCODING_FIX}")
        yield line


def unpack(stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of each file inside `stream`: itself, unless its suffix says packed."""
    suffix = f".{suffix_of(name)}"
    if suffix in _DECOMPRESSORS:
        yield from unpack(_DECOMPRESSORS[suffix](stream), name[: -len(suffix)])
    elif suffix == ".zip":
        with zipfile.ZipFile(stream) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if not entry.is_dir() and not is_hidden(entry.filename):
                    require(not entry.flag_bits & 1, f"{name} has a password; unzip it first")
                    yield from unpack(archive.open(entry), f"{name}/{entry.filename}")
    elif suffix in (".tar", ".tgz"):
        with tarfile.open(fileobj=stream, mode="r|*") as tar:
            for item in tar:
                if item.isfile() and not is_hidden(item.name) and (file := tar.extractfile(item)):
                    yield from unpack(file, f"{name}/{item.name}")
    else:
        yield name, stream


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a failure to open or decompress `name` into a message."""
    try:
        yield
    except (*_DAMAGE, NotImplementedError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise GumunError(f"cannot read {name}: {error.strerror}; check the path") from error
        raise GumunError(
            f"{name} is truncated, or not what its suffix says; get a whole copy", quote=str(error)
        ) from error


def blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """A stream's bytes, without waiting for a pipe to fill a block."""
    return iter(partial(getattr(stream, "read1", stream.read), _BLOCK_BYTES), b"")


@lru_cache(maxsize=64)
def find_encoding(label: str) -> webencodings.Encoding | None:
    """The encoding that a label names, if any."""
    name = label.strip().lower().replace("_", "-").removesuffix("-sig")
    return webencodings.lookup("euc-kr" if _KOREAN.fullmatch(name) else name) or (
        webencodings.lookup(label)
    )


def decode(data: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Text by its BOM, or else by `encoding`, with BAD_BYTE for what does not decode."""
    return webencodings.iter_decode(data, _codec(encoding), errors="gumun.mark")[0]


def decode_bytes(data: bytes, encoding: str) -> str:
    """As `decode`, of bytes that are all at hand."""
    return webencodings.decode(data, _codec(encoding), errors="gumun.mark")[0]


def _codec(encoding: str) -> webencodings.Encoding:
    if codec := find_encoding(encoding):
        return codec
    raise GumunError(f"unknown encoding {encoding!r}; use a name such as utf-8, cp949 or utf-16")


def split_lines(chunks: Iterable[str], name: str) -> Iterator[str]:
    """Lines that end at LF, CRLF or CR, and at nothing else that `str.splitlines` would take."""
    return chain.from_iterable(_line_runs(chunks, name))


def _line_runs(chunks: Iterable[str], name: str) -> Iterator[list[str]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    pending: list[str] = []
    length = 0
    for chunk in chunks:
        *lines, rest = newlines.decode(chunk).split("\n")
        if lines:
            lines[0] = "".join([*pending, lines[0]])
            pending, length = [], 0
            yield lines
        pending.append(rest)
        length += len(rest)
        require(
            length <= MAX_LINE_CHARACTERS,
            f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters; break it into lines",
        )
    if last := "".join(pending) + newlines.decode("", final=True):
        yield [last.removesuffix("\n")]


def load_yaml(data: bytes) -> Any:
    """For files that programs write, which can be megabytes long: libyaml is ten times as fast."""
    import yaml  # The light install lacks it.

    return yaml.load(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
