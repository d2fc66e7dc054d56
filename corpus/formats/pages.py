"""Web pages: HTML files, and the WARC and WET archives of a crawl."""

import io
import re
from collections.abc import Iterator
from typing import Any

from gumun.base.errors import GumunError, require
from gumun.base.files import (
    BAD_BYTE,
    CONTENT_CODINGS,
    MAX_LINE_CHARACTERS,
    decode_bytes,
    find_encoding,
    reading,
)
from gumun.corpus.formats.content import Content, Document

_CHARSET = re.compile(
    rb"""(?i)(?:<meta\b[^<>]{0,500}charset|<\?xml[^<>]{0,99}encoding)\s*=\s*["']?\s*([\w-]+)"""
)
_CANONICAL = re.compile(
    r"""(?i)<link\b(?=[^<>]*\brel=["']?canonical)[^<>]*\bhref=["']?([^"'<>\s]+)"""
)
_DECLARATION_BYTES = 1 << 16


def read_html(content: Content) -> Iterator[Document]:
    """One page."""
    content.encoding = _encoding(content.start, content.encoding)
    page = content.whole()
    canonical = _CANONICAL.search(page)
    # Not `html.unescape`, which takes the `&reg` of `&region=1` for a sign.
    url = canonical[1].replace("&amp;", "&") if canonical else ""
    yield Document(page, "", url, "html", _describe(content, page, url=url or None), "file")


def read_warc(content: Content) -> Iterator[Document]:
    """Each page that was served without error, and each WET record's text."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    damaged = f"{content.name} is not a whole WARC file; get a whole copy"
    try:
        for record in ArchiveIterator(_Archive(content)):
            document = _read_record(record, content)
            while record.raw_stream.read(1 << 20):
                pass
            require(record.length is not None and not record.raw_stream.limit, damaged)
            if document:
                yield document
    except ArchiveLoadFailed as error:
        raise GumunError(damaged) from error


def _read_record(record: Any, content: Content) -> Document | None:
    if record.rec_type not in ("response", "conversion", "resource"):
        return None
    http, header = record.http_headers, record.rec_headers.get_header
    kind = ((http.get_header("Content-Type") if http else record.content_type) or "").lower()
    is_html, url = "html" in kind, header("WARC-Target-URI", "")
    failed = record.rec_type == "response" and not (http and http.get_statuscode() == "200")
    if failed or not (is_html or kind.startswith("text/plain")):
        content.counts["skipped_records"] += 1
        return None
    if (payload := _payload(record)) is None:
        content.reject(f"the page at {url} is too large, or not encoded as its header says")
        return None
    label = kind.partition("charset=")[2].partition(";")[0].strip("\"' ")
    is_wet = record.rec_type == "conversion"
    encoding = "utf-8" if is_wet else _encoding(payload, content.encoding, label)
    text = decode_bytes(payload, encoding)
    return Document(
        text,
        header("WARC-Record-ID", "").strip("<>").removeprefix("urn:uuid:"),
        url,
        "html" if is_html else "",
        _describe(content, text if is_html else "", url=url, date=header("WARC-Date")),
    )


def _payload(record: Any) -> bytes | None:
    """warcio undoes gzip and deflate, and would pass the newer codings on as they are."""
    http = record.http_headers
    coding = http.get_header("Content-Encoding", "").strip().lower() if http else ""
    if is_newer := coding in ("br", "zstd"):
        http.remove_header("Content-Encoding")
    payload = record.content_stream().read(MAX_LINE_CHARACTERS + 1)
    if is_newer:
        try:
            payload = CONTENT_CODINGS[coding](io.BytesIO(payload)).read(MAX_LINE_CHARACTERS + 1)
        except OSError:
            # Crawlers that drive a browser store the decoded page under the server's headers.
            if not payload.lstrip().startswith(b"<"):
                return None
    return payload if len(payload) <= MAX_LINE_CHARACTERS else None


def _encoding(page: bytes, setting: str, served_as: str = "") -> str:
    """The source's encoding if the page is written in it, for a declaration outlives conversion."""
    match = _CHARSET.search(page, 0, _DECLARATION_BYTES)
    label = match[1].decode().lower() if match else ""
    # A declaration that reads as ASCII cannot be UTF-16, whatever it says.
    labels = (served_as, "" if label.startswith("utf-16") else label)
    declared = next(filter(find_encoding, labels), setting)
    if find_encoding(declared) is find_encoding(setting):
        return setting
    # The last character may be cut in two.
    text = decode_bytes(page, setting)[:-1]
    others = len(text) - len(text.encode("ascii", "ignore"))
    return setting if 50 * text.count(BAD_BYTE) < others else declared


def _describe(content: Content, page: str, **known: str | None) -> str:
    """The metadata of a page: its title, its date, and each <meta> by its name."""
    if not content.metadata.names:
        return ""
    from lxml import etree

    tree = etree.HTML(page.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    tags = {
        name.lower(): tag.get("content")
        for tag in (() if tree is None else tree.iter("meta"))
        if (name := tag.get("property") or tag.get("name"))
    }
    title = None if tree is None else tree.findtext(".//title")
    date = tags.get("article:published_time") or tags.get("date")
    return content.metadata.of(tags | {"title": title, "date": date} | known)


class _Archive:
    """The file for warcio, which would take a truncated gzip's EOFError for a clean end."""

    def __init__(self, content: Content) -> None:
        self._content, self._start = content, io.BytesIO(content.start)

    def read(self, size: int) -> bytes:
        with reading(self._content.name):
            return self._start.read(size) or self._content.stream.read(size)
