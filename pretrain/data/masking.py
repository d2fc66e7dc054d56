"""Choosing what to mask, for a whole batch at once, with a fixed number of predictions a row."""

import numpy as np
from numpy.typing import NDArray

from gumun.pretrain.data.packed import DOCUMENT, EOJEOL
from gumun.pretrain.presets import Masking
from gumun.pretrain.tokenization import SpecialIds

Choice = tuple[NDArray[np.int64], NDArray[np.bool_]]

# ALBERT's spans are 1, 2 or 3 eojeols long with probability 6/11, 3/11 and 2/11.
SPAN_LENGTH_CDF = (6 / 11, 9 / 11)


def reserved_ids(special: SpecialIds) -> list[int]:
    """The ids that no text has, and that therefore never replace a piece."""
    return [special.pad, special.cls, special.sep, special.mask]


def count_predictions(masking: Masking, share: float, length: int) -> int:
    """Whole eojeols leave about one prediction unused, so spans get one more."""
    count = max(1, round(share * length))
    return count + 1 if masking == "spans" else count


def choose_tokens(boundaries: NDArray[np.uint8], draws: NDArray[np.float64], count: int) -> Choice:
    """Single tokens, uniformly.

    boundaries, draws: [rows, length]. Returns positions and which are used: [rows, count].
    """
    special = boundaries == DOCUMENT
    positions = np.argsort(draws + special, axis=1, kind="stable")[:, :count]
    return positions, ~np.take_along_axis(special, positions, axis=1)


def choose_spans(boundaries: NDArray[np.uint8], draws: NDArray[np.float64], count: int) -> Choice:
    """Spans of whole eojeols.

    A row is divided into spans of random lengths, which are masked in random order. The last
    span keeps the eojeols that fit whole.

    boundaries: [rows, length]. draws: [rows, 2 * length]. Returns as `choose_tokens` does.
    """
    rows, length = boundaries.shape
    length_draws, priorities = np.split(draws, 2, axis=1)
    special = boundaries == DOCUMENT
    starts = boundaries >= EOJEOL
    starts[:, 1:] |= special[:, :-1]
    eojeols: NDArray[np.int64] = np.cumsum(starts, axis=1) - starts[:, :1]

    span_ends = np.cumsum(1 + np.searchsorted(SPAN_LENGTH_CDF, length_draws), axis=1)
    opens_span = np.zeros((rows, 3 * length + 1), np.bool_)
    np.put_along_axis(opens_span, span_ends, True, axis=1)
    spans = np.take_along_axis(np.cumsum(opens_span[:, :length], axis=1), eojeols, axis=1)

    priority = np.take_along_axis(priorities, spans, axis=1) + special
    order = np.argsort(priority, axis=1, kind="stable")[:, : count + 1]
    chosen = np.take_along_axis(eojeols, order, axis=1)
    positions, whole = order[:, :count], chosen[:, :count] != chosen[:, count:]
    return positions, whole & ~np.take_along_axis(special, positions, axis=1)
