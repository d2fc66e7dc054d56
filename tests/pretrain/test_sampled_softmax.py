import pytest
import torch

from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.mlm_loss import Sampling, masked_lm_loss
from gumun.pretrain.modeling.sampled_softmax import NegativeSampler

PIECES = 60
FREQUENCIES = 1 / (1 + torch.randperm(PIECES, generator=torch.Generator().manual_seed(0)))


def predictions(count):
    torch.manual_seed(0)
    decoder, states = torch.nn.Linear(8, PIECES), torch.randn(count, 8, requires_grad=True)
    return states, decoder, torch.randint(PIECES, (count,))


@pytest.mark.parametrize("count", [1, 20, PIECES - 1])
def test_each_piece_is_drawn_as_often_as_its_chance_says_and_never_twice(count):
    sampler, shares, said = NegativeSampler(FREQUENCIES, count, 0), *torch.zeros(2, PIECES)
    for step in range(2000):
        pieces, log_inclusion = sampler.draw(step)
        assert len(pieces.unique()) == count
        shares[pieces] += 1 / 2000
        said[pieces] = log_inclusion.exp()
    torch.testing.assert_close(shares, said, atol=0.03, rtol=0)
    assert said[FREQUENCIES.argsort()].diff().min() >= 0


def test_with_every_piece_a_rival_the_loss_and_gradients_are_the_full_softmax_s():
    states, decoder, targets = predictions(50)
    targets[::7] = UNLABELLED
    results = []
    for loss in (masked_lm_loss, NegativeSampler(FREQUENCIES, PIECES, 0).draw(0).loss):
        totals, _ = loss(states, decoder, targets)
        results.append([totals, *torch.autograd.grad(totals[0], [states, *decoder.parameters()])])
    torch.testing.assert_close(*results)


def test_the_sum_under_the_softmax_is_right_on_average():
    """With one prediction, e to the loss is that sum over the target's own term."""
    one, sampler = predictions(1), NegativeSampler(FREQUENCIES, 20, 0)
    sums = torch.stack([sampler.draw(step).loss(*one)[0][0].exp() for step in range(1000)])
    assert sums.std() > 1
    assert sums.mean().item() == pytest.approx(masked_lm_loss(*one)[0][0].exp().item(), rel=0.02)


def test_samples_follow_the_probabilities_and_are_never_barred():
    state, decoder, target = predictions(1)
    excluded, draws = (target + torch.tensor([1, 2])) % PIECES, (torch.arange(5000) + 0.5) / 5000
    negatives = NegativeSampler(FREQUENCIES, PIECES, 0).draw(0)
    _, samples = negatives.loss(
        state.expand(5000, -1), decoder, target.expand(5000), Sampling(draws, excluded)
    )
    expected = decoder(state)[0].index_fill(0, excluded, -torch.inf).softmax(0)
    shares = samples.bincount(minlength=PIECES) / 5000
    torch.testing.assert_close(shares, expected, atol=3e-4, rtol=0)
    assert not shares[excluded].any()
