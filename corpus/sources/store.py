"""Object stores and whatever else fsspec opens, with credentials from the environment."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from gumun.base.files import is_hidden
from gumun.corpus.sources.failures import explained, patiently
from gumun.corpus.sources.origin import File
from gumun.corpus.sources.remote import Blocks, Remote

# Each backend has its own name for what changes with a file's content; the surest come first.
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "blob_id", "sha", "LastModified", "mtime", "modify")
# Requests grow, so that a capped source fetches little and a whole one fetches fast.
_FIRST_REQUEST_BYTES, _LARGEST_REQUEST_BYTES = 1 << 17, 1 << 24


class Store(Remote):
    def files(self) -> list[File]:
        return patiently(self._list)

    def _list(self) -> list[File]:
        with self._connect() as (store, path, base):
            magic = glob.escape(path) != path
            found = store.glob(path, detail=True) if magic else store.find(path, detail=True)
        files = [
            _describe(name.removeprefix(base), info)
            for name, info in found.items()
            if info["type"] == "file" and not name.endswith("/")
        ]
        return sorted(file for file in files if not is_hidden(file.name))

    def fetch(self, file: File, offset: int) -> Blocks:
        with self._connect() as (store, _, base):
            path, step = base + file.name, _FIRST_REQUEST_BYTES
            while offset < (file.bytes or 0):
                try:
                    end = min(offset + step, file.bytes or 0)
                    block = store.cat_file(path, start=offset, end=end)
                    # Asked after the read, so that no byte of a newer version gets into the copy.
                    store.invalidate_cache()
                    unchanged = block and _describe(file.name, store.info(path)) == file
                except FileNotFoundError:
                    unchanged = False
                if not unchanged:
                    raise self.stale(file)
                if len(block) == file.bytes:  # A server that ignores ranges sends it whole.
                    block = block[offset:]
                elif len(block) != end - offset:
                    raise ConnectionError("it sent another range of bytes than was asked")
                yield block
                offset, step = offset + len(block), min(2 * step, _LARGEST_REQUEST_BYTES)

    @contextmanager
    def _connect(self) -> Iterator[tuple[Any, str, str]]:
        """The file system, the location's path in it, and the prefix of its files' names."""
        # Without credentials, botocore would ask the cloud's metadata address for some.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        fix = "check the location, and the credentials in the environment"
        with explained(f"cannot read {self.source.location}", fix):
            store, path = fsspec.url_to_fs(self.source.location)
            store.invalidate_cache()
            fixed = re.split(r"[*?[]", path)[0]
            folder = fixed == path and _is_folder(store, path)
            yield store, path, path.rstrip("/") + "/" if folder else fixed[: fixed.rfind("/") + 1]


def _is_folder(store: Any, path: str) -> bool:
    """fsspec's `isdir` answers no when the store is busy, which would rename every file."""
    try:
        return bool(store.info(path)["type"] == "directory")
    except FileNotFoundError:
        return False


def _describe(name: str, info: dict[str, Any]) -> File:
    for field in _VERSION_FIELDS:
        if info.get(field):
            return File(name, info["size"], f"{field.lower()}:" + str(info[field]).strip('"'))
    return File(name, info["size"], f"bytes:{info['size']}")
