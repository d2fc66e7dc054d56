"""The main text of a web page.

The page is cut into lines where a browser would break them, and only whole lines are left out, so
a sentence never has a hole. Lines go if they lie in furniture, such as a menu, or if they are
links. Of the rest, all in the element with the most prose stay, and elsewhere only sentences do.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from lxml import etree

from gumun.corpus.formats.content import BadMarkup
from gumun.corpus.formats.superscripts import subscript, superscript

# libxml2 searches all the open elements at each end tag.
MAX_DEPTH = 2000


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _names("""
    title script style template noscript svg canvas iframe object video audio select datalist
    textarea rt rp annotation annotation-xml noframes noembed dialog
""")
_PARAGRAPHS = _names("p h1 h2 h3 h4 h5 h6 pre blockquote table figure hr")
_BLOCKS = _PARAGRAPHS | _names("""
    html body main article section div center form fieldset legend details summary nav aside
    header footer address menu ul ol li dl dt dd caption thead tbody tfoot tr td th figcaption
""")
# A heading's id is made of its words.
_NEVER_FURNITURE = _names("html body article h1 h2 h3 h4 h5 h6 pre blockquote figure hr")
_OF_ARTICLES = _names("main article p br")
_CLICKED = _names("a button label")
_NO_ATTRIBUTES: dict[str, str] = {}
_SCRIPTS = {"sup": superscript, "sub": subscript}
_HIDING_STYLE = re.compile(r"(?i)display: *none|visibility: *hidden")
_HIDING_CLASS = re.compile(
    r"(?<!\S)(?:blind|sr-only|visually-hidden|screen[-_](?:out|reader-text)|mw-editsection"
    r"|reference|headerlink|permalink|katex-html)(?!\S)"
)
# By tag, role, class or id. A wrapper around the article may well be named as in the second.
_SURE_FURNITURE = re.compile(
    r"(?<![a-z])(?:nav|navigation|foot(?:er)?|contentinfo|comments?|cmt|reply|copyright|[gls]nb"
    r"|breadcrumbs?|cookies?)(?![a-z])"
)
_FURNITURE = re.compile(
    r"(?<![a-z])(?:aside|complementary|side(?:bar)?|(?:sub|top|nav)?menu|navbar|navbox|toc|banner"
    r"|ads?|advert\w*|related|relation|recommend\w*|popular|ranking|share|sns|social|login|popup"
    r"|modal|paging|pagination|subscribe|newsletter|toolbar|skip|catlinks|byline)(?![a-z])"
)
# Such a class says what an element has or is about, and not what it is.
_STATE = re.compile(r"(?<!\S)(?:has|with|no|tag|category)[-_]\S+|\S+-(?:open|closed|enabled)(?!\S)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SENTENCE = re.compile(r"""[^\W\d][.?!。…]["'”’)]?(?: |$)|[가-힣][다요죠]$""")
_KOREAN_STOP = re.compile(r"[다요]\.(?: |$)")
_VERSE = re.compile(r"[가-힣][^\d:|]*+")
_HANGUL = re.compile("[가-힣]")
# A line with fewer letters than this outside its links may be a link with a label.
_OWN_LETTERS = 15
_PROSE_CHARACTERS = 80


@dataclass(slots=True)
class _Element:
    """It holds the lines from `start` to `end`. `furniture` is 2 if that is sure, or 1 or 0."""

    start: int
    outer_furniture: "_Element | None" = None
    end: int = 0
    furniture: int = 0
    is_main: bool = False
    cells: int = 0


@dataclass(slots=True)
class _Line:
    """`gap` is what parts it from the line before. `furniture` is the innermost such element."""

    text: str
    gap: str
    is_link: bool
    is_sentence: bool
    furniture: _Element | None

    @property
    def prose(self) -> int:
        is_prose = self.is_sentence or len(self.text) >= _PROSE_CHARACTERS
        return len(self.text) if is_prose and not self.is_link else 0


def page_text(page: str) -> str:
    """Paragraphs are parted by a blank line, and code is fenced."""
    # Most of a page's elements lie in <nav>, which is worth a look only if it was left open.
    layout = _lay_out(page, _UNSEEN | {"nav"})
    if layout.nav_has_paragraphs:
        layout = _lay_out(page, _UNSEEN)
    lines, elements = layout.lines, layout.elements
    _spare_wrappers(lines, elements)
    shown = [not _is_furniture(line.furniture) for line in lines]
    weights = [
        0,
        *accumulate(_weight(one) * is_shown for one, is_shown in zip(lines, shown, strict=True)),
    ]
    prose = [
        0,
        *accumulate(one.prose * is_shown for one, is_shown in zip(lines, shown, strict=True)),
    ]
    # Outer elements come later, and win a tie.
    best = max(reversed(elements), key=lambda one: weights[one.end] - weights[one.start])
    mains = (e for e in elements if e.is_main and 2 * (prose[e.end] - prose[e.start]) > prose[-1])
    main = max(mains, key=lambda one: one.end - one.start, default=None)
    parts = []
    for row in range(main.start, main.end) if main else range(len(lines)):
        line, is_inside = lines[row], bool(main) or best.start <= row < best.end
        if shown[row] and (line.prose or (is_inside and not line.is_link)):
            parts += [line.gap, line.text]
        elif row + 1 < len(lines):
            lines[row + 1].gap = max(line.gap, lines[row + 1].gap)  # The wider sorts last.
    return "".join(parts[1:])


def _lay_out(page: str, unseen: frozenset[str]) -> "_Layout":
    parser = etree.HTMLParser(target=(layout := _Layout(unseen)), encoding="utf-8", huge_tree=True)
    parser.feed(page.encode(errors="replace") or b" ")
    parser.close()
    return layout


def _weight(line: _Line) -> int:
    return 4 * line.prose or (-2 if line.is_link else 1) * len(line.text)


def _is_furniture(element: _Element | None) -> bool:
    """Whatever holds a spared element is spared, so the innermost one decides."""
    return bool(element and element.furniture)


def _spare_wrappers(lines: list[_Line], elements: list[_Element]) -> None:
    """What is named like furniture is none if it holds the main element, or most of the prose."""
    prose = dict.fromkeys([id(None), *map(id, elements)], 0)
    for line in lines:
        prose[id(line.furniture)] += line.prose
    elsewhere = prose[id(None)]
    richest = max(elements, key=lambda one: prose[id(one)] / (one.furniture or 1) ** 3)
    if richest.furniture == 2:
        elsewhere = 20 * sum(len(one.text) for one in lines if not (one.furniture or one.is_link))
    holds_most = prose[id(richest)] > elsewhere
    for element in [one for one in elements if one.is_main] + ([richest] if holds_most else []):
        outer: _Element | None = element
        while outer:
            outer.furniture, outer = 0, outer.outer_furniture


class _Layout:
    """The parser's target. It builds no tree, whose depth libxml2 would cut off silently."""

    def __init__(self, unseen: frozenset[str]) -> None:
        self.nav_has_paragraphs = False
        self._unseen, self._hidden_by = unseen, ""
        self.lines: list[_Line] = []
        self.elements = [_Element(0)]
        # For each open element that is shown: its block, if it is one, and whether it is a link.
        self._open: list[tuple[_Element | None, bool]] = []
        self._blocks: list[_Element] = []
        self._furniture: _Element | None = None
        self._parts: list[str] = []
        self._scripts: list[int] = []
        self._hidden = self._links = self._linked = self._preformatted = 0
        self._gap = "\n"

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) + self._hidden >= MAX_DEPTH:
            raise BadMarkup
        if self._hidden:
            self._hidden += 1
            if tag in _OF_ARTICLES and self._hidden_by == "nav":
                self.nav_has_paragraphs = True
            return
        if tag in self._unseen or (attributes and _hides(tag, attributes)):
            self._hidden, self._hidden_by = 1, tag
            if tag == "nav":
                self._part(tag)
            return
        block, links = None, False
        if tag in _CLICKED:
            links = "href" in attributes or not ("name" in attributes or "id" in attributes)
            self._links += links
        elif tag in _SCRIPTS:
            self._scripts.append(len(self._parts))
        elif self._preformatted and (tag == "br" or tag in _BLOCKS):
            if tag == "br" or not "".join(self._parts[-1:]).endswith("\n"):
                self._parts.append("\n")
        elif tag == "br":
            is_ended = self._end_line()
            self._gap = "\n" if is_ended else "\n\n"
            if is_ended and " " in (line := self.lines[-1]).text and _VERSE.fullmatch(line.text):
                line.is_sentence = True
        elif tag in _BLOCKS:
            self._part(tag)
            block = self._open_block(tag, attributes)
        self._open.append((block, links))

    def end(self, tag: str) -> None:
        if self._hidden:
            self._hidden -= 1
            return
        block, links = self._open.pop()
        self._links -= links
        if block:
            self._part(tag)
            self._close_block(tag, block)
        elif tag in _SCRIPTS:
            start = self._scripts.pop()
            if not self._scripts:
                self._parts[start:] = [_SCRIPTS[tag]("".join(self._parts[start:]))]

    def data(self, text: str) -> None:
        if not self._hidden and (self._parts or self._preformatted or not text.isspace()):
            self._parts.append(text)
            if self._links:
                self._linked += len("".join(text.split()))

    def close(self) -> None:
        self._end_line()
        self.elements[0].end = len(self.lines)

    def _open_block(self, tag: str, attributes: Mapping[str, str]) -> _Element:
        # An element without attributes comes with a mapping that is slow to ask.
        block, get = _Element(len(self.lines), self._furniture), (attributes or _NO_ATTRIBUTES).get
        role = get("role", "")
        block.is_main = "main" in (tag, role) or get("itemprop") == "articleBody"
        if tag not in _NEVER_FURNITURE:
            block.furniture = _furniture_named(f"{tag} {role} {get('class', '')} {get('id', '')}")
        if block.furniture:
            self._furniture = block
        if tag in ("td", "th") and self._blocks:
            self._blocks[-1].cells += 1
        self._preformatted += tag == "pre"
        self._blocks.append(block)
        return block

    def _close_block(self, tag: str, block: _Element) -> None:
        self._blocks.pop()
        self._preformatted -= tag == "pre"
        self._furniture, block.end = block.outer_furniture, len(self.lines)
        if block.end > block.start:
            self.elements.append(block)
        # A row of data is one line. The cells of a table that lays out a page are not.
        if tag == "tr" and block.end - block.start <= block.cells:
            cells = self.lines[block.start :]
            is_data = not all(one.is_link for one in cells) and not any(one.prose for one in cells)
            for line in cells[1:]:
                line.gap = "\t"
            for line in cells if is_data else ():
                line.is_link = False

    def _part(self, tag: str) -> None:
        if self._parts and self._end_line():
            self._gap = "\n"
        if tag in _PARAGRAPHS:
            self._gap = "\n\n"

    def _end_line(self) -> bool:
        raw, linked = "".join(self._parts), self._linked
        self._parts, self._linked = [], 0
        if not (words := raw.split()):
            return False
        text, letters = " ".join(words), sum(map(len, words))
        is_link, is_sentence = (
            letters - linked < min(_OWN_LETTERS, 0.3 * letters),
            bool(_SENTENCE.search(text)),
        )
        if is_link:  # A headline may end in 다 too, but has no stop.
            is_link = not (_KOREAN_STOP.search(text) and len(words) > 2)
        elif self._preformatted:
            text = raw.strip("\r\n").rstrip()
            if 5 * len(_HANGUL.findall(text)) < letters and "```" not in text:
                text = f"```\n{text}\n```"
        self.lines.append(_Line(text, self._gap, is_link, is_sentence, self._furniture))
        return True


def _hides(tag: str, attributes: Mapping[str, str]) -> bool:
    """A script shows a body that is hidden while it loads."""
    return tag not in ("html", "body", "main", "article") and bool(
        "hidden" in attributes
        or ("style" in attributes and _HIDING_STYLE.search(attributes["style"]))
        or ("class" in attributes and _is_hiding_class(attributes["class"]))
    )


@lru_cache(maxsize=4096)
def _is_hiding_class(names: str) -> bool:
    return bool(_HIDING_CLASS.search(names))


@lru_cache(maxsize=4096)
def _furniture_named(names: str) -> int:
    names = _CAMEL_HUMP.sub(" ", _STATE.sub("", names)).lower()
    return 2 if _SURE_FURNITURE.search(names) else 1 if _FURNITURE.search(names) else 0
