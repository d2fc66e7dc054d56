import pytest
import torch

from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.mlm_loss import Sampling, guess_pieces
from gumun.pretrain.modeling.sampled_softmax import Lottery

PIECES = 60
FREQUENCIES = 1 / (1 + torch.randperm(PIECES, generator=torch.Generator().manual_seed(0)))


def slots(count):
    torch.manual_seed(0)
    decoder, states = torch.nn.Linear(8, PIECES), torch.randn(count, 8, requires_grad=True)
    return states, decoder, torch.randint(PIECES, (count,))


@pytest.mark.parametrize("count", [1, 20, PIECES - 1])
def test_each_piece_is_drawn_as_often_as_its_chance_says_and_never_twice(count):
    lottery, shares, said = Lottery(FREQUENCIES, count, 0), *torch.zeros(2, PIECES)
    for step in range(2000):
        pieces, log_chances = lottery.draw(step)
        assert len(pieces.unique()) == count
        shares[pieces] += 1 / 2000
        said[pieces] = log_chances.exp()
    torch.testing.assert_close(shares, said, atol=0.03, rtol=0)
    assert said[FREQUENCIES.argsort()].diff().min() >= 0


def test_with_every_piece_a_rival_the_loss_and_gradients_are_the_full_softmax_s():
    states, decoder, targets = slots(50)
    targets[::7] = UNLABELLED
    results = []
    for guess in (guess_pieces, Lottery(FREQUENCIES, PIECES, 0).draw(0).guess):
        tally, _ = guess(states, decoder, targets)
        results.append([tally, *torch.autograd.grad(tally[0], [states, *decoder.parameters()])])
    torch.testing.assert_close(*results)


def test_the_sum_under_the_softmax_is_right_on_average():
    """With one slot, e to the loss is that sum over the target's own term."""
    slot, lottery = slots(1), Lottery(FREQUENCIES, 20, 0)
    sums = torch.stack([lottery.draw(step).guess(*slot)[0][0].exp() for step in range(1000)])
    assert sums.std() > 1
    assert sums.mean().item() == pytest.approx(guess_pieces(*slot)[0][0].exp().item(), rel=0.02)


def test_samples_follow_the_probabilities_and_are_never_barred():
    state, decoder, target = slots(1)
    barred, draws = (target + torch.tensor([1, 2])) % PIECES, (torch.arange(5000) + 0.5) / 5000
    rivals = Lottery(FREQUENCIES, PIECES, 0).draw(0)
    _, samples = rivals.guess(
        state.expand(5000, -1), decoder, target.expand(5000), Sampling(draws, barred)
    )
    expected = decoder(state)[0].index_fill(0, barred, -torch.inf).softmax(0)
    shares = samples.bincount(minlength=PIECES) / 5000
    torch.testing.assert_close(shares, expected, atol=3e-4, rtol=0)
    assert not shares[barred].any()
