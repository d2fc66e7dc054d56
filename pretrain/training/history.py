"""What a training has come to: its curves, the steps that it skipped, and its warnings."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gumun.base.errors import require
from gumun.pretrain.training.trainer import Trainer

Logger = Callable[[int, Mapping[str, float]], None]

MOST_SKIPPED_IN_A_ROW = 20
# A held-out loss this close to the unigram loss shows that the model does not use context.
PLATEAU_MARGIN = 0.05

log = logging.getLogger(__name__)


@dataclass
class History:
    """What a checkpoint holds beside the weights and the optimiser."""

    step: int = 0
    skipped_steps: int = 0
    warned_of_plateau: bool = False
    curves: list[tuple[int, dict[str, float]]] = field(default_factory=list)


class Recorder:
    """Adds each step's outcome to a history. `logger` gets every point from step 0."""

    def __init__(self, history: History, trainer: Trainer, steps: int, logger: Logger) -> None:
        self._history, self._trainer, self._steps, self._logger = history, trainer, steps, logger
        self._curve_steps = min(100, max(1, steps // 50))
        self._held_out_steps = self._curve_steps * min(20, max(10, steps // self._curve_steps // 5))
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
        return {f"held_out/{name}": value for name, value in scores.items()}

    def _count_skip(self) -> None:
        self._history.skipped_steps += 1
        self._skipped_in_a_row += 1
        step, in_a_row = self._history.step, self._skipped_in_a_row
        require(
            in_a_row < MOST_SKIPPED_IN_A_ROW,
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
