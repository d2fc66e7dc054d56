"""The junk scores of a batch of texts. Arrays measure them all, and only suspects are read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.cleaning.junk import model, shapes, spam
from gumun.corpus.cleaning.junk.words import Spans, excerpt, split
from gumun.corpus.prefilter import scanner
from gumun.corpus.settings import Cleaning

# By name, a value for each text.
Scores = dict[str, NDArray[Any]]
_SIGN, _SUBJECT, _OFFER = range(3)


def score_junk(texts: Sequence[str], settings: Cleaning) -> tuple[Scores, list[tuple[int, str]]]:
    """The scores of flattened texts, and the row and kind of each that is junk by `settings`.

    A text may come again, under a less telling kind.
    """
    excerpts = list(map(excerpt, texts))
    spans, runs = split(excerpts)
    flags = model.is_inflected(runs)
    table = model.measure(spans, runs, flags)
    eojeols, order, words, inflected, _, alike = table.T

    def flags_of(row: int) -> list[bool]:
        return flags[runs.bounds[row] : runs.bounds[row + 1]].tolist()

    junk, spam_score, keyword_share = [], np.zeros(len(texts)), np.zeros(len(texts))
    for row, trade, score in _score_offers(excerpts, runs):
        spam_score[row] = max(score, 0)
        if score > settings.max_spam_score:
            junk.append((row, trade))
    # A word that is rarer than one in 20 is no text's keyword.
    for row in _rows((alike >= 4) & (alike >= words / 20)):
        keyword_share[row] = shapes.keyword_share(excerpts[row], flags_of(row))
    junk += [(row, "keyword_stuffing") for row in _rows(keyword_share > settings.max_keyword_share)]
    for row in _rows((words >= 4) & (inflected < 2.5 * settings.min_inflected_share * words)):
        is_list = shapes.is_list(excerpts[row], flags_of(row), settings.min_inflected_share)
        if is_list and not shapes.has_sentences(texts[row]):
            junk.append((row, "list"))
    if settings.min_order_score is not None:
        junk += [(row, "spun") for row in _find_spun(excerpts, table, settings.min_order_score)]
    scores = {
        "spam_score": spam_score,
        "keyword_share": keyword_share,
        "inflected_share": inflected / np.maximum(words, 1),
        "order_score": order / np.maximum(eojeols, 1),
    }
    return scores, junk


def _score_offers(excerpts: Sequence[str], runs: Spans) -> Iterator[tuple[int, str, float]]:
    """Each text that has the words of a trade, with the trade for which it scores most."""
    scan, rows = scanner(*spam.gates()), set(spam.find_wedged(runs))
    for row, text in enumerate(excerpts):
        if (held := scan(text.encode())) and (_SIGN in held or {_SUBJECT, _OFFER} <= {*held}):
            rows.add(row)
    for row in sorted(rows):
        if scores := spam.score_spam(excerpts[row]):
            trade = max(scores, key=scores.__getitem__)
            yield row, trade, scores[trade]


def _find_spun(
    excerpts: Sequence[str], table: NDArray[np.float64], min_order_score: float
) -> Iterator[int]:
    eojeols, order, words, inflected, rare, _ = table.T
    long = np.minimum(eojeols, words) >= shapes.MIN_EOJEOLS
    floor = min_order_score + shapes.MOULDED * (inflected >= 0.9 * words)
    # Names and titles have no order to speak of.
    for row in _rows(long & (order < floor * eojeols) & (inflected >= 0.3 * words)):
        if shapes.is_disordered(excerpts[row], model.Measures(*table[row]), min_order_score):
            yield row
    yield from _rows(long & (rare >= 0.35 * words))
    scan = scanner(shapes.MANGLED_GATE)
    for row, text in enumerate(excerpts):
        if scan(text.encode()) and shapes.is_mangled(text):
            yield row


def _rows(chosen: NDArray[np.bool_]) -> list[int]:
    return np.flatnonzero(chosen).tolist()
