"""Takedowns that were made while a text file was split, and a hash was the id of each piece.

Such a request names a paragraph, or has its signature, and neither matches the whole file. So the
file is split as it was then, and loses the paragraphs that those requests block. The rest stays.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from gumun.corpus.blocklist.screen import PURGED, Screen
from gumun.corpus.cleaning.cleaner import Cleaner
from gumun.corpus.formats.content import Document
from gumun.corpus.formats.plain import split_text
from gumun.corpus.formats.reader import text_id

_DOCUMENTS_AT_ONCE = 100


def without_blocked_paragraphs(
    documents: Iterable[Document],
    screen: Screen,
    cleaner: Cleaner,
    document_break: str,
    counts: Counter[str],
) -> Iterator[Document]:
    """`screen` holds only such requests. Those that took text out are named in `counts`."""
    documents = iter(documents)
    while run := list(islice(documents, _DOCUMENTS_AT_ONCE)):
        places, pieces = [], []
        for row, document in enumerate(run):
            for lines, text in _pieces(document, document_break):
                places.append((row, lines))
                pieces.append(document._replace(text=text, id=f"{document.id}#{text_id(text)}"))
        cleaned = cleaner.clean(pieces, Counter()) if pieces else []
        ids, urls = [one.id for one in cleaned], [one.url for one in cleaned]
        blocked = screen.blocked(ids, urls, [one.text for one in cleaned])
        if any(one.earlier for one in cleaned):
            blocked |= screen.blocked(ids, urls, [one.earlier or one.text for one in cleaned])
        counts.update({f"{PURGED}.{key}": 0 for key in blocked.values()})
        gone: dict[int, set[int]] = {}
        for row, lines in map(places.__getitem__, blocked):
            gone.setdefault(row, set()).update(lines)
        for row, document in enumerate(run):
            if row not in gone:
                yield document
                continue
            numbered = enumerate(document.text.split("\n"))
            if (text := "\n".join(line for n, line in numbered if n not in gone[row])).strip():
                yield document._replace(text=text)


def _pieces(document: Document, document_break: str) -> Iterator[tuple[range, str]]:
    """Each with the lines that it spans."""
    if document.unit != "file":
        return
    lines, start = document.text.split("\n"), 0
    if document.markup == "html":
        yield range(len(lines)), document.text
        return
    for end, text in split_text(lines, document_break):
        yield range(start, end), text
        start = end
