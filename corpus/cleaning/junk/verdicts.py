"""Which texts of a batch are junk. Arrays measure them all, and only suspects are read."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.cleaning.junk import model, shapes, spam
from gumun.corpus.cleaning.junk.words import excerpt, split
from gumun.corpus.prefilter import scanner
from gumun.corpus.settings import Cleaning

_SIGN, _SUBJECT, _OFFER, _MANGLED = range(4)


def find_junk(texts: Sequence[str], settings: Cleaning) -> Iterator[tuple[int, str]]:
    """The row of each junk text, and its kind. A text may come again, under a less telling kind."""
    excerpts = list(map(excerpt, texts))
    spans, runs = split(excerpts)
    scan = scanner(*spam.gates(), shapes.MANGLED_GATE)
    held = {row: gates for row, text in enumerate(excerpts) if (gates := scan(text.encode()))}
    offers = (
        row
        for row, gates in held.items()
        if _SIGN in gates or (_SUBJECT in gates and _OFFER in gates)
    )
    for row in {*offers, *spam.find_wedged(runs)}:
        scores = spam.score_spam(excerpts[row])
        if (
            scores
            and scores[trade := max(scores, key=scores.__getitem__)] > settings.max_spam_score
        ):
            yield row, trade
    flags = model.is_inflected(runs)
    table = model.measure(spans, runs, flags)
    eojeols, order, words, inflected, rare, alike = table.T

    def flags_of(row: int) -> list[bool]:
        return flags[runs.bounds[row] : runs.bounds[row + 1]].tolist()

    # One word in 18 covers a fifth of a text only as part of a long phrase.
    least = settings.max_keyword_share / 3.6 * words
    for row in _rows((alike >= 4) & (alike >= least)):
        if alike[row] < 2.5 * least[row] and shapes.is_plain(excerpts[row]):
            continue
        if shapes.keyword_share(excerpts[row], flags_of(row)) > settings.max_keyword_share:
            yield row, "keyword_stuffing"
    for row in _rows((words >= 4) & (inflected < 2.5 * settings.min_inflected_share * words)):
        if shapes.is_list(excerpts[row], flags_of(row), settings.min_inflected_share):
            yield row, "list"
    long = np.minimum(eojeols, words) >= shapes.MIN_EOJEOLS
    floor = settings.min_order_score + shapes.MOULDED * (inflected >= 0.9 * words)
    # Names and titles have no order to speak of.
    for row in _rows(long & (order < floor * eojeols) & (inflected >= 0.3 * words)):
        if shapes.is_disordered(
            excerpts[row], model.Measures(*table[row]), settings.min_order_score
        ):
            yield row, "spun"
    yield from ((row, "spun") for row in _rows(long & (rare >= 0.35 * words)))
    for row, gates in held.items():
        if _MANGLED in gates and shapes.is_mangled(excerpts[row]):
            yield row, "spun"


def _rows(chosen: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(chosen).tolist()
