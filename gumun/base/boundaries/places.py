"""From places in a normalised line, back to the user's own string."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, pairwise

from gumun.base.text import eojeol_spans, normalize

Span = tuple[int, int]


def cut_eojeols(text: str, eojeols: list[Span], line: str, cuts: list[int]) -> list[Span]:
    """Cut the eojeols of `text` at ascending places in `line`, which is them normalised."""
    forms = line.split(" ")
    starts = list(accumulate((len(form) + 1 for form in forms), initial=0))
    inside = defaultdict(list)
    for cut in cuts:
        index = bisect_right(starts, cut) - 1
        inside[index].append(cut - starts[index])
    pieces = []
    for index, (start, end) in enumerate(eojeols):
        if index not in inside:
            pieces.append((start, end))
            continue
        own = _as_typed(text[start:end], forms[index], inside[index])
        for a, b in pairwise([0, *own, end - start]):
            pieces += eojeol_spans(text, start + a, start + b)
    return pieces


def _as_typed(typed: str, form: str, places: list[int]) -> list[int]:
    """Counted in decomposed, visible characters, both spellings are of one length."""
    if typed == form:
        return places
    theirs, ours = (list(accumulate(map(_width, one), initial=0)) for one in (typed, form))
    return [bisect_right(theirs, ours[place]) - 1 for place in places]


@lru_cache(maxsize=1 << 14)
def _width(character: str) -> int:
    return len(unicodedata.normalize("NFD", normalize(character)))
