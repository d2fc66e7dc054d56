"""Attention and dropout for a CPU, where torch's own take as long as all the matrix products."""

import numpy as np
import torch
from torch import Tensor

_LEVELS = 1 << 16


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, share: float) -> Tensor:
    """Each is [rows, heads, length, width]. `mask` is added to the logits."""
    logits = (query * query.size(-1) ** -0.5) @ key.mT
    weights = (logits if mask is None else logits.add_(mask)).softmax(-1)
    return drop(weights, share) @ value


def drop(states: Tensor, share: float) -> Tensor:
    """Dropout by 16 random bits an element. They are seeded from torch, so that runs repeat."""
    if not share:
        return states
    stream = np.random.SFC64(int(torch.randint(1 << 62, ())))
    bits = stream.random_raw(-(-states.numel() // 4)).view(np.uint16)[: states.numel()]
    kept = torch.from_numpy((bits >= round(share * _LEVELS)).view(np.uint8)).view(states.shape)
    # Scaling the mask would round the factor to bf16.
    return (states * kept.to(states.dtype)).mul_(1 / (1 - share))
