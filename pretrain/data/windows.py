"""Which windows of the packed corpus a step reads: a pure function of the seed and the step."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gumun.base.errors import require
from gumun.pretrain.data.packed import DOCUMENT, PackedCorpus

Ints = NDArray[np.int64]

HELD_OUT_TOKENS_OF_A_SOURCE = 16_384


def splitmix64(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: a cheap hash of each number."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def shuffle(places: Ints, count: int, keys: NDArray[np.uint64]) -> Ints:
    """Where each place goes in the permutation of `range(count)` that its key names.

    A Feistel network permutes the next power of four, and is applied again to whatever lands
    outside the range. Unlike a shuffled index, it takes no memory however large the corpus.
    """
    half = np.uint64(((count - 1).bit_length() + 1) // 2)
    low = (np.uint64(1) << half) - np.uint64(1)
    result, outside = places.astype(np.uint64), np.arange(len(places))
    while len(outside):
        left, right = result[outside] >> half, result[outside] & low
        for shift in range(4):
            noise = splitmix64(keys[outside] + (right << np.uint64(2)) + np.uint64(shift))
            left, right = right, left ^ (noise & low)
        result[outside] = (left << half) | right
        outside = outside[result[outside] >= count]
    return result.astype(np.int64)


class Windows:
    """An endless series of windows of `width` tokens from ranges of the corpus.

    The ranges are tiled with windows, and each epoch reads them in a new order. A range of
    weight 2 is tiled twice over; one of weight 0.5 gives a different half in each epoch.
    """

    def __init__(
        self,
        corpus: PackedCorpus,
        ranges: Sequence[tuple[int, int, float]],
        width: int,
        seed: Sequence[int],
    ) -> None:
        """ranges: (start, end, weight) for each."""
        used = [(start, end, weight) for start, end, weight in ranges if end > start and weight]
        self._corpus, self._width = corpus, width
        self._starts = np.array([start for start, _, _ in used], np.int64)
        self._sizes = np.array([end - start for start, end, _ in used], np.int64)
        tiles = np.ceil(self._sizes * np.array([weight for _, _, weight in used]) / width)
        self._first_tiles = np.concatenate([[0], np.cumsum(tiles)]).astype(np.int64)
        self._key = np.random.SeedSequence(list(seed)).generate_state(1, np.uint64).view(np.uint64)
        self.per_epoch = int(self._first_tiles[-1])

    @classmethod
    def for_training(
        cls, corpus: PackedCorpus, weights: Mapping[str, float], width: int, seed: Sequence[int]
    ) -> "Windows":
        for name in weights:
            require(
                name in corpus.sources,
                f"an encoder's weights name {name!r}, which is not in the corpus: "
                f"use {', '.join(corpus.sources)}",
            )
        ranges = [(e.start, e.held_out, weights.get(n, 1.0)) for n, e in corpus.sources.items()]
        windows = cls(corpus, ranges, width, seed)
        require(windows.per_epoch, "an encoder's weights leave no text: raise one above 0")
        return windows

    @classmethod
    def held_out(cls, corpus: PackedCorpus, width: int, source: str | None = None) -> "Windows":
        """The same windows whatever the recipe's seed and weights, so that losses compare.

        Those of one `source` are from its very end, which changes least as the source grows.
        """
        ranges = [(extent.held_out, extent.end, 1) for extent in corpus.sources.values()]
        if source:
            own, most = corpus.sources[source], HELD_OUT_TOKENS_OF_A_SOURCE
            ranges = [(max(own.held_out, own.end - most), own.end, 1)]
        windows = cls(corpus, ranges, width, [0])
        require(windows.per_epoch, "no text is held out: add text, or raise pack.held_out_share")
        return windows

    def read(self, numbers: range, reach: int | None = None) -> tuple[Ints, NDArray[np.uint8]]:
        """These windows of the series, each read on to `reach` tokens if that is given.

        Returns tokens and boundaries, each [windows, reach or width].
        """
        epochs, places = np.divmod(np.arange(numbers.start, numbers.stop), self.per_epoch)
        keys = splitmix64(self._key + epochs.astype(np.uint64))
        tiles = shuffle(places, self.per_epoch, keys)
        which = np.searchsorted(self._first_tiles, tiles, side="right") - 1
        start, size = self._starts[which, None], self._sizes[which, None]
        # A range is a ring, which each epoch starts to tile at a new place.
        shift = (keys >> np.uint64(1)).astype(np.int64)[:, None] % size
        offset = shift + (tiles - self._first_tiles[which])[:, None] * self._width
        around = (offset + np.arange(reach or self._width)) % size
        index = start + around
        # Held-out text may start inside a document, which must not run on into the ring's first.
        boundaries = np.where(
            around == size - 1, np.uint8(DOCUMENT), self._corpus.boundaries[index]
        )
        return self._corpus.tokens[index].astype(np.int64), boundaries
