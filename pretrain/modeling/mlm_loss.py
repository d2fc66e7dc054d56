"""The masked-LM loss, the costliest layer of a small model, and ELECTRA's samples from it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gumun.pretrain.data.passages import UNLABELLED

MASKED_LOGIT = -1e9
# This many logits fit in a CPU's cache.
_LOGITS_AT_ONCE = 1 << 20


class Decoder(NamedTuple):
    """An output layer that is not a module. weight: [pieces, width]. bias: [pieces]."""

    weight: Tensor
    bias: Tensor


class Sampling(NamedTuple):
    """draws: [predictions], uniform in [0, 1]. excluded: the ids that are never sampled."""

    draws: Tensor
    excluded: Tensor


def masked_lm_loss(
    states: Tensor, decoder: nn.Linear | Decoder, targets: Tensor, sampling: Sampling | None = None
) -> tuple[Tensor, Tensor]:
    """The `class_totals`, and a sampled piece for each prediction (its target, without `sampling`).

    states: [predictions, width]. targets: [predictions].
    """
    weight: Tensor = decoder.weight
    bias: Tensor = decoder.bias
    if states.is_cpu and not (torch.is_autocast_enabled("cpu") or torch.compiler.is_compiling()):
        return _FusedCpuLoss.apply(states, weight, bias, targets, sampling)
    if not states.is_cpu:
        weight, bias = pad_vocabulary(weight, bias)
    log_probs = F.linear(states, weight, bias).log_softmax(-1, dtype=torch.float32)
    samples = sample_pieces(log_probs.detach().exp(), *sampling) if sampling else targets
    return class_totals(log_probs, targets), samples


def pad_vocabulary(weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """A GPU multiplies fastest at a multiple of 64 pieces. The extra ones have probability 0.

    weight: [pieces, width]. bias: [pieces].
    """
    extra = -len(bias) % 64
    return F.pad(weight, (0, 0, 0, extra)), F.pad(bias, (0, extra), value=MASKED_LOGIT)


def sample_pieces(weights: Tensor, draws: Tensor, excluded: Tensor) -> Tensor:
    """Sample by the inverse CDF: one random number a row, where Gumbel noise takes one a piece.

    weights: [predictions, pieces], in proportion to the probabilities. Returns [predictions].
    """
    cdf = weights.index_fill(1, excluded, 0).cumsum_(-1)
    # A draw of 0 would find the first piece, whatever its probability.
    found = torch.searchsorted(cdf, draws[:, None].clamp(min=1e-9) * cdf[:, -1:])[:, 0]
    # A NaN sorts past the end. The step is then skipped, but its index must be valid.
    return torch.where(cdf[:, -1].isnan(), 0, found)


def class_totals(log_probs: Tensor, targets: Tensor) -> Tensor:
    """Summed loss, right answers and count. log_probs: [n, classes]. targets: [n]. Returns [3]."""
    loss = F.nll_loss(log_probs, targets, ignore_index=UNLABELLED, reduction="sum")
    correct = log_probs.argmax(-1) == targets
    return torch.stack([loss, correct.sum(), (targets != UNLABELLED).sum()])


class _FusedCpuLoss(torch.autograd.Function):
    """Works out the gradients along with the loss, in place and for a few rows at a time.

    Autograd would make four arrays of [predictions, pieces], which takes longer than the products.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        sampling: Sampling | None,
    ) -> tuple[Tensor, Tensor]:
        grad_states, grad_weight, grad_bias = ctx.gradients = [
            torch.zeros_like(part) for part in (states, weight, bias)
        ]
        labelled, pieces = (targets != UNLABELLED)[:, None], targets.clamp(min=0)[:, None]
        totals, samples = states.new_tensor([0, 0, labelled.sum()]), targets.clone()
        at_once = max(64, _LOGITS_AT_ONCE // len(bias))
        for some in (slice(at, at + at_once) for at in range(0, len(states), at_once)):
            logits = torch.addmm(bias, states[some], weight.T)
            own = logits.sub_(logits.amax(1, keepdim=True)).gather(1, pieces[some])
            exps = logits.exp_()
            total = exps.sum(1, keepdim=True)
            totals[0] += ((total.log() - own) * labelled[some]).sum()
            totals[1] += ((own == 0) & labelled[some]).sum()
            if sampling:
                samples[some] = sample_pieces(exps, sampling.draws[some], sampling.excluded)
            if states.requires_grad:
                errors, scale = exps.scatter_add_(1, pieces[some], -total), labelled[some] / total
                grad_states[some] = errors @ weight * scale
                grad_weight.addmm_(errors.T, states[some] * scale)
                grad_bias.addmv_(errors.T, scale[:, 0])
        return totals, samples

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * outer[0][0] for gradient in ctx.gradients), None, None
