"""How often each two morphemes occur together, counted on disk."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.shards import Shard
from gumun.pretrain.vectors.morphemes import read_ids

# Two morphemes as one number, the lower id in the upper half, and their weighted count.
PAIR = np.dtype([("pair", "<u8"), ("count", "<f4")])
# What a bucket holds at most before its repeats are added up: 240 MB.
BUCKET_PAIRS = 20_000_000

_MORPHEMES_AT_ONCE = 200_000


def count_pairs(
    shards: Sequence[Shard], morphemes: dict[str, int], window: int, folder: Path
) -> list[Path]:
    """Files of PAIRs, each pair in just one. Morphemes d apart in a sentence count 1/d.

    Pairs are dealt by a hash, so shuffling within a file is as good as shuffling them all.
    """
    count = 1 + window * sum(morphemes.values()) // BUCKET_PAIRS
    paths = [folder / f"{n}.pairs" for n in range(count)]
    for ids, lengths in read_ids(shards, morphemes):
        owners = np.repeat(np.arange(len(lengths)), lengths)
        for start in range(0, len(ids), _MORPHEMES_AT_ONCE):
            some = slice(start, start + _MORPHEMES_AT_ONCE + window)
            _deal(_add_up(np.concatenate([*_pairs(ids[some], owners[some], window)])), paths)
    paths = [path for path in paths if path.exists()]
    for path in paths:
        _add_up(np.fromfile(path, PAIR)).tofile(path)
    return paths


def _pairs(
    ids: NDArray[np.int32], owners: NDArray[np.int64], window: int
) -> Iterator[NDArray[np.void]]:
    """The pairs that start in the first _MORPHEMES_AT_ONCE, for each distance."""
    for distance in range(1, window + 1):
        left, right = ids[:-distance], ids[distance:]
        counted = (owners[:-distance] == owners[distance:]) & (left >= 0) & (right >= 0)
        counted[_MORPHEMES_AT_ONCE:] = False
        low, high = np.sort([left[counted], right[counted]], axis=0).astype(np.uint64)
        pairs = np.empty(len(low), PAIR)
        pairs["pair"], pairs["count"] = low << np.uint64(32) | high, 1 / distance
        yield pairs


def _add_up(pairs: NDArray[np.void]) -> NDArray[np.void]:
    distinct, places = np.unique(pairs["pair"], return_inverse=True)
    totals = np.empty(len(distinct), PAIR)
    totals["pair"], totals["count"] = distinct, np.bincount(places, pairs["count"])
    return totals


def _deal(pairs: NDArray[np.void], paths: Sequence[Path]) -> None:
    buckets = (pairs["pair"] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % len(paths)
    order = np.argsort(buckets, kind="stable")
    used, starts = np.unique(buckets[order], return_index=True)
    for bucket, some in zip(used, np.split(pairs[order], starts[1:]), strict=False):
        with paths[bucket].open("ab") as file:
            file.write(some.tobytes())
