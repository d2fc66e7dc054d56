"""Arc marginals: the probability of each arc, summed over all well-formed trees.

Both public functions return [sentences, words, heads], laid out as the scores are.
"""

import numpy as np

from gumun.parsing.decoders import Indices, Scores

TILE = 256
# The floor of a probability: a product of two is then never subnormal, which would be slow.
TINY = 1e-150
# The floor of a score, relative to the word's best, so `_UNSCALED_ROWS` arcs cannot underflow.
WORST_ARC = -80
_UNSCALED_ROWS, _ROWS = 8, 64


def head_final_marginals(scores: Scores, lengths: Indices) -> Scores:
    """Inside-outside, over the recursion of `decode_head_final`."""
    sentences, words, _ = scores.shape
    weights, marginals = _weights(scores, lengths), np.zeros_like(scores)
    if words <= TILE:
        marginals[:] = _batched_marginals(weights).transpose(2, 0, 1)
    else:
        for sentence, own in enumerate(map(slice, lengths)):
            marginals[sentence, own, own] = _tiled_marginals(weights[own, own, sentence])
    marginals[np.arange(words) >= lengths[:, None] - 1] = 0
    marginals[np.arange(sentences), lengths - 1, lengths - 1] = 1
    return marginals.clip(0, 1, out=marginals)


def _weights(scores: Scores, lengths: Indices) -> Scores:
    """Returns [words, heads, sentences]. Padding is chained to the root, which changes nothing."""
    words, heads = np.arange(scores.shape[1])[:, None, None], np.arange(scores.shape[1])[:, None]
    allowed = (words < heads) & (heads <= np.maximum(words + 1, lengths - 1))
    arcs = np.ascontiguousarray(scores.transpose(1, 2, 0))
    arcs = np.where(allowed, arcs, np.finfo(arcs.dtype).min / 2)
    arcs -= arcs.max(1, keepdims=True)
    return np.exp(np.maximum(arcs, WORST_ARC, out=arcs), out=arcs) * allowed


def _batched_marginals(weights: Scores) -> Scores:
    """Scaled to be probabilities, the weights of arcs and spans need no logarithms.

    Were i the first word, `heads[i, j]` is the probability that j is its head, and
    `ancestors[i, j]` that j is above it. `gains[i, j]` is how many times likelier the words
    before i make that head. All are [words, heads, sentences].
    """
    words = len(weights)
    heads, ancestors, gains = np.zeros((3, *weights.shape))
    ancestors[np.arange(words), np.arange(words)] = 1
    for word in range(words - 2, -1, -1):
        later = slice(word + 1, None)
        own = weights[word, later] * ancestors[word + 1, later]
        own = np.maximum(own / own.sum(0), TINY, out=heads[word, later])
        np.einsum("hs,hjs->js", own, ancestors[later, later], out=ancestors[word, later])
    gains[0] = 1
    for word in range(1, words - 1):
        later = slice(word + 1, None)
        spanning = heads[word - 1, later] * gains[word - 1, later] / ancestors[word, later]
        np.einsum("js,hjs->hs", spanning, ancestors[later, later], out=gains[word, later])
        gains[word, later] += np.einsum("ds,dhs->hs", heads[:word, word], gains[:word, later])
    return np.multiply(heads, gains, out=gains)


def spanning_marginals(scores: Scores, lengths: Indices) -> Scores:
    """Over single-root trees of any shape, by the matrix-tree theorem (Koo et al. 2007)."""
    marginals = np.zeros_like(scores)
    for sentence, words in enumerate(lengths):
        arcs = scores[sentence, :words, :words].astype(np.float64)
        # The floor keeps the matrix invertible when two words are each sure of the other.
        weights = np.exp(np.maximum(arcs - arcs.max(1, keepdims=True), -20))
        roots = np.diagonal(weights).copy()
        np.fill_diagonal(weights, 0)
        laplacian = np.diag(weights.sum(1)) - weights
        laplacian[:, 0] = roots
        gradient = np.linalg.inv(laplacian).T
        root_marginals = roots * gradient[:, 0]
        gradient[:, 0] = 0
        arc_marginals = weights * (np.diagonal(gradient)[:, None] - gradient)
        marginals[sentence, :words, :words] = arc_marginals + np.diag(root_marginals)
    return marginals.clip(0, 1)


def _tiled_marginals(weights: Scores) -> Scores:
    """The recursion of `_batched_marginals` for one long sentence, tile by tile.

    Row by row, every word would read a whole matrix from memory. Here most of the work is in
    products of matrices, which is several times faster. Every array is [words, heads].
    `weights` are 0 on and under the diagonal, and a row's largest is 1.
    """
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
