"""Initial weights that keep a small encoder off the unigram plateau.

From transformers' own, attention is uniform and embeddings are noise, so a small model predicts
piece frequencies for thousands of steps. Here it starts as a convolution over counted vectors. A
few dimensions of the embedding hold the position alone, as sinusoids, and each head's queries turn
them by a fixed distance: one head reads the token before, one the token after, and so on. LAMB
moves a matrix by a share of its norm, so none starts small either.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.windows import Windows
from gumun.pretrain.modeling.objectives import Objective
from gumun.pretrain.vectors.ppmi import CooccurrenceCounts

_EMBEDDING_SCALE = 0.08
_LAYER_GAIN = 0.8
# The attention logit of the position that a head is aimed at. Far ones get about 1.
_AIMED_LOGIT = 7.0
_WINDOW, _MAX_WINDOWS, _WINDOWS_AT_ONCE = 512, 40_000, 8000
_SEGMENT_SCALE = 0.16
_SEGMENT_LOGIT = 1.4
# A mean over many tokens is small, and would be lost beside the state of [CLS] itself.
_DIFFERENCE_GAIN = 6.0


@torch.no_grad()
def initialize_locally(objective: Objective, corpus: PackedCorpus) -> None:
    """Change a freshly built objective in place."""
    configs: list[Any] = [model.config for model in objective.children()]
    narrowest = min(config.hidden_size // config.num_attention_heads for config in configs)
    waves = max(1, min(configs[0].embedding_size // 8, narrowest // 2))
    frequencies = torch.logspace(math.log10(2.5), -1.2, waves)
    _embed(objective.encoder.base_model.get_submodule("embeddings"), corpus, frequencies)
    for model in objective.children():
        for name, module in model.named_modules():
            if isinstance(module, nn.Linear):
                _initialize_layer(name, module, model.config, corpus, frequencies)


def _embed(embeddings: nn.Module, corpus: PackedCorpus, frequencies: Tensor) -> None:
    words = embeddings.get_parameter("word_embeddings.weight")
    positions = embeddings.get_parameter("position_embeddings.weight")
    angles, own = torch.arange(len(positions))[:, None] * frequencies, 2 * len(frequencies)
    positions.zero_()[:, :own] = torch.cat([angles.cos(), angles.sin()], dim=1) * math.sqrt(2)
    counted = _ppmi_vectors(corpus, words.size(1) - own)
    words.zero_()[:, own:] = counted.where(counted != 0, torch.randn_like(counted))
    words.mul_(_EMBEDDING_SCALE)
    positions.mul_(_EMBEDDING_SCALE)


def _ppmi_vectors(corpus: PackedCorpus, width: int) -> Tensor:
    """From a bounded sample of the training text. Returns [pieces, width]."""
    ranks = np.argsort(np.argsort(-corpus.unigram_log_probs(), kind="stable"))
    windows = Windows.for_training(corpus, {}, _WINDOW, [0])
    neighbours = CooccurrenceCounts(len(ranks), 2)
    numbers = range(min(windows.per_epoch, _MAX_WINDOWS))
    for start in numbers[::_WINDOWS_AT_ONCE]:
        tokens, _ = windows.read(numbers[start : start + _WINDOWS_AT_ONCE])
        neighbours.add(ranks[tokens])
    return neighbours.vectors(width)[ranks]


def _initialize_layer(
    name: str, layer: nn.Linear, config: Any, corpus: PackedCorpus, frequencies: Tensor
) -> None:
    role = name.rpartition(".")[2]
    # Layer norms give the hidden state variance 1, so a narrower embedding grows on its way in.
    growth = math.sqrt(max(1, config.hidden_size / config.embedding_size))
    if role in ("embedding_hidden_mapping_in", "embeddings_project"):
        nn.init.eye_(layer.weight).mul_(growth)
    elif role in ("query", "key"):
        heads = layer.weight.view(config.num_attention_heads, -1, config.hidden_size)
        gain = math.sqrt(_AIMED_LOGIT * math.sqrt(heads.size(1)) / (2 * len(frequencies))) / growth
        for number, head in enumerate(heads):
            distance = (number // 2 + 1) * (-1) ** (number + 1) if role == "query" else 0
            rotation = _rotation(distance * frequencies)
            head[: len(rotation), : len(rotation)] += gain * rotation
    elif role in ("decoder", "generator_lm_head"):
        # With frequencies in the bias from the start, the embeddings are free for context.
        layer.bias.copy_(torch.from_numpy(corpus.unigram_log_probs()))
    elif ".encoder." in name or "predictions.dense" in name:
        nn.init.normal_(layer.weight, std=_LAYER_GAIN / math.sqrt(layer.in_features))
        if ".encoder." in name and role != "value" and layer.out_features == config.hidden_size:
            layer.weight[: 2 * len(frequencies)] = 0  # The layers leave the position as it is.


def _rotation(angles: Tensor) -> Tensor:
    """Adds `angles` [waves] to those of the cosines and sines: [2 × waves, 2 × waves]."""
    cos, sin = angles.cos().diag(), angles.sin().diag()
    return torch.cat([torch.cat([cos, -sin], dim=1), torch.cat([sin, cos], dim=1)])


@torch.no_grad()
def initialize_segments(encoder: Any) -> None:
    """Change a locally initialised AlbertForPreTraining in place, so that it learns sentence order.

    Order shows in how one segment's words differ from the other's. From a local start, [CLS] sees
    neither, and LAMB shrinks a classifier that reads only noise until it can learn nothing. Here
    one dimension holds the segment alone. The last layer's last two heads read one segment each,
    and write the difference of their means.
    """
    body, config = encoder.albert, encoder.config
    own = min(config.embedding_size, config.hidden_size) - 1
    body.embeddings.word_embeddings.weight[:, own] = 0
    segments = body.embeddings.token_type_embeddings.weight.zero_()
    segments[0, own], segments[1, own] = -_SEGMENT_SCALE, _SEGMENT_SCALE
    layers = [group.albert_layers[0] for group in body.encoder.albert_layer_groups]
    _aim_at_segments(layers[-1].attention, own)
    for layer in layers:
        layer.attention.dense.weight[own] = layer.ffn_output.weight[own] = 0
    nn.init.normal_(body.pooler.weight, std=0.8 / config.hidden_size**0.5)
    nn.init.normal_(encoder.sop_classifier.classifier.weight, std=0.05)


def _aim_at_segments(attention: Any, dimension: int) -> None:
    heads = attention.num_attention_heads, -1
    queries, keys, values, output = (
        weight.unflatten(0, heads)[-2:]
        for weight in (
            attention.query.weight,
            attention.key.weight,
            attention.value.weight,
            attention.dense.weight.T,
        )
    )
    queries.normal_(std=0.02)
    keys.normal_(std=0.02)[:, 0, dimension] = 2
    query_bias = _SEGMENT_LOGIT / 2 * keys.size(1) ** 0.5
    attention.query.bias.unflatten(0, heads)[-2:, 0] = torch.tensor([-query_bias, query_bias])
    values[0], output[0] = values[1], -output[1]
    output *= _DIFFERENCE_GAIN
