"""A batch of texts as arrays, and the hashed features of its words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Of uint32: characters, or hashes that wrap around.
Codes = NDArray[np.integer[Any]]
Rows = NDArray[np.intp]

ORDER_BITS, INFLECTION_BITS = 20, 18
_WINDOWS, _WINDOW_CHARACTERS = 4, 200
_PADDING = "\n\n\n"
_ODD = np.uint32(0x9E3779B1)


def excerpt(text: str) -> str:
    """Evenly spaced windows of a long text, so that a page's header does not speak for it."""
    if len(text) <= _WINDOWS * _WINDOW_CHARACTERS:
        return text
    step = (len(text) - _WINDOW_CHARACTERS) // (_WINDOWS - 1)
    windows = (text[n * step : n * step + _WINDOW_CHARACTERS] for n in range(_WINDOWS))
    return "\n".join(w[w.find(" ") + 1 : w.rfind(" ")] if w.count(" ") > 9 else w for w in windows)


class Spans(NamedTuple):
    """Stretches of `codes`, in order. Those of text `n` are `bounds[n]` up to `bounds[n + 1]`."""

    codes: Codes
    starts: Rows
    ends: Rows
    bounds: Rows

    @property
    def counts(self) -> Rows:
        return np.diff(self.bounds)

    def total(self, values: NDArray[np.generic]) -> NDArray[np.int64]:
        """Whole numbers, one a span, added up for each text. No text's sum depends on another."""
        sums = np.zeros(len(values) + 1, np.int64)
        np.cumsum(values, out=sums[1:])
        return np.diff(sums[self.bounds])


def split(texts: Sequence[str]) -> tuple[Spans, Spans]:
    """The eojeols of flattened texts, and their runs of Hangul syllables."""
    joined = _PADDING.join(["", *texts, ""])
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    offsets = np.cumsum([0, *(len(text) + len(_PADDING) for text in texts)])

    def spans(inside: NDArray[np.bool_]) -> Spans:
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        starts, ends = edges[0::2].copy(), edges[1::2].copy()
        return Spans(codes, starts, ends, np.searchsorted(starts, offsets))

    return spans(codes > ord(" ")), spans(codes - np.uint32(ord("가")) <= ord("힣") - ord("가"))


def mix(left: Codes, right: Codes | int) -> Codes:
    """A hash of two values, whose high bits are the good ones."""
    mixed = (left ^ (left >> 15)) * np.uint32(0x85EBCA6B) + np.uint32(right)
    return mixed * _ODD


class Eojeols(NamedTuple):
    """What is known of each eojeol, as hashes: its edges, and nearly the whole of it."""

    first: Codes
    head: Codes
    last: Codes
    tail: Codes
    whole: Codes

    @classmethod
    def of(cls, spans: Spans) -> "Eojeols":
        codes, starts, ends, _ = spans
        # A line break reads as a space, and one digit as another.
        first, second, before, last = (
            _plain(codes[at]) for at in (starts, starts + 1, ends - 2, ends - 1)
        )
        head, tail = mix(first, second), mix(last, before)
        size = np.minimum(ends - starts, 6).astype(np.uint32)
        return cls(first * _ODD, head, last * _ODD, tail, mix(head + size, tail))


def _plain(codes: Codes) -> Codes:
    codes = np.maximum(codes, np.uint32(ord(" ")))
    codes[codes - np.uint32(ord("0")) < 10] = ord("0")
    return codes


def pair_features(left: Eojeols, right: Eojeols) -> list[Codes]:
    """For each pair of eojeols, its places in the table of word order."""
    pairs = [
        (left.last, right.first), (left.last, right.head), (left.last, right.last),
        (left.last, right.tail), (left.tail, right.head), (left.tail, right.last),
        (left.tail, right.tail), (left.whole, right.first), (left.whole, right.whole),
    ]  # fmt: skip
    return [
        (a * np.uint32(0x2545F491 + 2 * n) + (b >> 3)) * _ODD >> (32 - ORDER_BITS)
        for n, (a, b) in enumerate(pairs)
    ]


def inflection_features(runs: Spans) -> list[Codes]:
    """For each run of Hangul, its places in the table of inflection: its last 1 to 4 characters."""
    features: list[Codes] = []
    suffix: Codes = np.zeros(len(runs.ends), np.uint32)
    for back in range(1, 5):
        # Of what lies before a run, only the first character tells anything: 3 in 3은.
        suffix = mix(suffix, _plain(runs.codes[np.maximum(runs.ends - back, runs.starts - 1)]))
        features.append(suffix >> (32 - INFLECTION_BITS))
    return features
