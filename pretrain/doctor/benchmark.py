"""A few steps of an encoder at its full size: what fits in memory, and how fast it trains."""

import gc
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.devices import choose_device, choose_dtype, micro_batch_tokens, tokens_that_fit
from gumun.pretrain.modeling.models import build_objective, load_objective
from gumun.pretrain.optim.schedule import Phase
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer

SECONDS = 3.0
# Past this, a larger micro-batch gains nothing.
MAX_TOKENS = 262_144


@dataclass(frozen=True)
class Measurement:
    """Tokens in the largest micro-batch that fits and in the one set, and a step's seconds."""

    largest: int
    used: int
    # None if the micro-batch that is set does not fit.
    seconds: float | None


class Benchmark:
    """One encoder on one device, which takes a rank's part of each step."""

    def __init__(
        self,
        recipe: Recipe,
        corpus: PackedCorpus,
        compute: ComputeSettings,
        start_from: Path | None = None,
    ) -> None:
        self._recipe = replace(recipe, initialization="stock", weights={})
        self._corpus, self._compute, self._device = corpus, compute, choose_device(compute)
        self._objective = (
            load_objective(self._recipe, start_from, corpus.special)
            if start_from
            else build_objective(self._recipe, corpus, None)
        )
        # The processes on a CPU share its cores, which this one has all of.
        self._ranks = compute.nodes * (compute.processes if self._device.type == "cuda" else 1)

    def run(self, phase: Phase) -> Measurement:
        rows = -(-phase.batch // self._ranks)
        tokens = micro_batch_tokens(self._objective, self._recipe, self._compute, self._device)
        used = min(rows, max(1, tokens // phase.length))
        on_cpu = self._device.type == "cpu"
        most_rows = self._estimate if on_cpu else self._search
        largest = most_rows(phase, min(rows, max(used, MAX_TOKENS // phase.length)))
        # A GPU may hold a little more than the power of two, and survives the attempt.
        worth_trying = largest >= (used if on_cpu else 1)
        try:
            seconds = self._time_a_step(phase, rows, used) if worth_trying else None
        except torch.OutOfMemoryError:
            seconds = None
        return Measurement(largest * phase.length, used * phase.length, seconds)

    def _estimate(self, phase: Phase, rows: int) -> int:
        """Estimated, since on a CPU running out of memory kills the process."""
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // self._compute.processes
        dtype = choose_dtype(self._compute, self._device)
        tokens = tokens_that_fit(self._objective, self._recipe, dtype, memory)
        return min(rows, tokens // phase.length)

    def _search(self, phase: Phase, rows: int) -> int:
        """The first that fits, of `rows` and the powers of two below it."""
        below = [1 << power for power in reversed(range((rows - 1).bit_length()))]
        return next((some for some in (rows, *below) if self._fits(phase, some)), 0)

    def _fits(self, phase: Phase, rows: int) -> bool:
        """Tried without compiling: each size would recompile, and compiling adds no memory."""
        try:
            self._trainer(phase, rows, replace(self._compute, compile=False)).step(0).receive()
        except torch.OutOfMemoryError:
            return False
        return True

    def _time_a_step(self, phase: Phase, rows: int, micro_batch: int) -> float:
        """A step may have hundreds of micro-batches, so one is timed apart from the optimiser."""
        trainer = self._trainer(phase, micro_batch, self._compute)
        pass_seconds = self._time(trainer.accumulate, SECONDS)
        update_seconds = self._time(lambda _: trainer.optimizer.step(0.0), SECONDS / 10)
        return pass_seconds * rows / micro_batch + update_seconds

    def _time(self, work: Callable[[int], object], seconds: float) -> float:
        """The mean over at least `seconds`, after a first call that compiles and allocates."""
        work(0)
        start, calls = self._now(), 0
        while not calls or time.perf_counter() - start < seconds:
            work(calls := calls + 1)
        return (self._now() - start) / calls

    def _now(self) -> float:
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)
        return time.perf_counter()

    def _trainer(self, phase: Phase, rows: int, compute: ComputeSettings) -> Trainer:
        self._objective.zero_grad()
        if self._device.type == "cuda":  # A trial that ran out of memory may still hold some.
            gc.collect()
            torch.cuda.empty_cache()
        recipe = replace(self._recipe, steps=10**9, long_share=0, batch=rows, length=phase.length)
        compute = replace(compute, micro_batch_tokens=rows * phase.length)
        return Trainer(self._objective, self._corpus, recipe, compute, self._device, Ranks())
