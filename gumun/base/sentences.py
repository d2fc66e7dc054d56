"""Sentence splitting by marks and endings, for edited prose and informal text, in linear time."""

import sys
from itertools import pairwise

from gumun.base.boundaries.cuts import find_cuts
from gumun.base.boundaries.lines import Line, Span, read_lines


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
