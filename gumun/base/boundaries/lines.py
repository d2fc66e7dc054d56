"""A normalised line, with a map from its positions back to the user's own string."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from gumun.base.text import eojeol_spans, normalize

Span = tuple[int, int]

_LINE = re.compile(r"[^\n\r\u2029]+")
_PLAIN_EOJEOL = re.compile("[^ ]+")


class Line(NamedTuple):
    """Where some eojeols are in `text`; and those eojeols, normalised and single-spaced."""

    text: str
    eojeols: list[Span]
    normal: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Line":
        typed = text[start:end].strip(" ")
        if "  " not in typed and "\n" not in typed and normalize(typed) == typed:
            return cls(
                text, list(map(re.Match.span, _PLAIN_EOJEOL.finditer(text, start, end))), typed
            )
        eojeols = eojeol_spans(text, start, end)
        return cls(text, eojeols, normalize(" ".join([text[a:b] for a, b in eojeols])))

    def cut(self, places: list[int]) -> "Line":
        """The line with a new eojeol starting at each of these ascending positions in `normal`."""
        forms = self.normal.split(" ")
        starts = list(accumulate((len(form) + 1 for form in forms), initial=0))
        inside = defaultdict(list)
        for place in places:
            index = bisect_right(starts, place) - 1
            inside[index].append(place - starts[index])
        eojeols = []
        for index, (start, end) in enumerate(self.eojeols):
            if index not in inside:
                eojeols.append((start, end))
                continue
            own = _as_typed(self.text[start:end], forms[index], inside[index])
            for a, b in pairwise([0, *own, end - start]):
                eojeols += eojeol_spans(self.text, start + a, start + b)
        pieces = (self.normal[a:b] for a, b in pairwise([0, *places, len(self.normal)]))
        return Line(self.text, eojeols, " ".join(pieces))


def read_lines(text: str) -> list[Line]:
    return [Line.of(text, *found.span()) for found in _LINE.finditer(text)]


def _as_typed(typed: str, form: str, places: list[int]) -> list[int]:
    """Map `places` in `form` to `typed`. Both have the same length in visible NFD characters."""
    if typed == form:
        return places
    theirs, ours = (list(accumulate(map(_width, one), initial=0)) for one in (typed, form))
    return [bisect_right(theirs, ours[place]) - 1 for place in places]


@lru_cache(maxsize=1 << 14)
def _width(character: str) -> int:
    return len(unicodedata.normalize("NFD", normalize(character)))
