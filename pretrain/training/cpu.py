"""Attention and dropout for a CPU, where torch's own take as long as all the matrix products."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

_LEVELS = 1 << 16


def suit_cpu(objective: nn.Module) -> None:
    """Change the layers of an objective's models in place. The weights stay as they are."""
    AttentionInterface.register("gumun-cpu", _attend)
    for model in objective.children():
        model.set_attn_implementation("gumun-cpu")  # type: ignore[operator]
    for parent in list(objective.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Dropout):
                setattr(parent, name, _Dropout(child.p))


def drop(states: Tensor, share: float) -> Tensor:
    """Dropout by 16 random bits an element. They are seeded from torch, so that runs repeat."""
    if not share:
        return states
    stream = np.random.SFC64(int(torch.randint(1 << 62, ())))
    bits = stream.random_raw(-(-states.numel() // 4)).view(np.uint16)[: states.numel()]
    kept = torch.from_numpy((bits >= round(share * _LEVELS)).view(np.uint8)).view(states.shape)
    # Scaling the mask would round the factor to bf16.
    return (states * kept.to(states.dtype)).mul_(1 / (1 - share))


class _Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        return drop(states, self.p * self.training)


def _attend(
    _module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    *,
    scaling: float,
    dropout: float,
    **_: object,
) -> tuple[Tensor, None]:
    """Each is [rows, heads, length, width]. `mask` is added to the logits."""
    logits = (query * scaling) @ key.mT
    weights = (logits if mask is None else logits.add_(mask)).softmax(-1)
    return (drop(weights, dropout) @ value).transpose(1, 2), None
