"""Head-final, projective, single-root trees: the best one exactly, or one by beam search.

In such a tree over words i..j, j is the root and i is a leaf. If i's head is h, the rest is a tree
over i+1..h and a tree over h..j. So the spans that start at i follow from those that start later,
in one numpy step for a whole batch. That takes time as words³ at worst, and memory as words².
"""

import numpy as np

from gumun.parsing.decoders import Indices, Scores

_HEADS_AT_ONCE = 32


def decode_head_final(scores: Scores, lengths: Indices) -> Indices:
    """Find each span's best score; then, from the first word on, the head that gave it."""
    sentences, words, _ = scores.shape
    arcs = np.ascontiguousarray(scores.transpose(1, 2, 0))
    best, each = _best_spans(arcs), np.arange(sentences)
    heads = np.tile(np.arange(words)[:, None], sentences)
    lasts = np.zeros_like(heads)  # The end of the span that each word starts.
    lasts[0] = lengths - 1
    for word in range(words - 1):
        last, later = lasts[word], slice(None, word, -1)  # A tie goes to the farthest head.
        totals = arcs[word, later] + best[word + 1, later] + best[later][:, last, each]
        head = np.where(last > word, words - 1 - totals.argmax(0), word)
        heads[word] = head
        lasts[head, each] = np.maximum(lasts[head, each], last)
        lasts[word + 1] = np.maximum(lasts[word + 1], head)
    return np.ascontiguousarray(heads.T)


def _best_spans(arcs: Scores) -> Scores:
    """Each span's best score: [first word, last word, sentences], for long inner loops in numpy."""
    words = len(arcs)
    best = np.full_like(arcs, -np.inf)
    best[np.arange(words), np.arange(words)] = 0
    for word in range(words - 2, -1, -1):
        later = slice(word + 1, None)
        to_head = arcs[word, later] + best[word + 1, later]
        row, rest = best[word, later], best[later, later]
        (to_head[:_HEADS_AT_ONCE, None] + rest[:_HEADS_AT_ONCE]).max(0, out=row)
        heads = np.arange(_HEADS_AT_ONCE, len(row))
        # A head that is not the best for the span that it ends is not for any longer span.
        while heads.size and (heads := heads[(to_head[heads] > row[heads]).any(1)]).size:
            some, heads = heads[:_HEADS_AT_ONCE], heads[_HEADS_AT_ONCE:]
            reached = row[some[0] :]
            np.maximum(reached, (to_head[some, None] + rest[some, some[0] :]).max(0), out=reached)
    return best


def decode_beam(scores: Scores, lengths: Indices, *, beam: int = 10) -> Indices:
    """The constrained left-to-right beam search of Lee et al. (2020), for a batch at once.

    Give each word in turn a head to its right, no further than the nearest head that an
    earlier word still awaits. Every partial tree so made can be finished without a crossing.
    """
    sentences, words, _ = scores.shape
    rows, positions = np.arange(sentences)[:, None], np.arange(words)
    last = lengths[:, None, None] - 1
    heads = np.tile(positions, (sentences, 1, 1))  # [sentences, beam, words]
    totals = np.zeros((sentences, 1))
    for word in range(words - 1):
        earlier = heads[:, :, :word]
        awaited = np.where(earlier > word, earlier, words).min(-1, initial=words, keepdims=True)
        allowed = (word < positions) & (positions <= np.minimum(awaited, last))
        steps = np.where(allowed, scores[:, None, word], -np.inf)
        steps[lengths <= word + 1, :, word] = 0  # a finished sentence waits for the longer ones
        candidates = (totals[:, :, None] + steps).reshape(sentences, -1)
        kept = np.argsort(-candidates, kind="stable")[:, :beam]
        totals = candidates[rows, kept]
        heads = heads[rows, kept // words]
        heads[:, :, word] = kept % words
    return heads[:, 0]
