"""What makes transformers' models faster or smaller on a device without changing their maths."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gumun.pretrain.devices import keep_freed_memory
from gumun.pretrain.modeling.layers import Layer, find_layers, run_layer
from gumun.pretrain.settings import ComputeSettings


def speed_up(objective: nn.Module, compute: ComputeSettings, device: torch.device) -> None:
    """Give each layer our forward pass. The weights, and so the export, stay as they are."""
    if device.type == "cpu":
        keep_freed_memory()
    # Layer by layer, since a whole graph takes minutes and gives up no gradient until its end.
    compiled = device.type == "cuda" if compute.compile == "auto" else compute.compile
    train: Callable[..., Tensor] = run_layer
    if compiled:
        train = torch.compile(run_layer, dynamic=False)
    if compute.activation_checkpointing:
        train = partial(checkpoint, train, use_reentrant=False)
    for module, layer in find_layers(objective).items():
        module.forward = partial(_forward, module, layer, train)


def _forward(
    module: nn.Module,
    layer: Layer,
    train: Callable[..., Tensor],
    states: Tensor,
    mask: Tensor | None = None,
    *_: object,
    **__: object,
) -> Tensor:
    # A projection gives the first layer bf16, for which it would be compiled a second time.
    return (train if module.training else run_layer)(layer, states.float(), mask, module.training)
