"""Taking an office file into memory, within limits, and telling why one cannot be read."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from gumun.base.errors import GumunError
from gumun.corpus.formats.content import Content, Unreadable

MAX_FILE_BYTES, MAX_UNPACKED_BYTES = 500_000_000, 200_000_000
OLE_START, ZIP_START = b"\xd0\xcf\x11\xe0", b"PK\3\4"
_MEDIA = ("BinData/", "/media/")


def file_bytes(content: Content) -> bytes:
    """These formats are read from their end, which a stream out of an archive cannot reach."""
    buffer = io.BytesIO()
    for block in content.blocks():
        buffer.write(block)
        if buffer.tell() > MAX_FILE_BYTES:
            raise Unreadable("too_large")
    return buffer.getvalue()


def checked_zip(data: bytes) -> io.BytesIO:
    """zipfile unpacks no more of a member than the size which is checked here."""
    if data.startswith(OLE_START):  # Office keeps an encrypted package in its older container.
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise Unreadable("encrypted" if is_encrypted else "other_format")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    markup = (one for one in members if not any(folder in one.filename for folder in _MEDIA))
    if (
        sum(one.file_size for one in markup) > MAX_UNPACKED_BYTES
        or sum(one.file_size for one in members) > MAX_FILE_BYTES
    ):
        raise Unreadable("too_large")
    if any(one.flag_bits & 1 for one in members):
        raise Unreadable("encrypted")
    return io.BytesIO(data)


@contextmanager
def parsing() -> Iterator[None]:
    """The libraries fail on a damaged file with errors of every kind."""
    try:
        yield
    except (Unreadable, GumunError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise Unreadable("damaged") from error
