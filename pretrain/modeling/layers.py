"""A faster forward pass for ALBERT's layers and ELECTRA's, with the same weights and maths.

It is one function for every layer, so `torch.compile` compiles it once for each width.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from transformers.models.albert.modeling_albert import AlbertLayer
from transformers.models.electra.modeling_electra import ElectraLayer

from gumun.pretrain.devices import keep_freed_memory
from gumun.pretrain.settings import ComputeSettings

_DROPOUT_LEVELS = 1 << 16


class Layer(NamedTuple):
    """The parts of a layer, under the same names for both models."""

    projections: tuple[nn.Linear, nn.Linear, nn.Linear]
    attention_output: nn.Linear
    attention_norm: nn.LayerNorm
    ffn_in: nn.Linear
    activation: Callable[[Tensor], Tensor]
    ffn_out: nn.Linear
    ffn_norm: nn.LayerNorm
    heads: int
    # Of the attention's weights, of its output, and of the feed-forward network's output.
    dropouts: tuple[float, float, float]


def use_fast_layers(objective: nn.Module, compute: ComputeSettings, device: torch.device) -> None:
    """Replace each layer's forward pass. The weights, and so the export, stay as they are."""
    if device.type == "cpu":
        keep_freed_memory()
    # Compiled per layer: a whole graph takes minutes, and would delay the all-reduce to its end.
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


def find_layers(model: nn.Module) -> dict[nn.Module, Layer]:
    kinds = AlbertLayer | ElectraLayer
    return {module: _parts(module) for module in model.modules() if isinstance(module, kinds)}


def run_layer(layer: Layer, states: Tensor, mask: Tensor | None, training: bool) -> Tensor:
    """states: [rows, length, width]. mask: [rows, 1, length, length], added to the logits."""
    of_weights, of_mix, of_output = layer.dropouts if training else (0.0, 0.0, 0.0)
    # On a CPU, torch's own attention and dropout take as long as all the matrix products.
    attend = cpu_attention if states.is_cpu else F.scaled_dot_product_attention
    drop = cpu_dropout if states.is_cpu else F.dropout
    weight = torch.cat([projection.weight for projection in layer.projections])
    bias = torch.cat([projection.bias for projection in layer.projections])
    projected = F.linear(states, weight, bias).unflatten(-1, (3, layer.heads, -1))
    query, key, value = (part.transpose(1, 2) for part in projected.unbind(2))
    read = attend(query, key, value, mask, of_weights).transpose(1, 2).flatten(2)
    states = layer.attention_norm(states + drop(layer.attention_output(read), of_mix))
    output = layer.ffn_out(layer.activation(layer.ffn_in(states)))
    return layer.ffn_norm(states + drop(output, of_output))


def _parts(layer: Any) -> Layer:
    if isinstance(layer, AlbertLayer):
        own = layer.attention
        return Layer(
            (own.query, own.key, own.value),
            *(own.dense, own.LayerNorm),
            *(layer.ffn, layer.activation, layer.ffn_output, layer.full_layer_layer_norm),
            heads=own.num_attention_heads,
            dropouts=(own.attention_dropout.p, own.output_dropout.p, 0.0),
        )
    own, mixing, inner = layer.attention.self, layer.attention.output, layer.intermediate
    return Layer(
        (own.query, own.key, own.value),
        *(mixing.dense, mixing.LayerNorm),
        *(inner.dense, inner.intermediate_act_fn, layer.output.dense, layer.output.LayerNorm),
        heads=own.num_attention_heads,
        dropouts=(own.dropout.p, mixing.dropout.p, layer.output.dropout.p),
    )


def cpu_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, p: float
) -> Tensor:
    """Each is [rows, heads, length, width]. `mask` is added to the logits."""
    logits = (query * query.size(-1) ** -0.5) @ key.mT
    weights = (logits if mask is None else logits.add_(mask)).softmax(-1)
    return cpu_dropout(weights, p) @ value


def cpu_dropout(states: Tensor, rate: float) -> Tensor:
    """Dropout by 16 random bits an element. They are seeded from torch, so that runs repeat."""
    if not rate:
        return states
    stream = np.random.SFC64(int(torch.randint(1 << 62, ())))
    bits = stream.random_raw(-(-states.numel() // 4)).view(np.uint16)[: states.numel()]
    kept = (bits >= round(rate * _DROPOUT_LEVELS)).view(np.uint8).reshape(states.shape)
    # Scaling the mask would round the factor to bf16.
    return (states * torch.from_numpy(kept).to(states.dtype)).mul_(1 / (1 - rate))
