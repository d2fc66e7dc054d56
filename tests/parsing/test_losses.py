import pytest
import torch

from gumun.parsing.models.losses import (
    FORBIDDEN,
    arc_loss,
    cross_entropy,
    gold_probability,
    local_hinge,
)
from gumun.parsing.settings import TrainingSettings

# Figures 2a and 2b of Lee et al. (2020). The gold head is the first.
FIGURES = torch.tensor([[0.5, 0, 0, 0.1, 0.4], [0.5, 0.1, 0.2, 0.1, 0.1]]).log().clamp(FORBIDDEN)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (gold_probability, [0.693, 0.693]),
        (cross_entropy, [1.309, 1.232]),
        (local_hinge, [0.777, 0.084]),
    ],
)
def test_the_paper_s_worked_figures(loss, expected):
    assert loss(FIGURES, torch.tensor([0, 0])).tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("loss", ["mgp", "ce", "hinge", "crf"])
@pytest.mark.parametrize("wrong", [False, True])
def test_extreme_scores_give_a_finite_loss_and_gradient(loss, wrong):
    gold = torch.tensor([[2 if wrong else 1, 2, 2]])
    scores = (1e4 * torch.eye(3)[[1, 2, 2]])[None].requires_grad_()
    value = arc_loss(scores, gold, torch.ones(1, 3).bool(), TrainingSettings(loss=loss))
    value.backward()
    assert 1e4 <= value < 3e4 if wrong else value == 0
    assert scores.grad.isfinite().all()


def test_a_word_without_a_rival_has_no_hinge():
    assert local_hinge(torch.tensor([[0, FORBIDDEN]]), torch.tensor([0])) == 0


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"loss": "mgp"}, 0.693),
        ({"loss": "ce"}, 1.309),
        ({"loss": "hinge", "margin": 2, "mgp_steps": 1}, 1.777),
    ],
)
def test_the_settings_choose_the_loss_and_padding_adds_none(settings, expected):
    gold, mask = torch.tensor([[0, 0]]), torch.tensor([[True, False]])
    loss = arc_loss(FIGURES[None], gold, mask, TrainingSettings(**settings))
    assert loss.item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("lead", "same_as"), [(0.1, "mgp"), (0.9, "hinge")])
def test_the_hinge_gives_way_to_mgp_while_equal_scores_are_nearly_as_good(lead, same_as):
    scores, gold = torch.tensor([[[0, lead], [0, lead]]]), torch.tensor([[1, 1]])
    mask = torch.ones(1, 2, dtype=torch.bool)
    found = arc_loss(scores, gold, mask, TrainingSettings(loss="hinge"))
    assert found == arc_loss(scores, gold, mask, TrainingSettings(loss=same_as, mgp_steps=1))
