"""Sentence splitting by marks and endings, for edited prose and informal text."""

import re
import sys
from bisect import bisect_left, bisect_right
from itertools import pairwise

from gumun.base.boundaries import marks
from gumun.base.boundaries.enclosures import PLAINLY_CLOSED, enclosure_edges
from gumun.base.boundaries.endings import MIN_UNMARKED_ODDS, word_odds
from gumun.base.boundaries.gaps import QUOTES_QUESTION, QUOTES_STATEMENT, Gap
from gumun.base.boundaries.lines import Line, Span, read_lines

_PLAIN = {". ": QUOTES_STATEMENT} | dict.fromkeys(["? ", "! ", "!! "], QUOTES_QUESTION)
_SYLLABLES = re.compile("[가-힣]{2}(?<!째)")
_ENDS_OF_PROSE = ("다.", '다."', "다.”", "다.)", "]", ".>")


def split_line(line: str) -> list[str]:
    """The sentences of one normalised line whose eojeols are joined by single spaces."""
    if cuts := find_cuts(line):
        return [line[a:b].rstrip(" ") for a, b in pairwise([0, *cuts, len(line)])]
    return [line]


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence in `text` itself. No visible character is left out."""
    return [(own[0][0], own[-1][1]) for line in read_lines(text) for own in group_eojeols(line)]


def group_eojeols(line: Line, longest: int = sys.maxsize) -> list[list[Span]]:
    """The eojeols of each sentence. One is cut in two where a sentence ends inside it.

    A sentence of over `longest` characters is not searched for its end, but takes the whole rest.
    """
    normal, eojeols = line.normal, line.eojeols
    if not (cuts := find_cuts(normal, longest)):
        return [eojeols] if eojeols else []
    if inner := [cut for cut in cuts if normal[cut - 1] != " "]:
        eojeols = line.cut(inner).eojeols
    sentences, first = [], 0
    for start, end in pairwise([0, *cuts, len(normal)]):
        last = first + normal.count(" ", start, end - 1) + 1
        sentences.append(eojeols[first:last])
        first = last
    return sentences


def find_cuts(line: str, longest: int = sys.maxsize) -> list[int]:
    """The start of each sentence but the first, in a normalised line with single spaces.

    Only likely places are looked at, so time is linear. The search ends at a sentence of over
    `longest` characters, for a caller who will refuse it.
    """
    prose = line.endswith(_ENDS_OF_PROSE)
    cuts: list[int] = []
    edges, start, seen = None, 0, 0
    for place in (marks.CANDIDATES_IN_PROSE if prose else marks.CANDIDATES).finditer(line):
        stop, resume = place.span()
        if resume == len(line) or stop - start > longest:
            break
        if "가" <= line[stop] <= "힣":
            stop += 1
        between = line[stop:resume]
        if between == " " and word_odds(line[max(stop - 3, 0) : stop]) < MIN_UNMARKED_ODDS:
            continue
        # Most sentences end in a word, a stop and a space, so they skip the model.
        plain = between in _PLAIN and _SYLLABLES.match(line, stop - 2)
        if edges is None and not (plain and PLAINLY_CLOSED.fullmatch(line, seen, stop)):
            edges = enclosure_edges(line)
        seen = resume
        if plain:
            enclosed = bisect_right(edges or (), stop) % 2
            ends = not enclosed and not _PLAIN[between].match(line, resume)
        elif edges:
            gap = _outside_enclosures(Gap(line, start, stop, resume, prose), edges)
            ends, resume = gap.stop <= gap.resume and gap.ends_sentence(), gap.resume
        else:
            ends = Gap(line, start, stop, resume, prose).ends_sentence()
        if ends:
            cuts.append(start := resume)
    return cuts


def _outside_enclosures(gap: Gap, edges: list[int]) -> Gap:
    """The gap, with the enclosure that it closes. Inside an enclosure, its `resume` is -1."""
    index = bisect_right(edges, gap.resume)
    if index % 2:
        # In 끝났다."관객은, the mark that looked like a closing one opens the next sentence.
        index -= 1
        gap = gap._replace(resume=edges[index] if edges[index] > gap.stop else -1)
    index = bisect_left(edges, gap.stop, hi=index)
    if not index % 2 or edges[index] <= gap.stop:
        return gap
    if gap.line.startswith(".", edges[index], gap.resume):
        return gap._replace(stop=edges[index])
    return gap._replace(opened=edges[index - 1])
