"""MinHash over character 5-grams, which need no word splitter and do not mind Korean spacing.

A signature keeps one byte of each of 128 minima (Li and König's b-bit MinHash). Eight bytes make
a band, so a band is one uint64 and is its own LSH key.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from gumun.base.digests import digest
from gumun.base.revisions import revision_digest
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard

BANDS = 16
HASHES = 8 * BANDS
Signatures = NDArray[np.uint64]
Grams = NDArray[np.uint32]
Places = NDArray[np.int64]

_GRAM = 5
# As many 5-grams as stay in the processor's cache through all the hash functions.
_BLOCK = 1 << 16
_SHORT, _SHORT_AT_ONCE = 128, 1024
_MULTIPLIERS = np.array([xxh32_intdigest(bytes([i])) | 1 for i in range(HASHES)], np.uint32)
# A rank is how much shorter than _LONGEST a document is, and then a lot of LOT_BITS.
RECORD = np.dtype([("exact", "<u8"), ("rank", "<u8"), ("minhash", "<u8", BANDS)])
Records = NDArray[np.void]

LOT_BITS, _ID_BITS = 40, 24
LOT = np.uint64((1 << LOT_BITS) - 1)
_LONGEST = (1 << 24) - 1
_FORMAT = 2


def minhash(texts: Sequence[str]) -> Signatures:
    """The signatures of cleaned texts: [texts, BANDS]."""
    return sign([text.encode() for text in texts])[0]


def sign(texts: Sequence[bytes]) -> tuple[Signatures, NDArray[np.int64]]:
    """The signatures of texts in UTF-8, and their lengths in characters without spacing."""
    codes, lengths = _pack(texts)
    # A text of under five characters is padded to one 5-gram.
    missing = np.maximum(_GRAM - lengths, 0)
    grams = _hash_grams(np.insert(codes, np.repeat(np.cumsum(lengths), missing), ord(" ")))
    starts = np.cumsum(lengths + missing) - (lengths + missing)
    counts = lengths + missing - (_GRAM - 1)
    minima = np.empty((HASHES, len(texts)), np.uint32)
    short = counts <= _SHORT
    minima[:, short] = _minima_of_short(grams, starts[short], counts[short])
    minima[:, ~short] = _minima_of_long(grams, starts[~short], counts[~short])
    # Only a product's top byte depends on the whole 5-gram, and a minimum's own is mostly 0.
    kept = (minima * np.uint32(0x85EBCA6B) >> 24).astype(np.uint8)
    return np.ascontiguousarray(kept.T).view("<u8"), lengths


def similarity(these: Signatures, those: Signatures) -> NDArray[np.float64]:
    """Estimated Jaccard similarity, row by row. Takes [..., BANDS] twice, and returns [...]."""
    return np.asarray((these ^ those).view(np.uint8) == 0).mean(-1)


def _pack(texts: Sequence[bytes]) -> tuple[Grams, NDArray[np.int64]]:
    """The characters of all texts without spacing, and each text's count of them."""
    joined = b"\0".join([*(text.translate(None, b" \t\n\0") for text in texts), b""])
    codes = np.frombuffer(joined.decode().encode("utf-32-le"), np.uint32)
    is_end = codes == 0
    return codes[~is_end], np.diff(np.flatnonzero(is_end), prepend=-1) - 1


def _hash_grams(codes: Grams) -> Grams:
    """An odd hash of the 5-gram at each place. The last four of a text run on into the next."""
    hashes = np.zeros(max(0, len(codes) - (_GRAM - 1)), np.uint32)
    for shift in range(_GRAM):
        hashes += codes[shift : shift + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
        hashes ^= hashes >> 15
    return hashes | np.uint32(1)


def _minima_of_long(grams: Grams, starts: Places, counts: Places) -> Grams:
    """[HASHES, texts], by a reduction for each text and hash function."""
    pieces = (grams[start:stop] for start, stop in zip(starts, starts + counts, strict=True))
    grams, starts = np.concatenate([grams[:0], *pieces]), np.cumsum(counts) - counts
    minima = np.full((HASHES, len(starts)), 0xFFFFFFFF, np.uint32)
    for low in range(0, len(grams), _BLOCK):
        block = grams[low : low + _BLOCK]
        first = int(np.searchsorted(starts, low, "right")) - 1
        last = int(np.searchsorted(starts, low + len(block)))
        offsets = np.maximum(starts[first:last] - low, 0)
        found, permuted = np.empty((HASHES, last - first), np.uint32), np.empty_like(block)
        for multiplier, row in zip(_MULTIPLIERS, found, strict=True):
            np.minimum.reduceat(np.multiply(block, multiplier, permuted), offsets, out=row)
        np.minimum(minima[:, first:last], found, out=minima[:, first:last])
    return minima


def _minima_of_short(grams: Grams, starts: Places, counts: Places) -> Grams:
    """The same for many texts of like length at once, as a reduction is slow to start."""
    minima, order = np.empty((HASHES, len(starts)), np.uint32), np.argsort(counts)
    for low in range(0, len(order), _SHORT_AT_ONCE):
        some = order[low : low + _SHORT_AT_ONCE]
        # [places, texts]. A text that ends early repeats its last 5-gram.
        columns = grams[
            starts[some] + np.minimum(np.arange(counts[some[-1]])[:, None], counts[some] - 1)
        ]
        found, permuted = np.empty((HASHES, len(some)), np.uint32), np.empty_like(columns)
        for multiplier, row in zip(_MULTIPLIERS, found, strict=True):
            np.minimum.reduce(np.multiply(columns, multiplier, permuted), out=row)
        minima[:, some] = found
    return minima


def sign_shard(shard: Shard, cache: Cache) -> Path:
    """The file that holds a record for each of the shard's documents."""
    key = digest(shard.digest, _FORMAT, revision_digest("dedup"))
    if entry := cache.get(key):
        return entry.path
    ids, texts = read_encoded(shard)
    records = np.empty(len(ids), RECORD)
    records["exact"] = exact = list(map(xxh3_64_intdigest, texts))
    records["minhash"], lengths = sign(texts)
    # By nothing that depends on spacing, on order or on workers.
    # Its text decides before its id, so that renaming a file changes no survivor's text.
    by_id = np.array(list(map(xxh3_64_intdigest, ids, exact)), np.uint64)
    lots = records["exact"] >> (64 - LOT_BITS + _ID_BITS) << _ID_BITS | by_id >> (64 - _ID_BITS)
    records["rank"] = np.maximum(_LONGEST - lengths, 0).astype(np.uint64) << LOT_BITS | lots
    return cache.put(key, records.tobytes(), shard=shard.digest).path


@lru_cache(maxsize=1)
def read_encoded(shard: Shard) -> list[list[bytes]]:
    """Its ids and texts. Remembered, as its lines are hashed straight after it is signed."""
    return shard.encoded("id", "text")


def read_records(path: Path) -> Records:
    with path.open("rb") as file:
        return np.asarray(np.memmap(file, RECORD, mode="r"))
