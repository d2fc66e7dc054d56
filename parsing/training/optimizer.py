"""Adam with a separate learning rate for the encoder, its schedule, and an EMA of the weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from gumun.parsing.settings import TrainingSettings

WARMUP_SHARE = 0.05
PLATEAU_DECAY = 0.75
# Pretrained weights need the high beta2 that they were trained with.
_ENCODER_BETAS = (0.9, 0.999)
_ENCODER_PREFIX = "features.parts.encoder.encoder."


def restore(network: nn.Module, snapshot: list[Tensor]) -> None:
    """Set the weights that are not frozen to those of an optimiser's snapshot."""
    trained = (weight for weight in network.parameters() if weight.requires_grad)
    for weight, saved in zip(trained, snapshot, strict=True):
        weight.detach().copy_(saved)


class Optimizer:
    """Trains the weights of `network` that are not frozen, for at most `steps` steps."""

    def __init__(self, network: nn.Module, settings: TrainingSettings, steps: int) -> None:
        named = [(name, w) for name, w in network.named_parameters() if w.requires_grad]
        self.weights = [weight for _, weight in named]
        self.network, self.settings, self.steps = network, settings, steps
        self.step_count = self.plateaus = 0
        self.means = self.snapshot() if settings.averaging else []
        own = [weight for name, weight in named if not name.startswith(_ENCODER_PREFIX)]
        pretrained = [weight for name, weight in named if name.startswith(_ENCODER_PREFIX)]
        groups = [
            {"params": own, "peak": settings.learning_rate, "betas": settings.betas},
            {"params": pretrained, "peak": settings.encoder_learning_rate, "betas": _ENCODER_BETAS},
        ]
        self.adam = torch.optim.Adam(groups, fused=True)

    def step(self, loss: Tensor) -> None:
        """Take one step down `loss`, unless its gradient is not finite."""
        self.adam.zero_grad()
        loss.backward()
        self.step_count += 1
        norm = nn.utils.clip_grad_norm_(self.weights, self.settings.clip)
        # As a gradient scaler does it: Adam skips the step, and the host never waits for the norm.
        self.adam.found_inf = (~norm.isfinite()).float()  # type: ignore[attr-defined]
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * self._rate_factor()
        self.adam.step()
        # The decay starts low, so that the random initial weights soon leave the average.
        decay = min(self.settings.averaging, self.step_count / (self.step_count + 9))
        if self.means:
            torch._foreach_lerp_(self.means, [w.detach() for w in self.weights], 1 - decay)

    def _rate_factor(self) -> float:
        if self.settings.schedule == "plateau":
            return PLATEAU_DECAY**self.plateaus
        done = self.step_count / (self.steps + 1)
        return min(done / WARMUP_SHARE, (1 - done) / (1 - WARMUP_SHARE))

    def snapshot(self) -> list[Tensor]:
        return [weight.detach().clone() for weight in self.weights]

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Inside, the network has the mean weights, if a mean is kept."""
        if not self.means:
            yield
            return
        latest = self.snapshot()
        restore(self.network, self.means)
        yield
        restore(self.network, latest)

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": [weight.detach() for weight in self.weights],
            "means": self.means,
            "adam": self.adam.state_dict(),
            "counts": (self.step_count, self.plateaus),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        restore(self.network, state["weights"])
        self.means = [mean.to(self.weights[0].device) for mean in state["means"]]
        self.adam.load_state_dict(state["adam"])
        self.step_count, self.plateaus = state["counts"]
