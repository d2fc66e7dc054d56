"""A step's numbers on their way to the host, which need not wait for them."""

import time
from typing import Any

import torch
from torch import Tensor


class Reading:
    """Made as a step starts. On a GPU, its times are those of the GPU's own work."""

    def __init__(self, device: torch.device) -> None:
        self._on_gpu = device.type == "cuda"
        self._start = self._end = self._now()

    def send(self, numbers: Tensor) -> None:
        """End the step. The numbers are copied once the device comes to them."""
        self._numbers = numbers.to("cpu", non_blocking=True)
        self._end = self._now()

    def receive(self) -> tuple[Tensor, float]:
        """Wait for the step. Returns its numbers, and the seconds that it took."""
        if not self._on_gpu:
            return self._numbers, self._end - self._start
        self._end.synchronize()
        return self._numbers, self._start.elapsed_time(self._end) / 1000

    def _now(self) -> Any:
        if not self._on_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event
