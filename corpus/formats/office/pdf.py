"""The text layer of a PDF, as paragraphs: a file is a document.

A PDF has only lines. One runs on into the next if it had no room for the next one's first word.
Korean is wrapped inside words as well as at spaces, so the model of spacing decides on the joint.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from gumun.base.dictionary import NO_WORDS
from gumun.base.spacing import odds_of_spaces
from gumun.corpus.formats.content import Content, Document, Unreadable
from gumun.corpus.formats.office.container import file_bytes, parsing

# Stands for a space that PDFium put in because of a gap, and for a hyphen that ends a line.
_GUESSED, _HYPHEN = "\x01", "\x02"
# Word sets Hangul a little apart from digits and Latin letters.
_FALSE_SPACE = re.compile(rf"(?<=[0-9A-Za-z]){_GUESSED}(?=[가-힣])|(?<=[가-힣]){_GUESSED}(?=\d)")
_SYMBOL_FONT = re.compile("[\uf000-\uf0ff]")
_ITEM = re.compile(
    r"\s*(?:[•·∙◦▪■□○●◎◇◆▶▷※☞①-⑳㉮-㉻]|[-*oㅇ–] |\(?\d{1,2}[.)] |\d{1,2}(?:\.\d{1,2})+\.? "
    r"|\(?[가나라마바사][.)] |제 ?\d+ ?[조장절](?:의 ?\d+)?[ (])"
)
_PAGE_NUMBER = re.compile(r"[-–\s]*\d{1,4}(?: ?/ ?\d{1,4})?[-–\s]*")
_CONTENTS_ENTRY = re.compile(r"[.·…]{4}\W*\d+ ?$")
_ENDED = re.compile(r"""[.?!:]["'”’)]?\s*$""")
_FEWEST_LETTERS, _EDGE_SHARE, _NEIGHBOURS, _CONTEXT_CHARACTERS = 20, 0.12, 5, 12


class _Line(NamedTuple):
    """In points, with `bottom` counted upwards. `margin` is the right edge of its column."""

    text: str
    left: float
    right: float
    bottom: float
    size: float
    at_edge: bool
    page: int
    page_width: float
    margin: float = 0.0


def read_pdf(content: Content) -> Iterator[Document]:
    """Pages that are only pictures are counted, and a file that has no others is not read."""
    data, pages, scanned = file_bytes(content), [], 0
    with parsing(), _opened(data) as pdf:
        for number, page in enumerate(pdf):
            lines = list(_lines(page, number))
            if sum(len(line.text) for line in lines) < _FEWEST_LETTERS:
                scanned += any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            pages.append(lines)
            page.close()
    lines = list(_with_margins(list(_without_furniture(pages))))
    if not lines or scanned == len(pages):
        raise Unreadable("scanned" if scanned else "no_text")
    if scanned:
        content.counts["scanned_pages"] += scanned
    yield Document(_unwrap(lines), "", "", "plain", content.metadata.of({}), "file")


def _opened(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted") from error
        raise


def _lines(page: Any, number: int) -> Iterator[_Line]:
    layer, (_, foot, width, head) = page.get_textpage(), page.get_bbox()
    codes = (raw.FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars()))
    characters = [
        _GUESSED if code == 32 and raw.FPDFText_IsGenerated(layer.raw, index) == 1 else chr(code)
        for index, code in enumerate(codes)
    ]
    pattern = rf"[^\s{_GUESSED}](?:[^\r\n{_HYPHEN}]*[^\s{_GUESSED}])?"
    for found in re.finditer(pattern, text := "".join(characters)):
        first, middle, last = found.start(), sum(found.span()) // 2, found.end() - 1
        boxes = [layer.get_charbox(index, loose=True) for index in (first, middle, last)]
        size, bottom = sorted(box[3] - box[1] for box in boxes)[1], sorted(b[1] for b in boxes)[1]
        at_edge = min(bottom - foot, head - bottom) < _EDGE_SHARE * (head - foot)
        # A character beyond the first plane comes as two surrogates.
        line = found[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        line = _SYMBOL_FONT.sub("•", line) + (" " if text[last + 1 : last + 2] == " " else "")
        yield _Line(line, boxes[0][0], boxes[2][2], bottom, size, at_edge, number, width)


def _with_margins(lines: list[_Line]) -> Iterator[_Line]:
    """Verse and lists have no margin: they end short of the page's edge and of any next column."""
    starts = Counter(round(line.left) for line in lines)
    last_column = max((left for left, n in starts.items() if n > len(lines) / 20), default=0)
    last_starts = {line.page: line.left for line in sorted(lines, key=lambda line: line.left)}
    for row, line in enumerate(lines):
        near = lines[max(0, row - _NEIGHBOURS) : row + _NEIGHBOURS + 1]
        rights = [one.right for one in near if one is line or _share_column(one, line)]
        margin, width = max(rights), (max(rights) - line.left) / (line.size or 1)
        is_beside = max(last_column, last_starts[line.page]) > margin
        is_bounded = margin > 0.75 * line.page_width or is_beside
        is_even = sum(margin - right < 4 * line.size for right in rights) >= 3
        is_prose = width >= 16 and (is_even or any(one.text.endswith(" ") for one in near))
        yield line._replace(margin=margin) if width > 8 and (is_bounded or is_prose) else line


def _share_column(one: _Line, other: _Line) -> bool:
    is_below = one.page == other.page and abs(one.left - other.left) < 3 * other.size
    return is_below and _same_size(one, other)


def _same_size(one: _Line, other: _Line) -> bool:
    return abs(one.size - other.size) < 0.2 * other.size


def _without_furniture(pages: Sequence[list[_Line]]) -> Iterator[_Line]:
    """Page numbers, and what stands at the top or the foot of a third of the pages."""

    def shape(line: _Line) -> str:
        return re.sub(rf"[\d\s{_GUESSED}]", "", line.text)

    repeats = Counter(key for page in pages for key in {shape(n) for n in page if n.at_edge})
    for line in (line for page in pages for line in page):
        is_repeated = repeats[shape(line)] >= max(2, len(pages) / 3)
        is_number = _PAGE_NUMBER.fullmatch(line.text.replace(_GUESSED, " "))
        if not (line.at_edge and (is_repeated or is_number)):
            yield line


def _unwrap(lines: list[_Line]) -> str:
    steps = sorted(a.bottom - b.bottom for a, b in pairwise(lines) if _runs_on(a, b, 0))
    pitch = steps[len(steps) // 2] if steps else 0
    joins = [_runs_on(one, other, pitch) for one, other in pairwise(lines)]
    texts = [_spaced(line.text) for line in lines]
    joints = [pair for pair, is_joined in zip(pairwise(texts), joins, strict=True) if is_joined]
    glue = iter(choose_joints(joints))
    parts = [texts[0].rstrip()]
    for is_joined, text in zip(joins, texts[1:], strict=True):
        parts += [next(glue) if is_joined else "\n", text.rstrip()]
    return "".join(parts).replace(f"{_HYPHEN}\n", "-\n").replace(_HYPHEN, "")


def _runs_on(line: _Line, below: _Line, pitch: float) -> bool:
    """`pitch` is the usual step from a line to the next in a paragraph, or 0 if not yet known."""
    following = below.text.replace(_GUESSED, " ")
    if not line.margin or _CONTENTS_ENTRY.search(line.text[-20:]):
        return False
    if not _same_size(line, below) or _ITEM.match(following):
        return False
    word = following.split()[0]
    width = sum(1 if character > "\u2e80" else 0.55 for character in word) + 1
    if line.margin - line.right > width * line.size:
        return False
    step, is_ended = line.bottom - below.bottom, bool(_ENDED.search(line.text))
    if below.page != line.page or step < 0:  # On to the next page or column.
        return bool(pitch) and not is_ended and (below.page != line.page or below.left > line.right)
    if step < line.size / 2 or below.left > line.right:
        return False
    if is_ended:
        return step <= 1.1 * (pitch or step) and below.left < line.left + line.size / 2
    return step <= max(1.25 * pitch, 1.8 * line.size) or (not pitch and step < 2.6 * line.size)


def _spaced(text: str) -> str:
    def space(found: re.Match[str]) -> str:
        before, after = text[: found.start()], text[found.end() :]
        is_label = len(before) > 2 and _ITEM.fullmatch(f"{before} ")
        return " " if is_label or _odds(before, after) > 0 else ""

    return _FALSE_SPACE.sub(space, text).replace(_GUESSED, " ")


def choose_joints(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """A space or nothing, between each line and the next of one document.

    A document that is wrapped only at spaces has few joints that seem to lie inside a word. There,
    the model has to be very sure before it closes one.
    """
    odds = [
        99 if left.endswith(" ") else -99 if left.endswith(_HYPHEN) else _odds(left, right)
        for left, right in pairs
    ]
    closed = sum(-99 < one < -2 for one in odds)
    # The more of the spaces that end a line are in the file, the more it means that one is not.
    written, missing = sum(one == 99 for one in odds), sum(0 < one < 99 for one in odds)
    needed = math.log1p(written / (missing + 1)) if closed > len(odds) / 10 else -5
    return [" " if one > needed else "" for one in odds]


def _odds(left: str, right: str) -> float:
    """The log odds of a space. The model knows only those beside Hangul."""
    before = "".join(left[-2 * _CONTEXT_CHARACTERS :].replace(_GUESSED, " ").split())
    after = "".join(right[:_CONTEXT_CHARACTERS].replace(_GUESSED, " ").split())
    if after[0] in ".,)]”’?!%":
        return -50
    if before.endswith(("다.", "요.", ",")) and not before[-2:-1].isdigit():
        return 50
    return dict(odds_of_spaces(before + after, NO_WORDS)).get(len(before), 50)
