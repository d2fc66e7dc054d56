"""What a format's reader is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any, Literal, NamedTuple

from gumun.base.errors import GumunError, require
from gumun.base.files import (
    BAD_BYTE,
    ENCODING_FIX,
    MAX_LINE_CHARACTERS,
    blocks,
    decode,
    split_lines,
)
from gumun.corpus.formats.fields import find_fields
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.settings import Source

_HEAD_BYTES = 1 << 16
# What a document's text is written in. Nothing is known of "", and "plain" has no markup at all.
Markup = Literal["", "plain", "markdown", "rst", "html", "wikitext", "wikiextractor", "namuwiki"]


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


def suffix_of(name: str) -> str:
    """In lower case, without its dot."""
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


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
        self._first_fault: str | GumunError = ""

    @property
    def head(self) -> str:
        """The first lines as text, from which the format and its layout are told."""
        return "".join(decode([self.start], self.encoding)).lstrip()

    def blocks(self) -> Iterator[bytes]:
        return chain([self.start], blocks(self.stream))

    def chunks(self) -> Iterator[str]:
        """The text, with BAD_BYTE for each byte that does not decode."""
        self.check_encoding()
        for chunk in decode(self.blocks(), self.encoding):
            if BAD_BYTE in chunk:
                for number, line in enumerate(chunk.split("\n"), self._lines + 1):
                    if BAD_BYTE in line:
                        self.reject(f"line {number} is not {self.encoding} text; {ENCODING_FIX}")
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
        if not (fields := find_fields(record, path)):
            return None
        text, own_id, url = fields
        # What `wikiextractor --json` writes, also after another tool has passed it on.
        is_wiki = "?curid=" in url or self.source.format == "wikiextractor"
        metadata = self.metadata.of(record, url, within=within) if self.metadata.names else ""
        return as_document((text, own_id, url, "wikiextractor" if is_wiki else "", metadata, ""))

    def reject(self, fault: str | GumunError) -> None:
        """Count a line that is left out. `fault` says which, why, and what to do."""
        self.bad_lines += 1
        self._first_fault = self._first_fault or fault

    def check_encoding(self) -> None:
        """A few bad bytes are damage. More of them than of good ones mean another encoding."""
        head = self.head
        bad = head.count(BAD_BYTE) + head.count("\0")
        good = len(head) - len(head.encode("ascii", "ignore")) - head.count(BAD_BYTE)
        if bad > max(3, good / 2):
            raise GumunError(f"{self.name} is not {self.encoding} text; {ENCODING_FIX}")

    def finish(self) -> None:
        """Count the bad lines. One is let through even in a short file, unless none is allowed."""
        self.counts["bad_lines"] += self.bad_lines
        share, total = self.source.max_bad_share, max(self._lines, self.documents + self.bad_lines)
        allowed = max(1, share * total) if share and self.documents else 0
        if self.bad_lines > allowed and share < 1:
            raise GumunError(
                f"{self.name}: {self._first_fault} (bad lines: {self.bad_lines:,}; "
                "raise max_bad_share to skip them)",
                quote=getattr(self._first_fault, "quote", ""),
            )
