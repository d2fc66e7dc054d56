"""Quotations, titles and asides, inside which no sentence ends."""

import re

_CLOSER_OF = dict(zip("“‘([{<‹«「『《〈【〔（［＜｢", "”’)]}>›»」』》〉】〕）］＞｣", strict=True))
_CLOSER_OF |= {'"': '"', "'": "'", "``": "''", "`": "`"}
CLOSERS = re.escape("".join(_CLOSER_OF.values()))
OPENERS = re.escape("".join(_CLOSER_OF))
# Typists open with one kind of quotation mark and close with another.
_KIND = {closer: opener for opener, closer in _CLOSER_OF.items()}
_KIND |= dict.fromkeys(['"', "“", "”", "``", "''"], '"') | dict.fromkeys("'‘’`", "'")
_EITHER_WAY = {'"', "'", "`", "''"}

_MARK = re.compile(
    rf"""[{OPENERS}{CLOSERS}]
    (?<![A-Za-z]['’](?=[a-z]))  # don't
    (?<![:;][()](?!\w)) (?<![-=_.\ ]>(?<!\w\.>)) (?<![>_]<) (?<!<(?=[-=\ ]))  # faces and arrows
    (?: (?<=`)` | (?<=')' )?""",
    re.VERBOSE,
)
# Where a mark that has no direction opens: after a space, or as the apostrophe of '19년.
_OPENING = re.compile(
    rf"""(?<![^\ (\[“‘]) [`'"]++ (?![\ .,{CLOSERS}]|$|(?:이?라[고는며]|하[고는며]|[고며는를을])\b)
    | ['’]\d\d(?!\d)""",
    re.VERBOSE,
)
_INCHES = re.compile(r"""(?<=\d)["']|(?<=s)'\ """)
# A longer one is more likely a mark that was never closed.
_LONGEST_QUOTATION, _LONGEST_OTHER = 400, 200
_DEEPEST = 8


def enclosure_edges(line: str) -> list[int]:
    """The start and end of each outermost enclosure, in one ascending list."""
    edges: list[int] = []
    opened: list[tuple[str, int]] = []
    for found in _MARK.finditer(line):
        mark, at = found[0], found.start()
        kind = _KIND.get(mark, mark)
        if mark in _EITHER_WAY or mark == "’":
            closes = not _OPENING.match(line, at)
            opens = mark != "’" and not _INCHES.match(line, at)
        else:
            opens = mark in _CLOSER_OF
            closes = not opens
        if closes and (start := _close(opened, kind, at)) is not None:
            while edges and edges[-1] > start:
                edges.pop()
            edges += start, found.end()
        elif opens and not (closes and line[at + 1 : at + 2] == " " and line[at - 1] != " "):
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
