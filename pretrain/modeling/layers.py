"""A faster forward pass for the layers of BERT and its kin, with the same weights and maths.

It is one function for every layer, so `torch.compile` compiles it once for each width.
DeBERTa and ModernBERT keep transformers' own layers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from gumun.pretrain.devices import has_flash_attention, keep_freed_memory
from gumun.pretrain.settings import ComputeSettings

_DROPOUT_LEVELS = 1 << 16
# Two widths, two lengths and two sizes of micro-batch already reach torch's limit of 8.
_MAX_GRAPHS = 64
_BERT_LAYERS = ("BertLayer", "ElectraLayer", "RobertaLayer", "XLMRobertaLayer")
_LAYERS = (*_BERT_LAYERS, "AlbertLayer", "TransformerBlock")


class Layer(NamedTuple):
    """The parts of a layer, under the same names for every model."""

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
        torch._dynamo.config.recompile_limit = _MAX_GRAPHS
        train = torch.compile(run_layer, dynamic=False)
    if compute.activation_checkpointing:
        train = partial(checkpoint, train, use_reentrant=False)
    layers, has_flash = find_layers(objective), has_flash_attention(compute, device)
    for module, layer in layers.items():
        head_width = layer.attention_output.in_features // layer.heads
        flash = has_flash and head_width % 8 == 0 and head_width <= 128
        module.forward = partial(_forward, module, layer, train, flash)
    if compute.activation_checkpointing and not layers:
        encoder: Any = objective.encoder
        encoder.gradient_checkpointing_enable({"use_reentrant": False})


def _forward(
    module: nn.Module,
    layer: Layer,
    train: Callable[..., Tensor],
    flash: bool,
    states: Tensor,
    mask: Tensor | None = None,
    *_: object,
    starts: Tensor | None = None,
    **__: object,
) -> Tensor:
    if flash and starts is not None:
        torch._dynamo.maybe_mark_dynamic(mask := starts, 0)
    # A projection gives the first layer bf16, for which it would be compiled a second time.
    return (train if module.training else run_layer)(layer, states.float(), mask, module.training)


def find_layers(model: nn.Module) -> dict[nn.Module, Layer]:
    """They are told by name, since importing every model's module takes seconds."""
    return {one: parts_of(one) for one in model.modules() if type(one).__name__ in _LAYERS}


def run_layer(layer: Layer, states: Tensor, mask: Tensor | None, training: bool) -> Tensor:
    """states: [rows, length, width].

    mask: [rows, 1, length, length], added to the logits; or for flash attention, `Batch.starts`.
    """
    # On a CPU, torch's own attention and dropout take as long as all the matrix products.
    attend: Any = cpu_attention if states.is_cpu else F.scaled_dot_product_attention
    if mask is not None and mask.ndim == 1:
        attend = flash_attention
    weight = torch.cat([projection.weight for projection in layer.projections])
    bias = torch.cat([projection.bias for projection in layer.projections])
    projected = F.linear(states, weight, bias).unflatten(-1, (3, layer.heads, -1))
    query, key, value = (part.transpose(1, 2) for part in projected.unbind(2))
    read = attend(query, key, value, mask, layer.dropouts[0] * training)
    return _after_attention(layer, states, read, training)


def run_last_layer(
    layer: Layer, states: Tensor, own: Tensor, mask: Tensor, training: bool
) -> Tensor:
    """The layer's output for `own` [rows, n, width] alone, which are some of `states`.

    Of the others it needs only keys and values. mask: [rows, 1, n, length].
    """
    attend = cpu_attention if states.is_cpu else F.scaled_dot_product_attention
    query, key, value = (
        projection(inputs).unflatten(2, (layer.heads, -1)).transpose(1, 2)
        for projection, inputs in zip(layer.projections, (own, states, states), strict=True)
    )
    read = attend(query, key, value, mask, layer.dropouts[0] * training)
    return _after_attention(layer, own, read, training)


def _after_attention(layer: Layer, states: Tensor, read: Tensor, training: bool) -> Tensor:
    _, of_mix, of_output = layer.dropouts if training else (0.0, 0.0, 0.0)
    drop = cpu_dropout if states.is_cpu else F.dropout
    mixed = layer.attention_output(read.transpose(1, 2).flatten(2))
    states = layer.attention_norm(states + drop(mixed, of_mix))
    output = layer.ffn_out(layer.activation(layer.ffn_in(states)))
    return layer.ffn_norm(states + drop(output, of_output))


def parts_of(layer: Any) -> Layer:
    own = layer.attention
    if type(layer).__name__ in _BERT_LAYERS:
        own, mixing, inner = own.self, own.output, layer.intermediate
        return Layer(
            (own.query, own.key, own.value),
            *(mixing.dense, mixing.LayerNorm),
            *(inner.dense, inner.intermediate_act_fn, layer.output.dense, layer.output.LayerNorm),
            heads=own.num_attention_heads,
            dropouts=(own.dropout.p, mixing.dropout.p, layer.output.dropout.p),
        )
    if type(layer).__name__ == "AlbertLayer":
        return Layer(
            (own.query, own.key, own.value),
            *(own.dense, own.LayerNorm),
            *(layer.ffn, layer.activation, layer.ffn_output, layer.full_layer_layer_norm),
            heads=own.num_attention_heads,
            dropouts=(own.attention_dropout.p, own.output_dropout.p, 0.0),
        )
    return Layer(  # DistilBERT's.
        (own.q_lin, own.k_lin, own.v_lin),
        *(own.out_lin, layer.sa_layer_norm),
        *(layer.ffn.lin1, layer.ffn.activation, layer.ffn.lin2, layer.output_layer_norm),
        heads=own.n_heads,
        dropouts=(own.dropout.p, 0.0, layer.ffn.dropout.p),
    )


def flash_attention(query: Tensor, key: Tensor, value: Tensor, starts: Any, p: float) -> Tensor:
    """Attention within each passage, with no mask. Each is [rows, heads, length, width].

    torch's `varlen_attn` calls the same kernel, but offers no dropout.
    """
    rows, _, length, _ = query.shape
    flat = (part.transpose(1, 2).flatten(0, 1) for part in (query, key, value))
    kernel = torch.ops.aten._flash_attention_forward
    read = kernel(
        *flat, starts, starts, length, length, p, is_causal=False, return_debug_mask=False
    )
    return read[0].unflatten(0, (rows, length)).transpose(1, 2)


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
    kept = (bits >= round(rate * _DROPOUT_LEVELS)).reshape(states.shape)
    # The mask stays in fp32, since bf16 would round the factor.
    return states * torch.from_numpy(kept.view(np.uint8)).float().mul_(1 / (1 - rate))
