"""Plain text, Markdown and reStructuredText: a file is one document, unless it is a dump."""

from collections.abc import Iterable, Iterator
from itertools import chain

from gumun.corpus.formats.content import Content, Document, Markup

# A dump with no blank line is still many documents, or one bad passage would sink all of it.
DOCUMENT_CHARACTERS = 20_000
# Plain text that is longer than a book is a dump. Where a file is known to be one work, only
# memory sets the limit.
_BOOK_CHARACTERS, _WORK_CHARACTERS = 300_000, 5_000_000
MARKUP_BY_SUFFIX: dict[str, Markup] = {
    **dict.fromkeys(["md", "markdown", "mdx", "qmd", "rmd"], "markdown"),
    **dict.fromkeys(["rst", "rest"], "rst"),
}


def read_text(content: Content) -> Iterator[Document]:
    """The whole file, or its pieces as the source's `document_break` says."""
    document_break, markup = content.source.document_break, MARKUP_BY_SUFFIX.get(content.suffix, "")
    metadata, lines = content.metadata.of({}), content.lines()
    if document_break in ("auto", "file"):
        room = _WORK_CHARACTERS if markup or document_break == "file" else _BOOK_CHARACTERS
        first = []
        for line in lines:
            first.append(line)
            if (room := room - len(line) - 1) < 0:
                break
        else:
            if (text := "\n".join(first).strip("\n")).strip():
                yield Document(text, "", "", markup, metadata, "file")
            return
        lines = chain(first, lines)
    for _, text in split_text(lines, document_break):
        yield Document(text, "", "", markup, metadata)


def split_text(lines: Iterable[str], document_break: str) -> Iterator[tuple[int, str]]:
    """Pieces without their blank lines, each with the number of lines read up to its end.

    A piece's hash is its id, which takedowns name: the same lines must always give the same pieces.
    """
    piece: list[str] = []
    length = number = 0
    for number, line in enumerate(lines, 1):
        blank = not line.strip()
        if not blank:
            piece.append(line)
            length += len(line)
        ends = document_break == "line" or (blank and document_break != "file")
        if piece and (ends or length >= DOCUMENT_CHARACTERS):
            yield number, "\n".join(piece)
            piece, length = [], 0
    if piece:
        yield number, "\n".join(piece)
