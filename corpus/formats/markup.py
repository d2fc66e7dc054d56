"""The running text of a web page, a wiki article or a transcript."""

from collections import Counter

from gumun.corpus.formats.content import BadMarkup, Document
from gumun.corpus.formats.namuwiki import namuwiki_text
from gumun.corpus.formats.transcripts import speech_text, utterance_text

_EXTRACTED = ("html", "wikitext", "namuwiki", "speech", "utterances")


def main_text(document: Document, counts: Counter[str] | None = None) -> str:
    """The document's text without its markup. Adds what it leaves out to `counts`."""
    if document.markup not in _EXTRACTED:
        return document.text
    counts = Counter() if counts is None else counts
    try:
        return _extract(document, counts)
    except BadMarkup:
        counts["bad_lines"] += 1
        return ""


def without_markup(document: Document, counts: Counter[str]) -> Document:
    """The document as text. A wiki article is then what wikiextractor would have made of it."""
    if document.markup not in _EXTRACTED:
        return document
    text = main_text(document, counts)
    return document._replace(
        text=text, markup="wikiextractor" if document.markup == "wikitext" else "plain"
    )


def _extract(document: Document, counts: Counter[str]) -> str:
    """Each library loads only for a source that needs it."""
    match document.markup:
        case "html":
            from gumun.corpus.formats.page_text import page_text

            return page_text(document.text)
        case "wikitext":
            from gumun.corpus.formats.wikitext import wikitext_text

            return wikitext_text(document.text, counts)
        case "speech":
            return speech_text(document.text)
        case "utterances":
            return utterance_text(document.text)
    return namuwiki_text(document.text)
