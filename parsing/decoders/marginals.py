"""The probability of each arc: the share, by weight, of all well-formed trees that hold it.

Both functions return [sentences, words, heads], laid out as the scores are.
"""

import numpy as np

from parsing.decoders import Indices, Scores


def head_final_marginals(scores: Scores, lengths: Indices) -> Scores:
    """The recursion of `decode_head_final` with sums for maxima, then its derivative."""
    sentences, words, _ = scores.shape
    by_start, with_arc = np.zeros((2, sentences, words, words), scores.dtype)

    def candidates(width: int) -> Scores:
        return by_start[:, :-width, :width] + with_arc[:, width:, width - 1 :: -1]

    for width in range(1, words):
        narrower = by_start[:, 1 : words - width + 1, width - 1]
        with_arc[:, width:, width - 1] = narrower + np.diagonal(scores, width, 1, 2)
        options = candidates(width)
        top = options.max(-1)
        by_start[:, :-width, width] = top + np.log(np.exp(options - top[..., None]).sum(-1))

    marginals, span_shares, arc_shares = np.zeros((3, sentences, words, words), scores.dtype)
    marginals[np.arange(sentences), lengths - 1, lengths - 1] = 1
    span_shares[np.arange(sentences), 0, lengths - 1] = 1
    for width in range(words - 1, 0, -1):
        shares = np.exp(candidates(width) - by_start[:, :-width, width, None])
        shares *= span_shares[:, :-width, width, None]
        span_shares[:, :-width, :width] += shares
        arc_shares[:, width:, width - 1 :: -1] += shares
        arcs = arc_shares[:, width:, width - 1]
        span_shares[:, 1 : words - width + 1, width - 1] += arcs
        marginals[:, np.arange(words - width), np.arange(width, words)] = arcs
    return marginals.clip(0, 1)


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
        root_shares = roots * gradient[:, 0]
        gradient[:, 0] = 0
        shares = weights * (np.diagonal(gradient)[:, None] - gradient)
        marginals[sentence, :words, :words] = shares + np.diag(root_shares)
    return marginals.clip(0, 1)
