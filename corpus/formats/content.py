"""What a format's reader is given, and what it gives back."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any, Literal, NamedTuple

from gumun.base.errors import GumunError, masked, require
from gumun.base.files import (
    BAD_BYTE,
    ENCODING_FIX,
    MAX_LINE_CHARACTERS,
    blocks,
    decode,
    decode_bytes,
    find_encoding,
    split_lines,
    suffix_of,
)
from gumun.corpus.formats.fields import find_fields, has_field, quote_values, url_fields
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.settings import Source

_HEAD_BYTES = 1 << 16
# What a document's text is written in. Nothing is known of "", and "plain" has no markup at all.
Markup = Literal[
    "",
    "plain",
    "markdown",
    "rst",
    "html",
    "wikitext",
    "wikiextractor",
    "namuwiki",
    "speech",
    "utterances",
]
Cause = Literal[
    "damaged",
    "encrypted",
    "scanned",
    "no_text",
    "no_text_column",
    "too_large",
    "other_format",
    "not_the_format",
    "manual",
]
# A count under this name says that a field, which is not the documents' URL, holds URLs.
URL_FIELD = "url_field."
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Unreadable(Exception):
    """A file is skipped, named and counted, and the others are read."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class BadMarkup(Exception):
    """A page's markup is nested too deeply, or would take too long. It is counted as bad."""


class WrongEncoding(GumunError):
    """A file is not in its source's encoding."""


class Document(NamedTuple):
    """`id` and `url` are empty where the file has none. Markup is taken out later, in parallel.

    `metadata` is a JSON object with a string or null for each of the source's `metadata` columns.
    `unit` is "file" if the document is all of its file.
    """

    text: str
    id: str = ""
    url: str = ""
    markup: Markup = ""
    metadata: str = ""
    unit: Literal["", "file"] = ""


# From a tuple of all its fields, in a third of the constructor's time.
as_document: Callable[[tuple[str, ...]], Document] = partial(tuple.__new__, Document)


class Content:
    """One unpacked file, to be read once, with a tally of the lines that could not be."""

    def __init__(
        self,
        name: str,
        stream: IO[bytes],
        source: Source,
        metadata: Metadata | None = None,
        counts: Counter[str] | None = None,
    ) -> None:
        self.name, self.stream, self.source = name, stream, source
        self.metadata = metadata or Metadata(source.metadata)
        self.suffix, self.encoding = suffix_of(name), source.encoding
        self.start = stream.read(_HEAD_BYTES)
        self.counts = Counter[str]() if counts is None else counts
        self.documents = self.bad_lines = 0
        self._lines = 0
        self._decoded, self._is_first_record = ("", ""), True
        self._first_fault: str | GumunError = ""

    @property
    def head(self) -> str:
        """The first lines as text, from which the format and its layout are told."""
        return self._start_text().lstrip()

    @property
    def has_bom(self) -> bool:
        return self.start.startswith(_BOMS)

    @property
    def is_utf8(self) -> bool:
        """Whether its start is, which Korean in any other encoding never is for long."""
        return BAD_BYTE not in decode_bytes(self.start, "utf-8")[:-1]

    def _start_text(self) -> str:
        if self._decoded[0] != self.encoding:
            self._decoded = self.encoding, decode_bytes(self.start, self.encoding)
        return self._decoded[1]

    def blocks(self) -> Iterator[bytes]:
        return chain([self.start], blocks(self.stream))

    def chunks(self) -> Iterator[str]:
        """The text, with BAD_BYTE for each byte that does not decode."""
        self.check_encoding()
        is_short = len(self.start) < _HEAD_BYTES
        for chunk in [self._start_text()] if is_short else decode(self.blocks(), self.encoding):
            if BAD_BYTE in chunk:
                for number, line in enumerate(chunk.split("\n"), self._lines + 1):
                    if BAD_BYTE in line:
                        self._reject_encoding(number)
            self._lines += chunk.count("\n")
            yield chunk

    def lines(self) -> Iterator[str]:
        return split_lines(self.chunks(), self.name)

    def whole(self) -> str:
        """The text of a file that is one page or one film."""
        chunks, length = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            length += len(chunk)
            require(
                length <= MAX_LINE_CHARACTERS,
                f"{self.name} has over {MAX_LINE_CHARACTERS:,} characters; split it",
            )
        return "".join(chunks)

    def document(self, record: Any, path: str | None, *, within: str = "") -> Document | None:
        """The record's document, or None if it has no such field. `within` leads to records."""
        if not (fields := find_fields(record, path, self.source.url_field)):
            return None
        text, own_id, url = fields
        if self._is_first_record:
            self._is_first_record = False
            self._check_url(record, url)
        # What `wikiextractor --json` writes, also after another tool has passed it on.
        is_wiki = "?curid=" in url or self.source.format == "wikiextractor"
        metadata = self.metadata.of(record, url, within=within) if self.metadata.names else ""
        return as_document((text, own_id, url, "wikiextractor" if is_wiki else "", metadata, ""))

    def _check_url(self, record: Any, url: str) -> None:
        name, candidates = self.source.url_field, url_fields(record)
        if name and not url and candidates and not has_field(record, name):
            message = f"{self.name} has no field {name!r}; set url_field to one of its fields"
            raise GumunError(message, quote=f"with URLs: {quote_values(candidates)}")
        if not name and "://" not in url:
            self.counts.update(f"{URL_FIELD}{masked(one)}" for one in candidates)

    def _reject_encoding(self, line: int) -> None:
        """Only the first fault is shown, and making an error is slow."""
        message = f"line {line} is not {self.encoding} text; {ENCODING_FIX}"
        self.reject(self._first_fault or WrongEncoding(message))

    def reject(self, fault: str | GumunError) -> None:
        """Count a line that is left out. `fault` says which, why, and what to do."""
        self.bad_lines += 1
        self._first_fault = self._first_fault or fault

    def check_encoding(self) -> None:
        """A few bad bytes are damage. More of them than of good ones mean another encoding."""
        head = self._start_text()
        if bad := head.count(BAD_BYTE) + head.count("\0"):
            good = len(head) - len(head.encode("ascii", "ignore")) - head.count(BAD_BYTE)
            if bad > max(3, good / 2) and not self._is_hangul_in_utf8():
                raise WrongEncoding(f"{self.name} is not {self.encoding} text; {ENCODING_FIX}")
        if self._is_hangul_in_utf8():
            raise WrongEncoding(f"{self.name} is UTF-8, not {self.encoding}; leave `encoding` out")

    def _is_hangul_in_utf8(self) -> bool:
        """Under another encoding, much of that would decode with no error, as nonsense."""
        if find_encoding(self.encoding) is find_encoding("utf-8") or self.has_bom:
            return False
        return self.is_utf8 and bool(re.search("[가-힣]{2}", decode_bytes(self.start, "utf-8")))

    def finish(self) -> None:
        """Count the bad lines. One is let through even in a short file, unless none is allowed."""
        if not self.bad_lines:
            return
        self.counts["bad_lines"] += self.bad_lines
        share, total = self.source.max_bad_share, max(self._lines, self.documents + self.bad_lines)
        allowed = max(1, share * total) if share and self.documents else 0
        if self.bad_lines > allowed and share < 1:
            raise (WrongEncoding if isinstance(self._first_fault, WrongEncoding) else GumunError)(
                f"{self.name}: {self._first_fault} (bad lines: {self.bad_lines:,}; "
                "raise max_bad_share to skip them)",
                quote=getattr(self._first_fault, "quote", ""),
            )
