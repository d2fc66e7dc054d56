"""Batches of masked rows. A row depends only on its number, not on the rank or batch size."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gumun.pretrain.data.masking import choose_spans, choose_tokens, count_predictions, reserved_ids
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.passages import UNLABELLED, WINDOW_ROWS, pack_rows
from gumun.pretrain.data.windows import Windows
from gumun.pretrain.presets import Recipe

# The shares of masked positions that show [MASK], and a random token. The rest are unchanged.
CORRUPTION = {"albert": (0.8, 0.1), "electra": (0.85, 0.0), "mlm": (0.8, 0.1)}
HELD_OUT_MASK_SHARE = 0.15
# On a CPU, reading takes under 1% of a step, and no core is free for it.
PREFETCHED = {"cpu": 0, "cuda": 4}


class Batch(NamedTuple):
    """Full rows of one or more passages, `[CLS] ... [SEP]`, so there is no padding."""

    tokens: Tensor  # [rows, length]
    masked: Tensor  # [rows, length]: the tokens, corrupted.
    segments: Tensor  # [rows, length]
    positions: Tensor  # [rows, predictions]
    targets: Tensor  # [rows, predictions], UNLABELLED where unused.
    draws: Tensor  # [rows, predictions], uniform: what ELECTRA's generator samples with.
    swapped: Tensor  # [rows], UNLABELLED where there is no sentence pair.
    position_ids: Tensor  # [rows, length]: each token's position in its passage.
    starts: Tensor  # [passages + 1], int32: where each starts in the flat rows, then their end.

    def to(self, device: torch.device) -> "Batch":
        if device.type == "cpu":
            return self
        return Batch(*(part.pin_memory().to(device, non_blocking=True) for part in self))


class Batches:
    """An endless series of rows of one length, for training or for the held-out loss.

    Held-out rows mask 15% and always show [MASK], so that their loss compares between recipes,
    and with the unigram loss. They come from every source, or from one.
    """

    def __init__(
        self,
        corpus: PackedCorpus,
        recipe: Recipe,
        length: int,
        *,
        held_out: bool = False,
        source: str | None = None,
    ) -> None:
        self._corpus, self._recipe, self._length = corpus, recipe, length
        self._seed: Sequence[int] = [0] if held_out else [recipe.seed, length]
        if held_out:
            self.windows = Windows.held_out(corpus, length - 2, source)
            self._corruption, share = (1.0, 0.0), HELD_OUT_MASK_SHARE
        else:
            self.windows = Windows.for_training(corpus, recipe.weights, length - 2, self._seed)
            self._corruption, share = CORRUPTION[recipe.objective], recipe.mask_share
        self._predictions = count_predictions(recipe.masking, share, length)

    def read(self, rows: range) -> Batch:
        """These rows of the series."""
        special, length, count = self._corpus.special, self._length, self._predictions
        order, choices, corruptions, draws = self._draw(rows, 2, 2 * length, count, count)

        swaps = (order[:, 1] < 0.5) & (self._recipe.objective == "albert")
        windows = self.windows.read(rows, WINDOW_ROWS * length)
        text = pack_rows(
            *windows, order[:, 0], swaps, special, pairs=self._recipe.objective != "mlm"
        )
        if self._recipe.masking == "spans":
            positions, used = choose_spans(text.boundaries, choices, count)
        else:
            positions, used = choose_tokens(text.boundaries, choices[:, :length], count)
        originals = np.take_along_axis(text.tokens, positions, axis=1)
        hidden, random = self._corruption
        others = (draws * self._corpus.pieces).astype(np.int64)
        others = np.where(np.isin(others, reserved_ids(special)), originals, others)
        kept = ~used | (corruptions >= hidden + random)
        shown = np.select([kept, corruptions < hidden], [originals, special.mask], others)
        masked = text.tokens.copy()
        np.put_along_axis(masked, positions, shown, axis=1)

        predictions = positions, np.where(used, originals, UNLABELLED), draws.astype("f4")
        parts = text.tokens, masked, text.segments, *predictions, text.swapped, text.position_ids
        starts = np.flatnonzero(np.append(text.position_ids, 0) == 0).astype(np.int32)
        return Batch(*(torch.from_numpy(np.ascontiguousarray(part)) for part in (*parts, starts)))

    def _draw(self, rows: range, *widths: int) -> list[NDArray[np.float64]]:
        """Uniform numbers, [rows, width] for each width, from the rows' own part of one stream."""
        stream = np.random.PCG64([*self._seed, 1])
        stream.advance(rows.start * sum(widths))
        draws = np.random.Generator(stream).random((len(rows), sum(widths)))
        return np.split(draws, np.cumsum(widths)[:-1], axis=1)


MicroBatch = tuple[Batches, range]


class Prefetcher:
    """Reads and pins batches in a thread, while a GPU works on earlier ones.

    A row is a function of its number, so reading ahead leaves nothing to save or to undo.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._reader = device, ThreadPoolExecutor(1, "prefetch")
        self._reading: dict[MicroBatch, Future[Batch]] = {}

    def read(self, wanted: MicroBatch, upcoming: Iterable[MicroBatch]) -> Batch:
        """The batch on the device. Reading starts on the first few of `upcoming`."""
        earlier, ahead = self._reading, islice(upcoming, PREFETCHED[self._device.type])
        self._reading = {
            one: earlier.get(one) or self._reader.submit(self._read, *one) for one in ahead
        }
        batch = earlier[wanted].result() if wanted in earlier else self._read(*wanted)
        return batch.to(self._device)

    def _read(self, batches: Batches, rows: range) -> Batch:
        batch = batches.read(rows)
        if self._device.type == "cpu":
            return batch
        # A new thread starts on the first GPU, where every rank would then take memory.
        with torch.cuda.device(self._device):
            return Batch(*(part.pin_memory() for part in batch))
