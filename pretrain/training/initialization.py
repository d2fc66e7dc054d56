"""Initial weights that take a small encoder off the unigram plateau.

From transformers' own, attention is uniform, so no gradient tells a token where its neighbours
are, and a small model predicts piece frequencies for thousands of steps. Here attention starts out
local: positions are sinusoids, whose dot product falls with distance; the projection from the
embeddings keeps dot products; and each head's keys start close to its queries.
"""

import math

import torch
from torch import Tensor, nn

QUERY_GAIN = 1.0
POSITION_GAIN = 1.0


@torch.no_grad()
def initialize_locally(model: nn.Module, unigram_log_probs: Tensor) -> None:
    """Change a freshly built objective in place. unigram_log_probs: [pieces]."""
    modules = dict(model.named_modules())
    for name, module in modules.items():
        role = name.rpartition(".")[2]
        if isinstance(module, nn.Embedding) and role == "position_embeddings":
            module.weight.copy_(
                _sinusoids(*module.weight.shape) * module.weight.std() * POSITION_GAIN
            )
        elif not isinstance(module, nn.Linear):
            continue
        elif role in ("embedding_hidden_mapping_in", "embeddings_project"):
            gain = math.sqrt(max(1, module.out_features / module.in_features))
            nn.init.orthogonal_(module.weight, gain)
        elif role == "key":
            query = model.get_parameter(name.removesuffix("key") + "query.weight")
            nn.init.normal_(query, std=QUERY_GAIN / math.sqrt(module.in_features))
            module.weight.add_(query)
        elif role in ("decoder", "generator_lm_head"):
            # With frequencies in the bias from the start, the embeddings are free for context.
            module.bias.copy_(unigram_log_probs)


def _sinusoids(positions: int, width: int) -> Tensor:
    """[positions, width], of variance 1, with wavelengths from 4 tokens to a few sentences."""
    frequencies = torch.logspace(math.log10(math.pi / 2), -1.5, (width + 1) // 2)
    angles = torch.arange(positions)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width] * math.sqrt(2)
