"""MinHash over character 5-grams, which need no word splitter and do not mind Korean spacing.

A signature keeps one byte of each of 128 minima (Li and König's b-bit MinHash). Eight bytes make
a band, so a band is one uint64 and is its own LSH key.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

BANDS = 16
HASHES = 8 * BANDS
Signatures = NDArray[np.uint64]

_GRAM = 5
# As many 5-grams as stay in the processor's cache through all the hash functions.
_BLOCK = 1 << 16
_MULTIPLIERS = np.array([xxh32_intdigest(bytes([i])) | 1 for i in range(HASHES)], np.uint32)


def minhash(texts: Sequence[str]) -> Signatures:
    """The signatures of cleaned texts: [texts, BANDS]."""
    minima = np.full((HASHES, len(texts)), 0xFFFFFFFF, np.uint32)
    grams, starts = _hash_grams(texts)
    for low in range(0, len(grams), _BLOCK):
        block = grams[low : low + _BLOCK]
        first = int(np.searchsorted(starts, low, "right")) - 1
        last = int(np.searchsorted(starts, low + len(block)))
        offsets = np.maximum(starts[first:last] - low, 0)
        found, permuted = np.empty((HASHES, last - first), np.uint32), np.empty_like(block)
        for multiplier, row in zip(_MULTIPLIERS, found, strict=True):
            np.minimum.reduceat(np.multiply(block, multiplier, permuted), offsets, out=row)
        np.minimum(minima[:, first:last], found, out=minima[:, first:last])
    # Only a product's top byte depends on the whole 5-gram, and a minimum's own is mostly 0.
    kept = (minima * np.uint32(0x85EBCA6B) >> 24).astype(np.uint8)
    return np.ascontiguousarray(kept.T).view("<u8")


def similarity(these: Signatures, those: Signatures) -> NDArray[np.float64]:
    """Estimated Jaccard similarity, row by row. Takes [..., BANDS] twice, and returns [...]."""
    return np.asarray((these ^ those).view(np.uint8) == 0).mean(-1)


def _hash_grams(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """An odd hash of every 5-gram, text after text, and the index of each text's first."""
    packed = [text.replace(" ", "").replace("\n", "").ljust(_GRAM) for text in texts]
    lengths = np.array([len(text) for text in packed], np.int64)
    codes = np.frombuffer("".join([*packed, " " * (_GRAM - 1)]).encode("utf-32-le"), np.uint32)
    hashes = np.zeros(lengths.sum(), np.uint32)
    for shift in range(_GRAM):
        hashes += codes[shift : shift + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
        hashes ^= hashes >> 15
    # The last four of each text run on into the next.
    inside = np.ones(len(hashes), bool)
    inside[np.cumsum(lengths)[:, None] - np.arange(1, _GRAM)] = False
    counts = lengths - (_GRAM - 1)
    return hashes[inside] | np.uint32(1), np.cumsum(counts) - counts
