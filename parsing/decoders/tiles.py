"""The marginals of one long head-final sentence: the recursion of marginals.py, tile by tile.

Row by row, every word would read a whole matrix from memory. Here most of the work is in products
of matrices, which is several times faster. Every array is [words, heads].
"""

import numpy as np

from gumun.parsing.decoders import Scores

TILE = 256
# The least probability that is kept: the product of two is then never subnormal, which is slow.
TINY = 1e-150
# The least score under a word's best. So `_UNSCALED_ROWS` such arcs on end do not underflow.
WORST_ARC = -80
_UNSCALED_ROWS, _ROWS = 8, 64


def tiled_marginals(weights: Scores) -> Scores:
    """`weights` are 0 on and under the diagonal, and a row's largest is 1."""
    heads, ancestors = _suffix_probabilities(weights)
    return heads * _gains(heads, ancestors)


def _suffix_probabilities(weights: Scores) -> tuple[Scores, Scores]:
    words = len(weights)
    heads, ancestors = np.zeros((words, words)), np.eye(words)
    for stop in range(words - 1, 0, -_UNSCALED_ROWS):
        start = max(stop - _UNSCALED_ROWS, 0)
        rows = slice(start, stop)
        for left in range(start, words, TILE):
            tile, between = slice(left, left + TILE), slice(stop, left)
            among_rows = slice(start, min(stop, left))  # The first tile holds them itself.
            ancestors[rows, tile] += heads[rows, between] @ ancestors[between, tile]
            for word in reversed(range(start, stop)):
                heads[word, tile] = weights[word, tile] * ancestors[word + 1, tile]
                for some in (tile, among_rows):
                    ancestors[word, tile] += heads[word, some] @ ancestors[some, tile]
        totals = ancestors[start:, -1].copy()
        for block in (heads[rows, start:], ancestors[rows, start:]):
            block *= totals / totals[: stop - start, None]
            block[block < TINY] = 0
    return heads, ancestors


def _gains(heads: Scores, ancestors: Scores) -> Scores:
    words = len(heads)
    gains = np.zeros((words, words))
    gains[0] = 1
    for start in range(1, words, _ROWS):
        stop = min(start + _ROWS, words)
        rows = slice(start, stop)
        gains[rows, start:] = heads[:start, rows].T @ gains[:start, start:]
        spanning = heads[start - 1 : stop - 1] / np.maximum(ancestors[rows], TINY)
        for left in reversed(range(start, words, TILE)):
            tile, beyond = slice(left, left + TILE), slice(left + TILE, None)
            gains[rows, tile] += spanning[:, beyond] @ ancestors[tile, beyond].T
            for word, own in enumerate(spanning[:, tile], start):
                own *= gains[word - 1, tile]
                gains[word, tile] += ancestors[tile, tile] @ own
                gains[word, tile] += heads[start:word, word] @ gains[start:word, tile]
    return gains
