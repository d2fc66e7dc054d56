"""Sampled softmax for the masked-LM loss, so that a large vocabulary costs little.

Common pieces are always negatives. A rare one is drawn by its frequency, and stands for those that
are not, so the softmax's denominator is unbiased (Bengio and Senécal 2008). The param `rivals` is
the number of negatives.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.mlm_loss import (
    MASKED_LOGIT,
    Decoder,
    Sampling,
    class_totals,
    sample_pieces,
)


class Negatives(NamedTuple):
    """Distinct pieces, and the log of each one's probability of being drawn. Both are [count]."""

    pieces: Tensor
    log_inclusion: Tensor

    def loss(
        self,
        states: Tensor,
        decoder: nn.Linear | Decoder,
        targets: Tensor,
        sampling: Sampling | None = None,
    ) -> tuple[Tensor, Tensor]:
        """As `masked_lm_loss`, but over each target and these negatives alone."""
        own = targets.clamp(min=0)
        read, sizes = torch.cat([own, self.pieces]), [len(own), len(self.pieces)]
        own_weight, weight = F.embedding(read, decoder.weight).split(sizes)
        own_bias, bias = F.embedding(read, decoder.bias[:, None])[:, 0].split(sizes)
        positive = (states * own_weight).sum(1) + own_bias
        negative = F.linear(states, weight, bias - self.log_inclusion)
        negative = negative.masked_fill(own[:, None] == self.pieces, MASKED_LOGIT)
        log_probs = torch.cat([positive[:, None], negative], 1).log_softmax(-1, dtype=torch.float32)
        totals = class_totals(log_probs, torch.where(targets == UNLABELLED, targets, 0))
        if not sampling:
            return totals, targets
        allowed = F.pad((self.pieces[:, None] != sampling.excluded).all(1), (1, 0), value=True)
        found = sample_pieces(log_probs.detach().exp() * allowed, sampling.draws, own[:0])
        return totals, torch.where(found == 0, own, self.pieces[found - 1])


class NegativeSampler:
    """Draws `count` negatives for each step, the same in all its micro-batches and ranks."""

    def __init__(self, frequencies: Tensor, count: int, seed: int) -> None:
        """frequencies: [pieces], each above 0, on the device that trains."""
        inclusion = _inclusion_probabilities(frequencies.double().cpu(), count)
        self._ends = inclusion.cumsum(0)[:-1].to(frequencies.device)
        self._log_inclusion = inclusion.log().to(frequencies)
        self._points, self._seed = torch.arange(count).to(self._ends), seed

    def draw(self, step: int) -> Negatives:
        """Systematic sampling: points 1 apart, along the probabilities laid end to end."""
        start = np.random.default_rng([self._seed, step]).uniform(1e-6, 1 - 1e-6)
        pieces = torch.searchsorted(self._ends, self._points + start)
        return Negatives(pieces, self._log_inclusion[pieces])


def _inclusion_probabilities(frequencies: Tensor, count: int) -> Tensor:
    """In proportion to the frequencies, but none above 1, and `count` in all. Returns [pieces]."""
    rest = frequencies.sort().values.cumsum(0).flip(0)[:count]
    # For each n, the scale if the n commonest are always drawn. The right n gives the largest.
    scales = (count - torch.arange(count)) / rest
    return (frequencies * scales.max()).clamp(max=1)
