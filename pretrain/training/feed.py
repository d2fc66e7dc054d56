"""Batches for a device, read and pinned by a thread while a GPU works on earlier ones."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import torch

from gumun.pretrain.data.batches import Batch, Batches

# A CPU has no core to spare for reading, which is under a hundredth of its step.
PASSES_AHEAD = {"cpu": 0, "cuda": 4}
Pass = tuple[Batches, range]


class Feed:
    """A row is a function of its number, so reading ahead leaves nothing to save or to undo."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._reader = device, ThreadPoolExecutor(1, "feed")
        self._reading: dict[Pass, Future[Batch]] = {}

    def read(self, wanted: Pass, upcoming: Iterable[Pass]) -> Batch:
        """The batch on the device. Reading starts on the first few of `upcoming`."""
        earlier, ahead = self._reading, islice(upcoming, PASSES_AHEAD[self._device.type])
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
