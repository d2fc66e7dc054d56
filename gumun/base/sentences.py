"""Sentence splitting by marks and endings, for edited prose and informal text, in linear time."""

import re
from itertools import pairwise

from gumun.base.boundaries.cuts import find_cuts
from gumun.base.boundaries.places import Span, cut_eojeols
from gumun.base.text import eojeol_spans, normalize

_LINE = re.compile(r"[^\n\r\u2029]+")


def split_line(line: str) -> list[str]:
    """The sentences of one normalised line whose eojeols are joined by single spaces."""
    if cuts := find_cuts(line):
        return [line[a:b].rstrip(" ") for a, b in pairwise([0, *cuts, len(line)])]
    return [line]


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence in `text` itself. No visible character is left out."""
    return [(eojeols[0][0], eojeols[-1][1]) for eojeols in sentence_eojeols(text)]


def sentence_eojeols(text: str) -> list[list[Span]]:
    """The start and end of each eojeol of each sentence, in `text` itself."""
    return [sentence for line in line_eojeols(text) for sentence in split_eojeols(text, line)]


def line_eojeols(text: str) -> list[list[Span]]:
    """The start and end of each eojeol of each line that has any."""
    return [own for line in _LINE.finditer(text) if (own := eojeol_spans(text, *line.span()))]


def split_eojeols(text: str, eojeols: list[Span]) -> list[list[Span]]:
    """Group one line's eojeols into sentences, cutting an eojeol where one ends inside it."""
    line = normalize(" ".join([text[a:b] for a, b in eojeols]))
    cuts = find_cuts(line)
    if not cuts:
        return [eojeols]
    if inner := [cut for cut in cuts if line[cut - 1] != " "]:
        eojeols = cut_eojeols(text, eojeols, line, inner)
    sentences, first = [], 0
    for start, end in pairwise([0, *cuts, len(line)]):
        last = first + line.count(" ", start, end - 1) + 1
        sentences.append(eojeols[first:last])
        first = last
    return sentences
