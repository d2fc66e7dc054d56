"""The training loop: steps, checkpoints, and a clean stop on a signal."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from gumun.base.checkpoints import Checkpoints
from gumun.base.errors import Interrupted, require
from gumun.base.progress import Progress
from gumun.pretrain.training.checkpointing import AsyncCheckpointer
from gumun.pretrain.training.history import History, Logger, Recorder
from gumun.pretrain.training.trainer import StepMetrics, Trainer

# A GPU is given its next step before the host reads the last one's loss, so that it never idles.
STEPS_AHEAD = {"cpu": 0, "cuda": 1}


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
    unread: deque[StepMetrics] = deque()
    with (
        _stop_requests(stop_file) as stop_requested,
        Progress("pretrain", steps, done=history.step, quiet=not first) as progress,
        AsyncCheckpointer(checkpoints) as checkpointer,
    ):
        for taken in range(history.step + 1, steps + 1):
            unread.append(trainer.step(taken - 1, stop_requested))
            due = taken % checkpoint_steps == 0 or taken == steps
            ahead = 0 if due or recorder.evaluates_at(taken) else STEPS_AHEAD[trainer.device.type]
            while len(unread) > (0 if stop else ahead):
                point, told = trainer.outcome(history.step, unread.popleft())
                recorder.record(point)
                progress.advance(1, **_figures(point))
                stop |= told

            checkpointer.check()
            if first and (due or stop):
                checkpointer.save(taken, trainer.state_dict() | {"progress": vars(history)})
            if stop and taken < steps:
                checkpointer.wait()
                # Once any rank has left, torchrun gives the first only 30 seconds to save.
                trainer.ranks.wait_for_all()
                raise Interrupted(f"stopped at step {taken:,}: run again to resume")
    return history


def _figures(point: dict[str, float]) -> dict[str, float]:
    names = {"masked_loss": "loss", "tokens_per_second": "tokens/s"}
    return {shown: point[name] for name, shown in names.items() if name in point}


def _resume(trainer: Trainer, checkpoints: Checkpoints) -> History:
    history = History()
    if state := checkpoints.resume() if trainer.ranks.is_first else checkpoints.load()[1]:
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
    """Turn SIGTERM, SIGINT and the file into a flag, so that the step in hand is still saved."""
    signalled = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    caught = (signal.SIGTERM, signal.SIGINT) if on_main_thread else ()
    before = {number: signal.signal(number, lambda *_: signalled.set()) for number in caught}
    try:
        yield lambda: signalled.is_set() or bool(stop_file and stop_file.exists())
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
