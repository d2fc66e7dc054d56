"""Requests as public servers want them made, and what an answer says about a file."""

import io
import os
import re
import zlib
from contextlib import suppress
from email.message import Message
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import quote, unquote, urlsplit

import requests
import urllib3

from gumun.base.errors import GumunError, Interrupted, require
from gumun.base.files import CONTENT_CODINGS
from gumun.base.personal.credentials import REFERENCE, expand, file_name_of
from gumun.corpus.sources.failures import PASSING_STATUSES, wait_as_asked

_RETRIES = 3
# For connections only: urllib3 would obey a Retry-After for hours, without a word.
_RETRY = urllib3.Retry(_RETRIES, backoff_factor=0.3, respect_retry_after_header=False)
_TIMEOUT_SECONDS = (10, 60)
# What reading a `body` raises when the connection breaks.
BREAKS = (urllib3.exceptions.HTTPError, EOFError, OSError, zlib.error)
_SCRIPT = re.compile(r"(?i)(?:\.(?:do|php|jsp|aspx?|cgi|nhn|naver|action|es|\d+))?")
# The suffixes that say what a coding says.
_OWN_CODINGS = {"gzip": (".gz", ".tgz"), "x-gzip": (".gz", ".tgz"), "zstd": (".zst", ".zstd")}


def request(method: str, url: str, offset: int = 0) -> requests.Response:
    """A streamed answer, after a few tries. Offsets count stored bytes, so no coding is asked."""
    for attempt in range(_RETRIES):
        if (response := _send(method, url, offset)).status_code not in PASSING_STATUSES:
            return response
        response.close()
        host = urlsplit(response.url).hostname or "the server"
        wait_as_asked(host, response.status_code, response.headers, attempt)
    return _send(method, url, offset)


def _send(method: str, url: str, offset: int) -> requests.Response:
    headers = {"Accept-Encoding": "identity", "User-Agent": user_agent()}
    headers |= {"Range": f"bytes={offset}-"} if offset else {}
    for variable in (reference[1] for reference in REFERENCE.finditer(url)):
        require(
            os.environ.get(variable), f"{url} needs the environment variable {variable}; set it"
        )
    with requests.Session() as session:
        session.mount("http://", adapter := requests.adapters.HTTPAdapter(max_retries=_RETRY))
        session.mount("https://", adapter)
        try:
            return session.request(
                method, expand(url), headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            )
        except requests.RequestException as error:
            raise Interrupted(
                f"cannot reach {url} ({type(error).__name__}); check the address and the "
                "network, or download the file and give its path"
            ) from error


def head(url: str) -> requests.Response:
    """The headers of a file, also from a server that refuses HEAD."""
    response = request("HEAD", url)
    with response if response.ok else request("GET", url) as response:
        check(response, url)
    return response


def check(response: requests.Response, url: str) -> None:
    if not response.ok:
        unnamed = response.status_code in (403, 429) and not os.environ.get("GUMUN_CONTACT")
        hint = "set GUMUN_CONTACT to your e-mail address, as Wikimedia asks, " if unnamed else ""
        raise (Interrupted if response.status_code in PASSING_STATUSES else GumunError)(
            f"{url} answered {response.status_code} {response.reason}; "
            f"check the address, {hint}or try again later"
        )
    is_part = response.status_code == 206 or "Content-Range" in response.headers
    if is_part and "Range" not in response.request.headers and not is_rest(response, 0):
        raise Interrupted(f"{url} sent only a part of the file; try again later")


def is_rest(response: requests.Response, offset: int, size: int | None = None) -> bool:
    """Whether the answer says that it holds all from `offset` on, of a file of `size` bytes."""
    header = response.headers.get("Content-Range", "")
    if not (found := re.fullmatch(r"(?i)bytes[ =](\d{1,20})-(\d{1,20})/(\d{1,20})", header)):
        return False
    first, last, whole = map(int, found.groups())
    return (first, last + 1) == (offset, whole) and size in (None, whole)


def user_agent() -> str:
    """In the form of Wikimedia's policy. The contact is the user's to give."""
    contact = quote(os.environ.get("GUMUN_CONTACT", ""), "@:/;,+=?#% ") or "Korean corpus builder"
    return f"gumun/{_version()} ({contact}) {requests.utils.default_user_agent()}"


def validator(response: requests.Response) -> str:
    """The file's version by its ETag or date; empty if the server gives neither."""
    if etag := response.headers.get("ETag"):
        return "etag:" + etag.removeprefix("W/").strip('"')
    if modified := response.headers.get("Last-Modified"):
        whole = response.headers.get("Content-Range", "").rpartition("/")[2]
        return f"modified:{modified}, {whole or response.headers.get('Content-Length')} bytes"
    return ""


def file_name(response: requests.Response, url: str) -> str:
    """The name in the URL; where that is only a script's, the name that the server gives."""
    name, header = _last_part(url), Message()
    if not _SCRIPT.fullmatch(PurePosixPath(name).suffix):
        return name
    # Many servers send the name as raw UTF-8, which HTTP libraries read as Latin-1.
    raw = response.headers.get("Content-Disposition", "").encode("latin-1")
    header["Content-Disposition"] = quote(raw, "".join(map(chr, range(32, 127))))
    given = re.split(r"[/\\]", unquote(header.get_filename("")))[-1].strip()
    names = (given, _last_part(response.url))
    return next((n for n in names if not _SCRIPT.fullmatch(PurePosixPath(n).suffix)), name)


def coding(response: requests.Response) -> str:
    """The Content-Encoding, which object stores send whether or not it was asked for."""
    name = response.headers.get("Content-Encoding", "").strip().lower()
    require(
        name not in ("compress", "x-compress", "dcb", "dcz") and "," not in name,
        f"{response.url} comes in the encoding {name!r}; download it and give its path",
    )
    # Anything else is a charset or the like, in the wrong header.
    return name if name in CONTENT_CODINGS else ""


def body(response: requests.Response, name: str) -> IO[bytes]:
    """The file itself. Servers also label a plain `.gz` as coded, and that stays packed."""
    response.raw.auto_close = False
    stream = io.BufferedReader(response.raw)
    if not (kind := coding(response)):
        return stream
    if name.lower().endswith(_OWN_CODINGS.get(kind, ())):
        start = b""
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(stream.peek(), 2)
        if not start.startswith(b"\x1f\x8b"):
            return stream
    return CONTENT_CODINGS[kind](stream)


def _last_part(url: str) -> str:
    return file_name_of(urlsplit(url).path) or "index.html"


@cache
def _version() -> str:
    try:
        return version("gumun")
    except PackageNotFoundError:
        return "0"
