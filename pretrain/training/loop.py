"""The training loop: steps, curves, checkpoints, and a clean stop on a signal."""

import logging
import math
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch

from gumun.base.checkpoints import Checkpoints
from gumun.base.errors import Interrupted, require
from gumun.base.progress import Progress
from gumun.pretrain.training.checkpointing import AsyncCheckpointer
from gumun.pretrain.training.trainer import StepMetrics, Trainer

Logger = Callable[[int, Mapping[str, float]], None]

MAX_SKIPPED_IN_A_ROW = 20
# A held-out loss this close to the unigram loss shows that the model does not use context.
PLATEAU_MARGIN = 0.05
# A GPU is given its next step before the host reads the last one's loss, so that it never idles.
STEPS_AHEAD = {"cpu": 0, "cuda": 1}
_HELD_OUT = "held_out/"

log = logging.getLogger(__name__)


@dataclass
class History:
    """What a checkpoint holds beside the weights and the optimiser."""

    step: int = 0
    skipped_steps: int = 0
    warned_of_plateau: bool = False
    curves: list[tuple[int, dict[str, float]]] = field(default_factory=list)

    def held_out(self) -> dict[str, float]:
        """The held-out scores of the last point, if it has any."""
        point = self.curves[-1][1] if self.curves else {}
        names = (name for name in point if name.startswith(_HELD_OUT))
        return {name.removeprefix(_HELD_OUT): point[name] for name in names}


class Recorder:
    """Adds each step's outcome to a history. `logger` gets every point from step 0."""

    def __init__(self, history: History, trainer: Trainer, steps: int, logger: Logger) -> None:
        self._history, self._trainer, self._steps, self._logger = history, trainer, steps, logger
        self._curve_steps = min(100, max(1, steps // 50))
        points = min(20, max(10, steps // self._curve_steps // 5))
        if steps:  # Evaluating takes a third as long for each token, and may add a tenth.
            between = self._curve_steps * trainer.phase(0).batch * trainer.phase(0).length
            points = max(points, 3 * trainer.evaluated_tokens // between)
        self._held_out_steps = self._curve_steps * points
        self._skipped_in_a_row = 0
        for step, point in history.curves:
            logger(step, point)

    def evaluates_at(self, step: int) -> bool:
        """Whether recording this step needs the weights as it left them."""
        return step % self._held_out_steps == 0 or step == self._steps

    def record(self, point: dict[str, float]) -> None:
        history = self._history
        history.step += 1
        if math.isfinite(point["gradient_norm"]):
            self._skipped_in_a_row = 0
        else:
            self._count_skip()
        if self.evaluates_at(history.step):
            point = point | self._evaluate()
        if history.step % self._curve_steps == 0 or history.step == self._steps:
            point = {name: value for name, value in point.items() if math.isfinite(value)}
            history.curves.append((history.step, point))
            self._logger(history.step, point)

    def _evaluate(self) -> dict[str, float]:
        scores, step = self._trainer.evaluate(), self._history.step
        if self._trainer.ranks.is_first:
            loss = scores.get("masked_loss")
            log.info("step %d of %d: held-out loss %s", step, self._steps, loss)
            if step >= min(self._steps // 2, 10_000):
                self._warn_of_plateau(scores)
        return {_HELD_OUT + name: value for name, value in scores.items()}

    def _count_skip(self) -> None:
        self._history.skipped_steps += 1
        self._skipped_in_a_row += 1
        step, in_a_row = self._history.step, self._skipped_in_a_row
        require(
            in_a_row < MAX_SKIPPED_IN_A_ROW,
            f"the gradient was not finite for {in_a_row} steps up to step {step:,}: "
            "lower learning_rate, or set compute.precision to fp32",
        )
        if self._trainer.ranks.is_first:
            log.warning("the gradient of step %d is not finite, so the step is skipped", step)

    def _warn_of_plateau(self, held_out: Mapping[str, float]) -> None:
        if self._history.warned_of_plateau or "masked_loss" not in held_out:
            return
        if held_out["masked_loss"] > held_out["unigram_loss"] - PLATEAU_MARGIN:
            self._history.warned_of_plateau = True
            log.warning(
                "at step %d the held-out loss (%.2f) is no better than piece frequencies give "
                "(%.2f), so the encoder is not using context: try `initialization: local`, "
                "another learning_rate, more steps or more text",
                self._history.step,
                held_out["masked_loss"],
                held_out["unigram_loss"],
            )


def train(
    trainer: Trainer,
    steps: int,
    checkpoints: Checkpoints,
    checkpoint_steps: int,
    logger: Logger,
    stop_file: Path | None,
) -> History:
    """Train up to `steps`, from the newest checkpoint. `logger` gets every point from step 0."""
    history, first = _resume(trainer, checkpoints), trainer.ranks.is_first
    recorder, stop = Recorder(history, trainer, steps, logger), False
    pending: deque[StepMetrics] = deque()
    with (
        _stop_requests(stop_file) as stop_requested,
        Progress("pretrain", steps, done=history.step, quiet=not first) as progress,
        AsyncCheckpointer(checkpoints) as checkpointer,
    ):
        for taken in range(history.step + 1, steps + 1):
            pending.append(trainer.step(taken - 1, stop_requested))
            due = taken % checkpoint_steps == 0 or taken == steps
            ahead = 0 if due or recorder.evaluates_at(taken) else STEPS_AHEAD[trainer.device.type]
            while len(pending) > (0 if stop else ahead):
                point, any_rank_stops = trainer.outcome(history.step, pending.popleft())
                recorder.record(point)
                progress.advance(1, **_progress_fields(point))
                stop |= any_rank_stops

            checkpointer.check()
            if first and (due or stop):
                checkpointer.save(taken, trainer.state_dict() | {"progress": vars(history)})
            if stop and taken < steps:
                checkpointer.wait()
                # Once any rank has left, torchrun gives the first only 30 seconds to save.
                trainer.ranks.wait_for_all()
                raise Interrupted(f"stopped at step {taken:,}: run again to resume")
    return history


def _progress_fields(point: dict[str, float]) -> dict[str, float]:
    names = {"masked_loss": "loss", "tokens_per_second": "tokens/s"}
    return {shown: point[name] for name, shown in names.items() if name in point}


def _resume(trainer: Trainer, checkpoints: Checkpoints) -> History:
    history = History()
    state = checkpoints.resume() if trainer.ranks.is_first else checkpoints.load()[1]
    if state:
        trainer.load_state_dict(state)
        history = History(**state["progress"])
    total = trainer.ranks.sum(torch.tensor(history.step, device=trainer.device))
    require(
        total == history.step * trainer.ranks.count,
        "the nodes see different checkpoints: put the workspace on a file system that all share",
    )
    return history


@contextmanager
def _stop_requests(stop_file: Path | None) -> Iterator[Callable[[], bool]]:
    """Turn SIGTERM, SIGINT and the file into a flag, so that the current step is still saved."""
    signalled = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    caught = (signal.SIGTERM, signal.SIGINT) if on_main_thread else ()
    before = {number: signal.signal(number, lambda *_: signalled.set()) for number in caught}
    try:
        yield lambda: signalled.is_set() or bool(stop_file and stop_file.exists())
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
