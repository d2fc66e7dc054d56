"""Sequence packing: a row has a passage for each document in it, so it needs no padding.

A passage is `[CLS] text [SEP]`, counts its positions from 0 and attends to itself alone, so the
model reads it as it would read it in a row of its own. The first with two sentences is a pair.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.pretrain.data.packed import DOCUMENT, SENTENCE
from gumun.pretrain.tokenization import SpecialIds

# A window is this many rows long: half to find a sentence's start in, and half for two long ones.
WINDOW_ROWS = 4
_CLS, _SEP = -1, -2
# The target that takes no loss.
UNLABELLED = -100

Pair = tuple[Sequence[int], Sequence[int]]


class Rows(NamedTuple):
    """Each is [rows, length] but `swapped`: [rows], UNLABELLED where a row has no pair."""

    tokens: NDArray[np.int64]
    boundaries: NDArray[np.uint8]
    segments: NDArray[np.int64]
    position_ids: NDArray[np.int64]
    swapped: NDArray[np.int64]


def pack_rows(
    tokens: NDArray[np.int64],
    boundaries: NDArray[np.uint8],
    cuts: NDArray[np.float64],
    swaps: NDArray[np.bool_],
    special: SpecialIds,
    *,
    pairs: bool = True,
) -> Rows:
    """A full row from each window. Without `pairs`, it has no second segment.

    tokens, boundaries: [rows, WINDOW_ROWS * length]. cuts: [rows], in [0, 1). swaps: [rows].
    """
    rows, length = len(tokens), tokens.shape[1] // WINDOW_ROWS
    sources, segments = np.zeros((2, rows, length), np.int64)
    for row, (cut, swap) in enumerate(zip(cuts.tolist(), swaps.tolist(), strict=True)):
        sources[row], second = _fill(boundaries[row], length, cut, swap, pairs)
        segments[row, second] = 1
    is_text, columns = sources >= 0, np.arange(length)
    special_tokens = np.where(sources == _CLS, special.cls, special.sep)
    return Rows(
        np.where(is_text, np.take_along_axis(tokens, sources, axis=1), special_tokens),
        np.where(is_text, np.take_along_axis(boundaries, sources, axis=1), np.uint8(DOCUMENT)),
        segments,
        columns - np.maximum.accumulate(columns * (sources == _CLS), axis=1),
        np.where(segments.any(axis=1), swaps, UNLABELLED),
    )


def _fill(
    boundaries: NDArray[np.uint8], length: int, cut: float, swap: bool, pairs: bool
) -> tuple[Sequence[int], slice]:
    """Where in the window each token of the row comes from, and the row's second segment."""
    edges = np.flatnonzero(boundaries >= SENTENCE).tolist()
    closes = [*np.flatnonzero(boundaries == DOCUMENT).tolist(), len(boundaries)]
    # Start at the next sentence. The nearest would tend to be long, which would leak the order.
    start = int((boundaries[: len(boundaries) // 2] == SENTENCE).argmax())
    row: list[int] = []
    second = slice(0)
    while (room := length - len(row) - 2) > 0:
        end = closes[bisect_left(closes, start)]
        own = edges[bisect_left(edges, start) : bisect_right(edges, end)]
        wanted = pairs and not second.stop and own[:1] == [start]
        if wanted and (pair := cut_pair(own, end, room - 1, cut, swap, crop=2 * room >= length)):
            row += [_CLS, *pair[0], _SEP]
            second = slice(len(row), len(row) + len(pair[1]) + 1)
            row += [*pair[1], _SEP]
        else:
            row += [_CLS, *range(start, min(end, start + room)), _SEP]
        start = end + 1
    # One or two places hold no text, and make a passage of their own so that none reads them.
    return [*row, _CLS, _SEP][:length], second


def cut_pair(
    edges: Sequence[int], end: int, room: int, cut: float, swap: bool, *, crop: bool
) -> Pair | None:
    """Two segments for sentence-order prediction: only their words tell which came first.

    Returns the indices of their tokens, `room` in all unless the document ends before.
    The whole sentences that fit are cut between two, at the share `cut` of the way. Only they
    change sides, since a broken sentence would give the answer away; it fills the room after them.
    If not even two fit, and `crop` allows it, those two lose their outer ends after the swap.

    edges: where the document's sentences start, then where the last whole one ends. end: where
    the document does.
    """
    if len(edges) < 3:
        return None
    whole = bisect_right(edges, edges[0] + room) - 1
    if whole < 2 and not crop:
        return None
    last = max(whole, 2)
    middle = edges[1 + int(cut * (last - 1))]
    first, second = range(edges[0], middle), range(middle, edges[last])
    if swap:
        first, second = second, first
    if whole >= 2:
        return first, [*second, *range(edges[last], min(end, edges[0] + room))]
    kept = min(len(first), max(room // 2, room - len(second)))
    return first[-kept:], second[: room - kept]
