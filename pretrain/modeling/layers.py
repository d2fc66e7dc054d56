"""One forward pass for ALBERT's layers and ELECTRA's, over transformers' own weights.

It is one function for every layer, so `torch.compile` compiles it once for each width.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.models.albert.modeling_albert import AlbertLayer
from transformers.models.electra.modeling_electra import ElectraLayer

from gumun.pretrain.training import cpu


class Layer(NamedTuple):
    """The parts of a layer, under the same names for both models."""

    projections: tuple[nn.Linear, nn.Linear, nn.Linear]
    mix: nn.Linear
    first_norm: nn.LayerNorm
    widen: nn.Linear
    activation: Callable[[Tensor], Tensor]
    narrow: nn.Linear
    second_norm: nn.LayerNorm
    heads: int
    # Of the attention's weights, of its output, and of the feed-forward network's output.
    dropouts: tuple[float, float, float]


def find_layers(model: nn.Module) -> dict[nn.Module, Layer]:
    kinds = AlbertLayer | ElectraLayer
    return {module: _parts(module) for module in model.modules() if isinstance(module, kinds)}


def run_layer(layer: Layer, states: Tensor, mask: Tensor | None, training: bool) -> Tensor:
    """states: [rows, length, width]. mask: [rows, 1, length, length], added to the logits."""
    of_weights, of_mix, of_output = layer.dropouts if training else (0.0, 0.0, 0.0)
    attend, drop = (cpu.attend, cpu.drop) if states.is_cpu else (_attend, F.dropout)
    weight = torch.cat([projection.weight for projection in layer.projections])
    bias = torch.cat([projection.bias for projection in layer.projections])
    projected = F.linear(states, weight, bias).unflatten(-1, (3, layer.heads, -1))
    query, key, value = (part.transpose(1, 2) for part in projected.unbind(2))
    read = attend(query, key, value, mask, of_weights).transpose(1, 2).flatten(2)
    states = layer.first_norm(states + drop(layer.mix(read), of_mix))
    output = layer.narrow(layer.activation(layer.widen(states)))
    return layer.second_norm(states + drop(output, of_output))


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, share: float) -> Tensor:
    return F.scaled_dot_product_attention(query, key, value, mask, share)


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
