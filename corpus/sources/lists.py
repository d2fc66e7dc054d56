"""Many files over HTTP, named by a list of URLs or of checksums."""

import hashlib
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from gumun.base.digests import digest
from gumun.base.errors import Interrupted, require
from gumun.base.files import decode, is_hidden, read_lines, split_lines
from gumun.base.personal.credentials import HIDDEN, REFERENCE, hide_credentials, holds_credentials
from gumun.base.personal.identifiers import tag_secret
from gumun.corpus.settings import CREDENTIALS_FIX
from gumun.corpus.sources import client
from gumun.corpus.sources.origin import File
from gumun.corpus.sources.remote import CHECKSUMS, Blocks
from gumun.corpus.sources.web import Web, describe

# As sha256sum writes a line, and as BSD's tools do.
_GNU = re.compile(r"(?P<sum>[0-9a-fA-F]{32,128})\s+\*?(?P<name>.+)")
_BSD = re.compile(r"[A-Z\d-]+ ?\((?P<name>.+)\) ?= ?(?P<sum>[0-9a-fA-F]{32,128})")
_URL = re.compile(r"(?i)https?://")
_EXPORT = re.compile(r"(.*/mediawiki_content_current/\w+/)([^/]+)/xml/bzip2(?:/|/SHA256SUMS)?")
_DATE = re.compile(r"""href=["'](?:[^"']*/)?(\d{4}-\d\d-\d\d)/?["']""")
# Wikimedia allows no more from one address.
_CONNECTIONS = 3
_LONGEST_LIST_BYTES = 1 << 28


class Listed(Web):
    """`LIST` or `LIST#GLOB`. A checksum spares a request, and is held to when the file is read."""

    def files(self) -> list[File]:
        files = self._described()
        with ThreadPoolExecutor(_CONNECTIONS) as threads:
            return [_without_keys(file) for file in threads.map(self._versioned, files)]

    def fetch(self, file: File, offset: int) -> Blocks:
        if HIDDEN in file.url:
            if file.url not in self._urls:
                raise self.stale(file)
            file = file._replace(url=self._urls[file.url])
        return super().fetch(file, offset)

    @cached_property
    def _urls(self) -> dict[str, str]:
        """Each URL of the list, by the form in which a lock holds it."""
        return {_without_keys(file).url: file.url for file in self.entries()}

    def peek(self) -> list[File]:
        """Without checksums, which would have a preview wait for a whole file."""
        return [
            file._replace(version="") if file.version.partition(":")[0] in CHECKSUMS else file
            for file in self._described()
        ]

    def _described(self) -> list[File]:
        with ThreadPoolExecutor(_CONNECTIONS) as threads:
            files = sorted(threads.map(_with_headers, self.entries()), key=lambda file: file.name)
        twice = [name for name, count in Counter(f.name for f in files).items() if count > 1]
        require(not twice, f"{self.source.location} gives {twice[:1]} in two ways; keep one")
        return files

    def entries(self) -> list[File]:
        """What the list says, each file once. Uses the network only if the list lies there."""
        place, _, pattern = self.source.location.partition("#")
        if _URL.match(place):
            place = _locate(place)
            lines = self._download(place)
        else:
            path = Path(place.removeprefix("file://")).expanduser()
            lines = list(read_lines(self.root / path))
        entries = dict.fromkeys(
            _parse(line.strip(), place, f"{place}, line {number},")
            for number, line in enumerate(lines, 1)
            if line.strip() and not line.lstrip().startswith("#")
        )
        return [
            file
            for file in entries
            if any(fnmatchcase(file.name, f"{start}{pattern or '*'}") for start in ("", "*/"))
            and not is_hidden(file.name.rpartition("/")[2])
        ]

    def _download(self, url: str) -> list[str]:
        data, expected = _small_file(url), self.source.sha256
        found = hashlib.sha256(data).hexdigest()
        require(
            not expected or found == expected.lower(),
            f"{url} has sha256 {found}, not {expected}; "
            "if the list was meant to change, set the new checksum",
        )
        return list(split_lines(decode([data], "utf-8"), url))


def _without_keys(file: File) -> File:
    """A random value may be a key or the file's name. The lock has a hash, and the list has it."""
    return file._replace(url=hide_credentials(file.url, tag_secret))


def _parse(line: str, place: str, where: str) -> File:
    target, version = line, ""
    require(
        not (_URL.match(place) and REFERENCE.search(unquote(line))),
        f"{where} asks for a variable of the environment, which only a list of your own may",
    )
    if checked := _GNU.fullmatch(line) or _BSD.fullmatch(line):
        kinds = [kind for kind, length in CHECKSUMS.items() if length == len(checked["sum"])]
        require(kinds, f"{where} has a checksum of no known length; use MD5, SHA-1 or SHA-2")
        target, version = checked["name"], f"{kinds[0]}:{checked['sum'].lower()}"
    if not _URL.match(target):
        require(
            checked or not re.search(r"[\s<>]|://", line),
            f"{where} is neither an http(s) URL nor a checksum and a name; mend the list",
        )
        require(_URL.match(place), f"{where} is no URL; give whole URLs, or the files' own folder")
        target = urljoin(place, quote(target) if checked else target)
    require(
        not holds_credentials(target, by_shape=False),
        f"{where} holds credentials, which would be committed to git; {CREDENTIALS_FIX}",
    )
    # A name depends on no other entry, so that a longer list leaves the ids as they were.
    parts = urlsplit(target)
    path = f"{parts.scheme}://{parts.netloc}{parts.path or '/'}"
    path = path.removeprefix(urljoin(place, ".")) if _URL.match(place) else path
    folder, slash, name = unquote(_URL.sub("", path, count=1)).rpartition("/")
    name = re.sub(r";\w+=.*", "", name)
    query = f"{digest(parts.query)[:8]}/" if parts.query else ""
    return File(f"{folder}{slash}{query}{name or 'index.html'}", None, version, target)


def _with_headers(entry: File) -> File:
    if entry.version:
        return entry
    file, (folder, slash, name) = describe(entry.url), entry.name.rpartition("/")
    own = name if file.name == name else f"{name}/{file.name}"
    return file._replace(name=f"{folder}{slash}{own}", url=entry.url)


def _locate(url: str) -> str:
    """Wikimedia's exports have no `latest`: that is the newest date whose list is written."""
    if not (export := _EXPORT.fullmatch(url)):
        return url
    wiki, date = export.groups()
    if date != "latest":
        return f"{wiki}{date}/xml/bzip2/SHA256SUMS"
    for date in sorted(set(_DATE.findall(_small_file(wiki).decode(errors="replace"))))[::-1]:
        with client.request("GET", url := f"{wiki}{date}/xml/bzip2/SHA256SUMS") as response:
            if response.status_code != 404:
                return url
    raise Interrupted(f"{wiki} lists no finished export; check the wiki's name, or give a date")


def _small_file(url: str) -> bytes:
    """Whole or not at all, since a list cut short would look like files withdrawn."""
    data = bytearray()
    with client.request("GET", url) as response:
        client.check(response, url)
        try:
            stream = client.body(response, "")
            while block := stream.read(1 << 20):
                data += block
                require(len(data) <= _LONGEST_LIST_BYTES, f"{url} is too long a list; split it")
        except client.BREAKS as error:
            raise Interrupted(f"the download of {url} broke off; try again") from error
    return bytes(data)
