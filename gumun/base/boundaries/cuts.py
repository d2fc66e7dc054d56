"""Where the sentences of a line begin. Only likely places are looked at, so time is linear."""

import re
from bisect import bisect_left, bisect_right

from gumun.base.boundaries import marks
from gumun.base.boundaries.enclosures import CLOSERS, enclosure_edges
from gumun.base.boundaries.endings import WORD, is_likelier

# The log odds, from the words alone, at which a sentence ends at each kind of gap: with a space
# in it, and without. The more a mark says, the less the words have to.
_NEEDED = {
    "stop": (-99.0, -3.0),
    "pause": (-1.5, -0.5),
    "emoticon": (-1.5, -1.0),
    "tilde": (-0.5, 0.5),
    "none": (1.0, 99.0),
}
_MORE_IN_PROSE, _MORE_AFTER_NOUN, _MORE_AFTER_ONE_WORD = 1.5, 1.0, 2.5
_KIND = re.compile(
    rf"""(?=.*?[?!。？！])(?P<stop>) | (?=.*?(?:\.\.|,,|[…‥⋯]))(?P<pause>)
    | (?=[{CLOSERS}\ ]*[.．])(?P<period>) | [{CLOSERS}\ ]*$(?P<none>)
    | [{marks.TILDES}\ ]*$(?P<tilde>) | (?P<emoticon>)""",
    re.VERBOSE,
)
_QUOTATION_MARKS = "\"'“”‘’`「"


def find_cuts(line: str) -> list[int]:
    """The start of each sentence but the first, in a normalised line with single spaces."""
    prose = line.endswith(("다.", '다."', "다.”", "다.)", "]", ".>"))
    cuts: list[int] = []
    edges, start = None, 0
    for place in (marks.PLACES_IN_PROSE if prose else marks.PLACES).finditer(line):
        stop, resume = place.span()
        if resume == len(line):
            break
        if edges is None:
            edges = enclosure_edges(line)
        stop += "가" <= line[stop] <= "힣"
        index = bisect_right(edges, resume)
        if index % 2:
            # In 끝났다."관객은, the mark that looked like a closing one opens the next sentence.
            index, resume = index - 1, edges[index - 1]
            if resume <= stop:
                continue
        index = bisect_left(edges, stop, hi=index)
        closed = edges[index - 1] if index % 2 and edges[index] > stop else None
        if _ends(line, start, stop, resume, closed, prose):
            cuts.append(start := resume)
    return cuts


def _ends(line: str, start: int, stop: int, resume: int, closed: int | None, prose: bool) -> bool:
    """Whether the sentence from `start` ends with the marks between `stop` and `resume`.

    `closed` is the start of the enclosure that those marks close, if any.
    """
    gap = line[stop:resume]
    if gap == ". " and line[stop - 1] == "다" and stop > start + 1 and line[stop - 2] not in " (":
        return not marks.QUOTES_A_STATEMENT.match(line, resume)
    if not gap or not marks.BEGINS.match(line, resume):
        return False
    kind = "none" if gap == " " else str(_KIND.match(gap).lastgroup)  # type: ignore[union-attr]
    quoting = marks.QUOTES_A_QUESTION if closed is not None or kind == "stop" else None
    if kind == "none" and line[stop - 1] in "다까나라자지" and marks.REPORTS.match(line, resume):
        return False
    spaced = " " in gap
    if closed is not None and marks.NOTE.match(line, closed):
        return closed == start and not marks.NOTE.match(line, resume)
    if (quoting or marks.QUOTES_A_STATEMENT).match(line, resume):
        return False
    if closed is not None and marks.PARTICLE.match(line, resume):
        return False
    if kind == "period":
        if gap[0] == "." and gap[1:2] in ("", " ") and marks.is_abbreviation(line, start, stop):
            return False
        kind = "stop"
    if closed is not None and closed > start and not _stands_alone(line, closed, resume):
        if line[closed] not in _QUOTATION_MARKS + "(" or not spaced:
            return False
        kind = "none"
    if closed == start and kind == "stop" and line[closed] in _QUOTATION_MARKS:
        return True
    if not spaced and not _may_cut_eojeol(line, stop, resume):
        return False
    if not WORD.search(line, start, stop):
        return kind == "stop" and spaced and any(map(str.isalpha, line[start:stop]))
    if kind == "stop" and spaced:
        return True
    needed = _NEEDED[kind][not spaced]
    if kind in ("none", "tilde"):
        needed += prose * _MORE_IN_PROSE + (line[stop - 1] in marks.NOUN_ENDINGS) * _MORE_AFTER_NOUN
    elif kind == "pause" and line.find(" ", start, stop) < 0:
        needed += _MORE_AFTER_ONE_WORD
    return is_likelier(line, stop, resume, needed, marked=kind not in ("none", "tilde"))


def _stands_alone(line: str, opened: int, resume: int) -> bool:
    """Whether an enclosure inside a sentence is yet no part of what follows it."""
    if line[opened] == "(":
        return line[opened - 1] in "다요" or line[opened - 2 : opened] in (
            "다 ",
            "요 ",
            "다.",
            "요.",
        )
    return line[opened] in _QUOTATION_MARKS and (
        line[resume] in _QUOTATION_MARKS or line[opened - 2 : opened] in ("다 ", ": ", "다.")
    )


def _may_cut_eojeol(line: str, stop: int, resume: int) -> bool:
    """Not 한.미, 최.고.다, 파일.txt, or a web address."""
    word = line[max(stop - 2, 0) : stop]
    return (
        len(word) == 2
        and "가" <= min(word) <= max(word) <= "힣"
        and not (line[resume - 1] == "." and "a" <= line[resume] <= "z")
        and not marks.in_address(line, stop)
    )
