"""Guessing a masked piece among a sample of its rivals, so that a large vocabulary costs little.

Common pieces are always rivals. A rare one is drawn by its frequency, and stands for those that
are not, so the sum under the softmax is right on average (Bengio and Senécal 2008).
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.mlm_loss import NEVER, Sampling, sample_pieces, tally_classes


class Rivals(NamedTuple):
    """Different pieces, and the log of the chance that each had to be drawn. Both are [count]."""

    pieces: Tensor
    log_chances: Tensor

    def guess(
        self, states: Tensor, decoder: nn.Linear, targets: Tensor, sampling: Sampling | None = None
    ) -> tuple[Tensor, Tensor]:
        """As `guess_pieces`, but between each slot's own piece and these."""
        own = targets.clamp(min=0)
        read, sizes = torch.cat([own, self.pieces]), [len(own), len(self.pieces)]
        own_weight, weight = F.embedding(read, decoder.weight).split(sizes)
        own_bias, bias = F.embedding(read, decoder.bias[:, None])[:, 0].split(sizes)
        right = (states * own_weight).sum(1) + own_bias
        wrong = F.linear(states, weight, bias - self.log_chances)
        logits = torch.cat(
            [right[:, None], wrong.masked_fill(own[:, None] == self.pieces, NEVER)], 1
        )
        log_probs = logits.log_softmax(-1, dtype=torch.float32)
        tally = tally_classes(log_probs, torch.where(targets == UNLABELLED, targets, 0))
        if not sampling:
            return tally, targets
        allowed = F.pad((self.pieces[:, None] != sampling.barred).all(1), (1, 0), value=True)
        found = sample_pieces(log_probs.detach().exp() * allowed, sampling.draws, own[:0])
        return tally, torch.where(found == 0, own, self.pieces[found - 1])


class Lottery:
    """Draws `count` rivals for each step, the same in all its passes and on every rank."""

    def __init__(self, frequencies: Tensor, count: int, seed: int) -> None:
        """frequencies: [pieces], each above 0, on the device that trains."""
        chances = _chances(frequencies.double().cpu(), count)
        self._ends = chances.cumsum(0)[:-1].to(frequencies.device)
        self._log_chances = chances.log().to(frequencies)
        self._points, self._seed = torch.arange(count).to(self._ends), seed

    def draw(self, step: int) -> Rivals:
        """With the chances laid end to end, those under points 1 apart from a random start."""
        start = np.random.default_rng([self._seed, step]).uniform(1e-6, 1 - 1e-6)
        pieces = torch.searchsorted(self._ends, self._points + start)
        return Rivals(pieces, self._log_chances[pieces])


def _chances(frequencies: Tensor, count: int) -> Tensor:
    """In proportion to the frequencies, but none above 1, and `count` in all. Returns [pieces]."""
    rest = frequencies.sort().values.cumsum(0).flip(0)[:count]
    # The scale if the n commonest are certain, for each n. Any but the right n gives a lower one.
    scales = (count - torch.arange(count)) / rest
    return (frequencies * scales.max()).clamp(max=1)
