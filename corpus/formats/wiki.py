"""MediaWiki XML dumps, and the output of wikiextractor."""

import html
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from gumun.base.errors import GumunError, require
from gumun.base.files import MAX_LINE_CHARACTERS
from gumun.corpus.formats.content import Content, Document, as_document

_DOC = re.compile(r'\ufeff?\s*<doc id="([^"]*)"(?: revid="[^"]*")?(?: url="([^"]*)")?')
_REDIRECT = re.compile(r"(?i)\s*#(?:redirect|넘겨주기)")
_TITLE = re.compile(r' title="(.*)"')


def read_wikiextractor(content: Content) -> Iterator[Document]:
    """A document from each `<doc>`, without its first line, which repeats the title."""
    page, lines, length = None, list[str](), 0
    for number, line in enumerate(content.lines(), 1):
        if (length := length + len(line) + 1) > MAX_LINE_CHARACTERS:
            raise _too_long(content)
        if page and "<" not in line:
            lines.append(line)
        elif page and line.strip() == "</doc>":
            title, _, body = "\n".join(lines).strip().partition("\n")
            text = body if f'title="{title.strip()}"' in page.string else f"{title}\n{body}"
            yield _page(content, page, text)
            page = None
        elif start := _DOC.match(line):
            if page:
                content.reject(f"the page before line {number} has no </doc>; extract it again")
            page, lines, length = start, [], 0
        elif page:
            lines.append(line)
        elif line.strip():
            content.reject(f"line {number} is outside any <doc>; check the source's format")
    require(not page, f"{content.name} is truncated inside a <doc>; get a whole copy")


def _too_long(content: Content) -> GumunError:
    return GumunError(
        f"{content.name} has a page of over {MAX_LINE_CHARACTERS:,} characters; take it out"
    )


def _page(content: Content, start: re.Match[str], text: str) -> Document:
    url, metadata = start[2] or "", ""
    if content.metadata.names:
        title = _TITLE.search(start.string)
        metadata = content.metadata.of({"title": title and html.unescape(title[1]), "url": url})
    return as_document((text, start[1], url, "wikiextractor", metadata, ""))


def read_mediawiki(content: Content) -> Iterator[Document]:
    """The last revision of each article, as wikitext."""
    parser: Any = ElementTree.XMLPullParser(["start", "end"])
    root, site, text, date, length = None, "", "", None, 0
    try:
        for chunk in content.chunks():
            if (length := length + len(chunk)) > MAX_LINE_CHARACTERS:
                raise _too_long(content)
            parser.feed(chunk)
            for event, element in parser.read_events():
                root = element if root is None else root
                tag = element.tag.rpartition("}")[2] if event == "end" else ""
                if tag == "base":
                    site = (element.text or "").rpartition("/")[0]
                elif tag == "revision":
                    text = element.findtext("{*}text") or ""
                    date = element.findtext("{*}timestamp")
                    element.clear()
                    length = 0
                elif tag == "page":
                    if _is_article(element) and not _REDIRECT.match(text):
                        title = element.findtext("{*}title", "")
                        url = site and f"{site}/{title.replace(' ', '_')}"
                        own_id = element.findtext("{*}id", "")
                        metadata = content.metadata.of({"title": title, "date": date, "url": url})
                        yield Document(text, own_id, url, "wikitext", metadata)
                    else:
                        content.counts["skipped_records"] += 1
                    text, date, length = "", None, 0
                    root.clear()
        parser.close()
    except ElementTree.ParseError as error:
        raise GumunError(f"{content.name} is not whole XML ({error}); get a whole copy") from error


def _is_article(page: ElementTree.Element) -> bool:
    return page.findtext("{*}ns", "0") == "0" and page.find("{*}redirect") is None
