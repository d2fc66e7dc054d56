"""What belongs to a document's layout: editors' notes, drawn tables, bare headings, repeats."""

import re

from gumun.corpus.cleaning.cuts import Rule, Tally
from gumun.corpus.cleaning.markup import is_markdown, is_wikitext

_DATE = r"\d{4} ?[.ㆍ·] ?\d\d? ?[.ㆍ·] ?\d\d?\.?"
_DATES = rf"{_DATE}(?: ?, ?{_DATE})*+ ?"
_CHANGE = r"(?:본조|본항|본호|본장|본절|전문|제목|타법|일부|전부|단서|후단)? ?(?:개정|신설|삭제)"
_REPEALED = re.compile(
    r"(?m)^ *+(?:#+ )?(?:제\d+[편장절관조](?:의\d+)?(?: ?\([^()\n]*+\))? ?)?"
    r"(?:[^\s가-힣]{1,9} |[가-하]\\?[.)] ){0,2}"
    rf"삭제 ?[<〈＜] ?{_DATES}[>〉＞]$"
)
_NOTE = re.compile(
    rf"[<〈＜\[](?:(?:{_CHANGE}|시행일 ?:?|(?:[가-힣]{{2,12}} )?제\d+호 ?,) ?{_DATES},? ?)++["
    r">〉＞\]]"
    rf"|\[(?:종전|제\d)[^\[\]\n<]{{1,60}}+<{_DATES}> ?\]"
)
_MARKED_HEADING = re.compile(r"(#{1,6}) |(={2,6})[^=].*==$")
# Not ─ or ━, which prose uses as dashes.
_BOX_EDGE = "│┃┌-╋║-╰"
_BOX_LINE = rf" *+(?:[{_BOX_EDGE}].*[─-╿]|\+[-=]{{2}}[-=+]*\+)$"
_BOX_TABLE = re.compile(rf"(?m)^{_BOX_LINE}(?:\n\n?{_BOX_LINE})*+")
_BOX_DRAWING, _BOX_RULE = re.compile(r"[─-╿]+|\+[-=]{2}[-=+]*"), re.compile("[─━═=-]")
# A shorter line may be a refrain or a reply, which its writer meant to come twice.
_PARAGRAPH_CHARACTERS = 100


def _cut_statute_notes(text: str, tally: Tally) -> str:
    return tally.remove(_NOTE, tally.remove(_REPEALED, text))


def _cut_marked_headings(text: str, tally: Tally) -> str:
    """Markdown's and wikitext's, where the next heading is no deeper, or the text ends."""
    if not (is_markdown(text, tally) or is_wikitext(text, tally)):
        return text
    kept: list[str] = []
    below = 1
    for line in reversed(text.split("\n")):
        heading = _MARKED_HEADING.match(line)
        level = len(heading[1] or heading[2]) if heading else 7
        # One # also starts a comment in code, and a remark.
        if heading and level > 1 and below <= level:
            tally.note(line)
            continue
        kept.append(line)
        if line:
            below = level if level > 1 else 7
    return "\n".join(reversed(kept))


def _cut_box_tables(text: str, tally: Tally) -> str:
    """The drawing goes. Each row becomes one line, with each cell's wrapped lines joined again."""

    def undraw(table: re.Match[str]) -> str:
        tally.note(table[0].lstrip().partition("\n")[0])
        rows: list[list[str]] = [[]]
        for line in filter(None, map(str.strip, table[0].split("\n"))):
            cells = [cell.strip() for cell in _BOX_DRAWING.split(line)[1:-1]]
            if not any(cells) and _BOX_RULE.search(line):
                rows.append([])
            elif len(cells) == len(rows[-1]):
                rows[-1] = [f"{a} {b}".strip() for a, b in zip(rows[-1], cells, strict=True)]
            else:
                rows.append(cells)
        return "\n".join(" | ".join(filter(None, row)) for row in rows if any(row))

    return _BOX_TABLE.sub(undraw, text)


def _cut_repeated_lines(text: str, tally: Tally) -> str:
    """A paragraph that comes twice in a row, as when a page has one copy for phones."""
    lines = text.split("\n")
    long = [line for line in lines if len(line) >= _PARAGRAPH_CHARACTERS]
    if len(set(long)) == len(long):
        return text
    last = ""

    def is_repeat(line: str) -> bool:
        nonlocal last
        previous, last = last, line or last
        return line == previous and len(line) >= _PARAGRAPH_CHARACTERS

    return "\n".join(tally.keep(lines, is_repeat))


STATUTE_NOTE = Rule(
    "statute_note", "strip_markup", r"[.ㆍ·] ?\d\d?\.? ?,? ?[>〉＞\]]", _cut_statute_notes
)
MARKED_HEADING = Rule("empty_heading", "strip_markup", "^(?:##|==)", _cut_marked_headings)
BOX_TABLE = Rule("box_table", "strip_markup", rf"[{_BOX_EDGE}]|\+[-=][-=]", _cut_box_tables)
REPEATED_LINE = Rule("repeated_line", "drop_boilerplate", "\n", _cut_repeated_lines)
