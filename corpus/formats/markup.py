"""The running text of a web page or a wiki article."""

import re
from collections import Counter

from gumun.corpus.formats.content import Document
from gumun.corpus.formats.namuwiki import namuwiki_text

_XML_DECLARATION = re.compile(r"^\s*<\?xml[^<>]*>")


def main_text(document: Document, counts: Counter[str] | None = None) -> str:
    """The document's text without its markup. Adds the sentences that it drops to `counts`."""
    if document.markup == "html":
        import trafilatura

        page = _XML_DECLARATION.sub("", document.text)
        return trafilatura.extract(page, include_comments=False) or ""
    if document.markup == "wikitext":
        from gumun.corpus.formats.wikitext import wikitext_text

        return wikitext_text(document.text, Counter() if counts is None else counts)
    return namuwiki_text(document.text) if document.markup == "namuwiki" else document.text


def without_markup(document: Document, counts: Counter[str]) -> Document:
    """The document as text. A wiki article is then what wikiextractor would have made of it."""
    if document.markup not in ("html", "wikitext", "namuwiki"):
        return document
    text = main_text(document, counts)
    return document._replace(
        text=text, markup="wikiextractor" if document.markup == "wikitext" else "plain"
    )
