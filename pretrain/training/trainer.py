"""One optimiser step, and the held-out loss, on any device and any number of ranks."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from gumun.pretrain.data.batches import Batches, MicroBatch, Prefetcher
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.devices import autocast, micro_batch_tokens
from gumun.pretrain.modeling.layers import use_fast_layers
from gumun.pretrain.modeling.objectives import Objective
from gumun.pretrain.modeling.sampled_softmax import NegativeSampler
from gumun.pretrain.optim.lamb import Lamb
from gumun.pretrain.optim.schedule import Phase, plan_phases
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks

HELD_OUT_TOKENS = 65_536


class StepMetrics:
    """A step's metrics, copied from the device without blocking the host.

    Made as the step starts. On a GPU, its times are those of the GPU's own work.
    """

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


class Trainer:
    """The model, its optimiser and its data. A step depends only on these and on its number."""

    def __init__(
        self,
        objective: Objective,
        corpus: PackedCorpus,
        recipe: Recipe,
        compute: ComputeSettings,
        device: torch.device,
        ranks: Ranks,
    ) -> None:
        self.objective = objective.to(device)
        pieces: Any = objective.encoder.get_input_embeddings().weight
        biases = (weight for weight in objective.parameters() if weight.ndim < 2)
        shares: dict[Tensor, float] = dict.fromkeys(biases, recipe.bias_rate_share)
        shares[pieces] = recipe.embedding_rate_share
        self.optimizer = Lamb(objective.parameters(), betas=recipe.betas, rate_shares=shares)
        self.device, self.ranks = device, ranks
        use_fast_layers(objective, compute, device)
        self._micro_batch_tokens = micro_batch_tokens(objective, recipe, compute, device)
        self._prefetcher = Prefetcher(device)
        self._compute, self._seed, self._length = compute, recipe.seed, recipe.length
        self._phases = plan_phases(recipe)
        self._batches = {phase: Batches(corpus, recipe, phase.length) for phase in self._phases}
        self._held_out = partial(Batches, corpus, recipe, recipe.length, held_out=True)
        self._sources = [name for name, one in corpus.sources.items() if one.end > one.held_out]
        self.evaluated_tokens = recipe.length * len(self._held_out_rows(self._held_out()))
        self._unigram = torch.from_numpy(corpus.unigram_log_probs()).float().to(device)
        self._sampler = None
        if 0 < recipe.rivals < corpus.pieces:
            self._sampler = NegativeSampler(self._unigram.exp(), recipe.rivals, recipe.seed)
        self._model: Any = objective
        if ranks.count > 1:
            self._distribute()

    def phase(self, step: int) -> Phase:
        return next(phase for phase in self._phases if step in phase.steps)

    def step(self, step: int, stop_requested: Callable[[], bool] = lambda: False) -> StepMetrics:
        """Take a step. A GPU is only given the work: nothing here waits for it."""
        metrics = StepMetrics(self.device)
        totals = self.accumulate(step)
        norm = self.optimizer.step(self.phase(step).rate(step))
        stop = totals.new_full([1], stop_requested())
        shared = self.ranks.sum(torch.cat([totals.flatten(), stop]))
        metrics.send(torch.cat([shared, norm[None]]))
        return metrics

    def outcome(self, step: int, metrics: StepMetrics) -> tuple[dict[str, float], bool]:
        """Wait for a step. Returns its point on the curves, and whether any rank is to stop."""
        (numbers, seconds), phase = metrics.receive(), self.phase(step)
        stop, norm = numbers[-2:].tolist()
        point = self.scores(numbers[:-2].view(-1, 3)) | {
            "learning_rate": phase.rate(step),
            "gradient_norm": round(norm, 4),
            "tokens_per_second": round(phase.batch * phase.length / seconds),
        }
        return point, bool(stop)

    def accumulate(self, step: int) -> Tensor:
        """Add the step's mean gradient to LAMB's. Returns this rank's totals: [tasks, 3]."""
        micro_batches, totals, phase = (
            self._micro_batches(step),
            self._new_totals(),
            self.phase(step),
        )
        negatives = self._sampler.draw(step) if self._sampler else None
        for number, (batches, rows) in enumerate(micro_batches, start=1):
            upcoming = chain(micro_batches[number:], self._micro_batches_after(step))
            batch = self._prefetcher.read((batches, rows), upcoming)
            # Seeding dropout here leaves a checkpoint with no random state to carry.
            seed = np.random.SeedSequence([self._seed, step, rows.start]).generate_state(1)
            torch.manual_seed(int(seed[0]))
            is_early = self.ranks.count > 1 and number < len(micro_batches)
            with self._model.no_sync() if is_early else nullcontext():
                with autocast(self._compute, self.device):
                    loss, counted = self._model(batch, negatives)
                (loss / (phase.batch / self.ranks.count)).backward()  # DDP takes the ranks' mean.
            totals += counted
        if not micro_batches:
            self._add_nothing()
        return totals

    @torch.no_grad()
    def evaluate(self, source: str | None = None) -> dict[str, float]:
        """Scores on held-out text, with the loss of piece frequencies on the same targets."""
        held_out = self._held_out(source=source)
        totals, unigram = self._new_totals(), torch.zeros((), device=self.device)
        self.objective.eval()
        for rows in self.ranks.share(
            self._held_out_rows(held_out), self._micro_batch_rows(self._length)
        ):
            batch = held_out.read(rows).to(self.device)
            with autocast(self._compute, self.device):
                totals += self.objective(batch)[1]
            log_probs = self._unigram[batch.targets.clamp(min=0)]
            unigram -= log_probs.where(batch.targets != UNLABELLED, 0).sum()
        self.objective.train()
        scores = self.scores(self.ranks.sum(totals))
        if targets := totals[0, 2]:
            scores["unigram_loss"] = round(float(self.ranks.sum(unigram) / targets), 4)
        return scores

    def losses_by_source(self) -> dict[str, float]:
        """The held-out masked loss of each source, with the same masks at every call."""
        scores = {source: self.evaluate(source) for source in self._sources}
        return {name: own["masked_loss"] for name, own in scores.items() if own}

    def scores(self, totals: Tensor) -> dict[str, float]:
        """The mean loss and the accuracy of each task that had examples. totals: [tasks, 3]."""
        scores = {}
        for task, (loss, right, count) in zip(self.objective.tasks, totals.tolist(), strict=True):
            if count:
                scores[f"{task}_loss"] = round(loss / count, 4)
                scores[f"{task}_accuracy"] = round(right / count, 4)
        return scores

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.objective.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.objective.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])

    def _micro_batches(self, step: int) -> list[MicroBatch]:
        phase = self.phase(step)
        shares = self.ranks.share(phase.rows(step), self._micro_batch_rows(phase.length))
        return [(self._batches[phase], rows) for rows in shares]

    def _micro_batches_after(self, step: int) -> Iterator[MicroBatch]:
        for later in range(step + 1, self._phases[-1].steps.stop):
            yield from self._micro_batches(later)

    def _distribute(self) -> None:
        """DDP sorts its buckets anew after its first pass, which changes the order of its sums.

        That pass is spent here, so that a resumed run sums as an unbroken one does.
        """
        self._model = DistributedDataParallel(self.objective, broadcast_buffers=False)
        self._add_nothing()
        self.optimizer.gradient.zero_()

    def _add_nothing(self) -> None:
        """A pass that counts for nothing, since the other ranks wait for this one's gradient."""
        batch = self._batches[self._phases[0]].read(range(1)).to(self.device)
        with autocast(self._compute, self.device):
            loss, _ = self._model(batch)
        (0 * loss).backward()

    def _held_out_rows(self, held_out: Batches) -> range:
        return range(min(held_out.windows.per_epoch, max(1, HELD_OUT_TOKENS // self._length)))

    def _micro_batch_rows(self, length: int) -> int:
        return max(1, self._micro_batch_tokens // length)

    def _new_totals(self) -> Tensor:
        return torch.zeros(len(self.objective.tasks), 3, device=self.device)
