"""Quotations, titles and asides, inside which no sentence ends."""

import re

_OPENING_BRACKETS = "([{<‹«≪⟨⟪「『《〈【〔〖（［｛＜｢"
_CLOSING_BRACKETS = ")]}>›»≫⟩⟫」』》〉】〕〗）］｝＞｣"
_OPENER_OF = dict(zip(_CLOSING_BRACKETS, _OPENING_BRACKETS, strict=True)) | {"）": "(", "（": "("}
# Typists open with one shape of quotation mark and close with another, or with the same.
_QUOTES = dict.fromkeys([*'"“”„＂〝〞', "``", "''"], '"') | dict.fromkeys("'‘’`＇", "'")
OPENERS = re.escape(_OPENING_BRACKETS + "\"'`“‘„＂＇〝")
CLOSERS = re.escape(_CLOSING_BRACKETS + "\"'`”’＂＇〞")

_MARK = re.compile(
    rf"""[{OPENERS}{CLOSERS}]
    (?<![A-Za-z]['’](?=[a-z]))  # don't
    (?<![:;][()](?!\w)) (?<![-=_.\ ]>(?<!\w\.>)) (?<![>_]<) (?<!<(?=[-=\ ]))  # faces and arrows
    (?: (?<=`)` | (?<=')' )?""",
    re.VERBOSE,
)
# Where a quotation mark opens: after a space, or as the apostrophe of '19년.
_OPENING = re.compile(
    rf"""(?<![^\ (\[“‘]) [`'"“‘„＂＇〝]++
    (?![\ .,{CLOSERS}]|$|(?:이?라[고는며]|하[고는며]|[고며는를을])\b)
    | ['‘’`]\d\d(?!\d)""",
    re.VERBOSE,
)
# Inches, or the end of a quotation that began in another line.
_STRAY = re.compile(r"(?<=\d).|(?<=[^ ]).'? |(?<=[^ ])”")
_UNMARKED = rf"[^{OPENERS}{CLOSERS}]*+"
# Text that leaves nothing open, as far as can be told without pairing the whole line's marks.
PLAINLY_CLOSED = re.compile(rf"{_UNMARKED}(?:[(《〈「『“]{_UNMARKED}[)》〉」』”]{_UNMARKED})*+")
# A longer one is more likely a mark that was never closed.
_LONGEST_QUOTATION, _LONGEST_OTHER = 400, 200
_DEEPEST = 8


def enclosure_edges(line: str) -> list[int]:
    """The start and end of each outermost enclosure, in one ascending list."""
    edges: list[int] = []
    opened: list[tuple[str, int]] = []
    for found in _MARK.finditer(line):
        mark, at = found[0], found.start()
        if kind := _QUOTES.get(mark):
            closes = not _OPENING.match(line, at)
            opens = mark != "’" and not (closes and _STRAY.match(line, at))
        else:
            kind, opens = _OPENER_OF.get(mark, mark), mark in _OPENING_BRACKETS
            closes = not opens
        if closes and (start := _close(opened, kind, at)) is not None:
            while edges and edges[-1] > start:
                edges.pop()
            edges += start, found.end()
        elif opens:
            opened.append((kind, at))
            del opened[:-_DEEPEST]
    return edges


def _close(opened: list[tuple[str, int]], kind: str, at: int) -> int | None:
    """Where the innermost open mark of `kind` is. It is closed, with any left open inside it."""
    for depth in range(len(opened) - 1, -1, -1):
        if opened[depth][0] == kind:
            start = opened[depth][1]
            if at - start > (_LONGEST_QUOTATION if kind == '"' else _LONGEST_OTHER):
                return None
            del opened[depth:]
            return start
    return None
