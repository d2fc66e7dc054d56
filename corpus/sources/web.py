"""One file over HTTP, with retries and resumption, versioned by checksum, ETag or date."""

import hashlib
from pathlib import Path

import requests

from gumun.base.errors import Interrupted
from gumun.base.files import blocks
from gumun.corpus.settings import Source
from gumun.corpus.sources import client
from gumun.corpus.sources.origin import File
from gumun.corpus.sources.remote import Blocks, Remote, copy_path

_START_BYTES = 1 << 16


class Web(Remote):
    def files(self) -> list[File]:
        file = self.peek()[0]
        if self.source.sha256:
            return [file._replace(version=f"sha256:{self.source.sha256.lower()}")]
        return [self._versioned(file)]

    def peek(self) -> list[File]:
        return [describe(self.source.location)]

    def fetch(self, file: File, offset: int) -> Blocks:
        url, kind = file.url or self.source.location, file.version.partition(":")[0]
        if kind == "start" and self._versioned(file._replace(version="")) != file:
            raise self.stale(file)
        with _get(url, offset, file.bytes) as response:
            if response.status_code == 416 and file.bytes is None:
                return
            if response.status_code in (404, 410, 416) and file.version:
                raise self.stale(file)
            client.check(response, url)
            if kind in ("etag", "modified") and client.validator(response) != file.version:
                raise self.stale(file)
            skip = 0 if "Range" in response.request.headers else offset
            try:
                for block in blocks(client.body(response, file.name)):
                    if len(block) > skip:
                        yield block[skip:]
                    skip = max(0, skip - len(block))
            except client.BREAKS as error:
                raise ConnectionError(url) from error

    def _versioned(self, file: File) -> File:
        """For a server that tells nothing: a hash of the file, or of its start if it is capped."""
        if file.version:
            return file
        hasher, read = hashlib.sha256(), 0
        try:
            for block in self.fetch(file, 0):
                if self.source.max_bytes and read + len(block) >= _START_BYTES:
                    hasher.update(block[: _START_BYTES - read])
                    return file._replace(version=f"start:{hasher.hexdigest()}")
                hasher.update(block)
                read += len(block)
        except ConnectionError as error:
            raise Interrupted(f"the download of {error} broke off; try again") from error
        return file._replace(version=f"sha256:{hasher.hexdigest()}")


def describe(url: str) -> File:
    """What the headers say. The version is empty if they say nothing of it."""
    response = client.head(url)
    length = "" if client.coding(response) else response.headers.get("Content-Length", "")
    size = int(length) if length.isdigit() else 0
    return File(client.file_name(response, url), size or None, client.validator(response))


def download(url: str, target: Path, *, sha256: str | None = None) -> Path:
    """Fetch one file, resuming an earlier try. A `target` that is there and right is kept."""
    if target.is_file():
        with target.open("rb") as stream:
            if not sha256 or hashlib.file_digest(stream, "sha256").hexdigest() == sha256.lower():
                return target
    origin = Web(Source(url, sha256=sha256), Path.cwd())
    [file] = origin.files()
    draft = copy_path(file, target.parent).with_suffix(".part")
    origin.download(file, draft)
    return draft.replace(target)


def _get(url: str, offset: int, size: int | None) -> requests.Response:
    """The file from `offset` on or, unless the server surely sends just that, from its start.

    A range of a coded answer counts other bytes than the file's.
    """
    response = client.request("GET", url, offset)
    if not offset:
        return response
    if response.ok:
        is_usable = client.is_rest(response, offset, size) and not client.coding(response)
    else:
        is_usable = response.status_code != 416 or not client.coding(client.head(url))
    if is_usable:
        return response
    response.close()
    return client.request("GET", url)
