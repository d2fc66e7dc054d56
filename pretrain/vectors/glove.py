"""GloVe (Pennington et al. 2014): dot products fitted to the logarithms of counts, by AdaGrad."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import trange

from gumun.base.errors import require
from gumun.corpus.storage.shards import Shard
from gumun.pretrain.settings import VectorSettings
from gumun.pretrain.vectors.morphemes import read_ids

_BATCH = 1024
# Two morphemes as one number, the lower id in the upper half, and their weighted count.
PAIR = np.dtype([("pair", "<u8"), ("count", "<f4")])
# What a bucket holds at most before its repeats are added up: 240 MB.
BUCKET_PAIRS = 20_000_000

_MORPHEMES_AT_ONCE = 200_000


def train_glove(
    shards: Sequence[Shard], morphemes: dict[str, int], settings: VectorSettings, scratch: Path
) -> tuple[Tensor, dict[str, float]]:
    """Returns [morphemes, dimensions], and scores. The counts are kept in `scratch` meanwhile."""
    shutil.rmtree(scratch, ignore_errors=True)  # Left by a killed run.
    scratch.mkdir(parents=True)
    buckets = count_pairs(shards, morphemes, settings.window, scratch)
    require(buckets, "no two morphemes share a sentence; lower min_count, or add text")
    pairs = sum(path.stat().st_size for path in buckets) // PAIR.itemsize

    random, model = np.random.default_rng(settings.seed), _Model(len(morphemes), settings)
    for _ in trange(settings.epochs, desc="glove: train", unit=" epochs", disable=None):
        loss = sum(model.step(*batch) for batch in _batches(buckets, random)) / pairs
    shutil.rmtree(scratch)
    return model.vectors(), {"pairs": pairs, "loss": round(loss, 5)}


class _Model:
    """A table of word vectors, then of context vectors, each with its bias as the last column."""

    def __init__(self, morphemes: int, settings: VectorSettings) -> None:
        random, width = torch.Generator().manual_seed(settings.seed), settings.dimensions + 1
        self.morphemes, self.settings = morphemes, settings
        self.table = (torch.rand(2 * morphemes, width, generator=random) - 0.5) / width
        self.squares = torch.ones_like(self.table)

    def step(self, words: Tensor, contexts: Tensor, counts: Tensor) -> float:
        """Each is [pairs]. Returns their summed loss."""
        rows = torch.cat([words, contexts + self.morphemes])
        own, other = self.table.index_select(0, rows).chunk(2)
        errors = (own[:, :-1] * other[:, :-1]).sum(1) + own[:, -1] + other[:, -1] - counts.log()
        weighted = errors * (counts / self.settings.saturation).clamp(max=1) ** 0.75

        gradients = torch.cat([other, own])
        gradients[:, -1] = 1
        gradients *= weighted.repeat(2)[:, None]
        # Squares first: a common morpheme has many rows in a batch, and their steps add up.
        self.squares.index_add_(0, rows, gradients.square())
        steps = gradients.mul_(self.squares.index_select(0, rows).rsqrt_())
        self.table.index_add_(0, rows, steps.mul_(-self.settings.learning_rate))
        return float(weighted @ errors) / 2

    def vectors(self) -> Tensor:
        """The sum of each morpheme's two vectors, as in the paper: [morphemes, dimensions]."""
        return self.table.view(2, self.morphemes, -1).sum(0)[:, :-1].contiguous()


def _batches(
    buckets: Sequence[Path], random: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Every pair once. The counts are symmetric, so a coin says which side is the context."""
    for bucket in random.permutation(len(buckets)):
        pairs = np.fromfile(buckets[bucket], PAIR)
        pairs = pairs[random.permutation(len(pairs))]
        sides = np.stack(np.divmod(pairs["pair"].astype(np.int64), 1 << 32))
        sides = np.where(random.random(len(pairs)) < 0.5, sides, sides[::-1])
        columns = (torch.tensor(column.copy()) for column in (*sides, pairs["count"]))
        yield from zip(*(column.split(_BATCH) for column in columns), strict=True)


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
            pairs = np.concatenate([*_pairs(ids[some], owners[some], window)])
            _append_to_buckets(_sum_duplicates(pairs), paths)
    paths = [path for path in paths if path.exists()]
    for path in paths:
        _sum_duplicates(np.fromfile(path, PAIR)).tofile(path)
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


def _sum_duplicates(pairs: NDArray[np.void]) -> NDArray[np.void]:
    distinct, places = np.unique(pairs["pair"], return_inverse=True)
    totals = np.empty(len(distinct), PAIR)
    totals["pair"], totals["count"] = distinct, np.bincount(places, pairs["count"])
    return totals


def _append_to_buckets(pairs: NDArray[np.void], paths: Sequence[Path]) -> None:
    buckets = (pairs["pair"] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % len(paths)
    order = np.argsort(buckets, kind="stable")
    used, starts = np.unique(buckets[order], return_index=True)
    for bucket, some in zip(used, np.split(pairs[order], starts[1:]), strict=False):
        with paths[bucket].open("ab") as file:
            file.write(some.tobytes())
