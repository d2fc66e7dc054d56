"""The best head-final, projective, single-root tree, exactly, for a batch at once."""

import numpy as np

from parsing.decoders import Indices, Scores


def decode_head_final(scores: Scores, lengths: Indices) -> Indices:
    """A subtree over words i..j has j as its head. It is a subtree i..k, the arc from k to j, and
    a subtree k+1..j, for just one k: the leftmost dependent of j.

    Time grows as words³ / 6 and memory as words², in one numpy step for each width of span.
    """
    sentences, words, _ = scores.shape
    # A span's width is its last word less its first.
    by_start = np.zeros((sentences, words, words), scores.dtype)  # [first word, width]
    with_arc = np.zeros_like(by_start)  # [last word, width], plus the arc from the word before
    splits = np.zeros(by_start.shape, np.int32)  # [first word, width]: the best k - i
    for width in range(1, words):
        narrower = by_start[:, 1 : words - width + 1, width - 1]
        with_arc[:, width:, width - 1] = narrower + np.diagonal(scores, width, 1, 2)
        candidates = by_start[:, :-width, :width] + with_arc[:, width:, width - 1 :: -1]
        splits[:, :-width, width] = candidates.argmax(-1)
        by_start[:, :-width, width] = candidates.max(-1)

    heads = np.tile(np.arange(words), (sentences, 1))
    spans = np.stack([np.arange(sentences), np.zeros_like(lengths), lengths - 1])
    while (spans := spans[:, spans[1] < spans[2]]).size:
        sentence, first, last = spans
        dependent = first + splits[sentence, first, last - first]
        heads[sentence, dependent] = last
        spans = np.hstack([[sentence, first, dependent], [sentence, dependent + 1, last]])
    return heads
