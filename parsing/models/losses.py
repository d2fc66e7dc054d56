"""Losses over arcs. Scores are [sentences, words, heads], with the root on the diagonal."""

import torch
from torch import Tensor

from gumun.parsing.settings import TrainingSettings

# The score of a head that may not be chosen. Finite, so that no difference of two is NaN.
FORBIDDEN = -1e9
# Of padding, and of a dev label that training never saw.
NO_LABEL = -100
# Without `mgp_steps`, a batch gets MGP unless its mean hinge is below this share of the margin.
_SAFE_HINGE = 0.5


def arc_loss(scores: Tensor, gold: Tensor, mask: Tensor, settings: TrainingSettings) -> Tensor:
    """The loss that `settings` names, summed over a batch. gold, mask: [sentences, words]."""
    if settings.loss == "crf":
        return tree_crf(scores, gold, mask).sum()
    # Padding is scored too, since picking out the words would make the host wait for a GPU.
    log_probs, gold = scores.flatten(0, 1).log_softmax(-1), gold.flatten()
    words = mask.flatten()
    losses = (cross_entropy if settings.loss == "ce" else gold_probability)(log_probs, gold)
    if settings.loss == "hinge":
        hinges = local_hinge(log_probs, gold, margin=settings.margin)
        # Equal scores cost the margin. From anywhere near that, the hinge leads to them and stalls.
        is_safe = hinges.where(words, 0).sum() < _SAFE_HINGE * settings.margin * words.sum()
        losses = hinges if settings.mgp_steps else hinges.where(is_safe, losses)
    return losses.where(words, 0).sum()


def soft_arc_loss(
    scores: Tensor, marginals: Tensor, mask: Tensor, settings: TrainingSettings
) -> Tensor:
    """Cross-entropy with a teacher, over whole trees for `crf` and over each word's heads else.

    A tree's score is the sum of its arcs', so the teacher's marginals are enough.
    marginals: like `scores`, and 0 on padding. Returns the batch's sum.
    """
    if settings.loss != "crf":
        return -(marginals * scores.log_softmax(-1)).sum()
    return log_partition(scores, mask.sum(1)).sum() - (marginals * scores).triu(1).sum()


def gold_probability(log_probs: Tensor, gold: Tensor) -> Tensor:
    """MGP: maximise the gold head's probability.

    log_probs: [words, heads]. gold: [words]. Returns [words].
    """
    return -log_probs.gather(1, gold[:, None])[:, 0]


def cross_entropy(log_probs: Tensor, gold: Tensor) -> Tensor:
    """CE of Lee et al. (2020): MGP, less log(1 − p) of every other head. Shapes as for MGP."""
    # Only the likeliest head can be so near 1 that 1 − p rounds to 0: add up the others instead.
    top = log_probs.argmax(1, keepdim=True)
    others = log_probs.scatter(1, top, FORBIDDEN)
    log_complements = torch.log1p(-others.exp()).scatter(1, top, others.logsumexp(1, keepdim=True))
    return gold_probability(log_probs, gold) - log_complements.scatter(1, gold[:, None], 0).sum(1)


def local_hinge(log_probs: Tensor, gold: Tensor, *, margin: float = 1.0) -> Tensor:
    """Push the gold head `margin` nats above the best wrong one, if any. Shapes as for MGP."""
    wrong = log_probs.scatter(1, gold[:, None], FORBIDDEN).amax(1)
    return (margin + wrong + gold_probability(log_probs, gold)).relu()


def tree_crf(scores: Tensor, gold: Tensor, mask: Tensor) -> Tensor:
    """−log of the gold tree's share of all head-final projective trees. Returns [sentences]."""
    has_head = mask & (gold != torch.arange(gold.size(1), device=gold.device))
    gold_score = scores.gather(2, gold[..., None])[..., 0].where(has_head, 0).sum(1)
    return log_partition(scores, mask.sum(1)) - gold_score


def log_partition(scores: Tensor, lengths: Tensor) -> Tensor:
    """The log of the summed weight of all head-final projective trees. Returns [sentences]."""
    sentences, words, _ = scores.shape
    spans = scores.new_zeros(sentences, words, 1)  # [first word, width], narrowest first
    with_arc = scores.new_zeros(sentences, words, 0)  # [last word, width], widest first
    from_first_word = [spans[:, 0, 0]]
    for width in range(1, words):
        widest = spans[:, 1:, -1] + scores.diagonal(width, 1, 2)
        with_arc = torch.cat([widest[..., None], with_arc[:, 1:]], dim=2)
        inside = (spans[:, :-1] + with_arc).logsumexp(2, keepdim=True)
        spans = torch.cat([spans[:, :-1], inside], dim=2)
        from_first_word.append(inside[:, 0, 0])
    return torch.stack(from_first_word, dim=1).gather(1, lengths[:, None] - 1)[:, 0]
