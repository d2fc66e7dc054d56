"""Initial weights with which a small ALBERT learns sentence order.

Order shows in how one segment's words differ from the other's. From a local start, [CLS] sees
neither, and LAMB shrinks a classifier that reads only noise until it can learn nothing. Here one
dimension holds the segment alone. The last layer's last two heads read one segment each, and
write the difference of their means.
"""

from typing import Any

import torch
from torch import nn

_SEGMENT_SCALE = 0.16
_SEGMENT_LOGIT = 1.4
# A mean over many tokens is small, and would be lost beside the state of [CLS] itself.
_DIFFERENCE_GAIN = 6.0


@torch.no_grad()
def compare_segments(encoder: Any) -> None:
    """Change a locally initialised AlbertForPreTraining in place."""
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
    asked = _SEGMENT_LOGIT / 2 * keys.size(1) ** 0.5
    attention.query.bias.unflatten(0, heads)[-2:, 0] = torch.tensor([-asked, asked])
    values[0], output[0] = values[1], -output[1]
    output *= _DIFFERENCE_GAIN
