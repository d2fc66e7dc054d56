"""The size of a micro-batch: how many tokens go through a model at once."""

from typing import Any

import torch
from torch import nn

from gumun.pretrain.devices import choose_dtype
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings

CPU_TOKENS, MOST_GPU_TOKENS = 2048, 65_536
# The weight, its gradient, LAMB's two moments and its direction, and a copy in bf16.
_BYTES_PER_PARAMETER = 22
# Generous counts of the numbers that a forward pass keeps: for a token in a layer, in widths of
# that layer, and for a masked token, in sizes of the vocabulary.
_LAYER_ACTIVATIONS, _HEAD_ACTIVATIONS = 26, 5
_SHARE_OF_MEMORY = 0.75


def micro_batch_tokens(
    objective: nn.Module, recipe: Recipe, compute: ComputeSettings, device: torch.device
) -> int:
    """`auto` follows the size of a GPU, and not what is free on it, so that a rerun repeats."""
    if compute.micro_batch_tokens != "auto":
        return compute.micro_batch_tokens
    if device.type == "cpu":
        return CPU_TOKENS
    memory = torch.cuda.get_device_properties(device).total_memory
    fitting = tokens_that_fit(objective, recipe, choose_dtype(compute, device), memory)
    return min(MOST_GPU_TOKENS, fitting)


def tokens_that_fit(objective: nn.Module, recipe: Recipe, dtype: torch.dtype, memory: int) -> int:
    """A power of two, which divides most batches, so that few shapes are compiled."""
    configs: list[Any] = [model.config for model in objective.children()]
    widths = sum(config.hidden_size * config.num_hidden_layers for config in configs)
    head = _HEAD_ACTIVATIONS * recipe.mask_share * configs[0].vocab_size
    per_token = _LAYER_ACTIVATIONS * widths * dtype.itemsize + head * torch.float32.itemsize
    fixed = _BYTES_PER_PARAMETER * sum(weight.numel() for weight in objective.parameters())
    fitting = max(1, int((_SHARE_OF_MEMORY * memory - fixed) / per_token))
    return 1 << (fitting.bit_length() - 1)
