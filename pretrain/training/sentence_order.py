"""Two segments of one document, cut so that nothing but their words tells which came first."""

from bisect import bisect_right
from collections.abc import Sequence

UNLABELLED = -100

Pair = tuple[Sequence[int], Sequence[int]]


def cut_pair(
    edges: Sequence[int], end: int, room: int, cut: float, swap: bool, *, crop: bool
) -> Pair | None:
    """The places of two segments' tokens, `room` in all unless the document ends before.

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
