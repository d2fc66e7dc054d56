"""The small heads that learn from an encoder's states. They run on the CPU, for the same result."""

from collections.abc import Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from gumun.parsing.inputs.batches import shuffled_batches
from gumun.parsing.models.losses import FORBIDDEN, NO_LABEL
from gumun.parsing.probe.tasks import Item

_ARC_WIDTH = 64
_FARTHEST = 8
_BATCH = 32
_STEPS, _MOST_EPOCHS = 600, 30
_LEARNING_RATE = 5e-3
_DROPOUT = 0.2
_LABEL_DECAY = 0.01


class Example(NamedTuple):
    """states: [eojeols, width]. heads, labels: [eojeols], where the root is its own head."""

    states: Tensor
    heads: Tensor
    labels: Tensor


def count_correct(items: Sequence[Item], states: Sequence[Tensor], seed: int) -> list[int]:
    """Learn from the items that are not tested, and count what is right in each of the others."""
    learnt = [number for number, item in enumerate(items) if not item.tested]
    names = sorted({label for number in learnt for label in items[number].labels})
    labels = {name: index for index, name in enumerate(names)}
    # Each encoder has a scale of its own, and a young one puts all its states near one point.
    spread, mean = torch.std_mean(torch.cat([states[n] for n in learnt]), 0, correction=0)
    sides: dict[bool, list[Example]] = {False: [], True: []}
    for item, own in zip(items, states, strict=True):
        heads = [head - 1 if head else word for word, head in enumerate(item.heads)]
        gold = [labels.get(label, NO_LABEL) for label in item.labels]
        scaled = (own - mean) / (spread + 1e-4)
        sides[item.tested].append(Example(scaled, torch.tensor(heads), torch.tensor(gold)))
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        if items[0].heads:
            return _parse(sides[False], sides[True], len(labels), seed)
        return _classify(sides[False], sides[True], len(labels))


class _TreeHead(nn.Module):
    """A bilinear score for each arc, and a linear one for its label.

    It is told the distances, so that an encoder earns nothing for knowing where a word stands.
    """

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.widths = [_ARC_WIDTH, _ARC_WIDTH, 2 * _FARTHEST + 1, labels, labels]
        self.roles = nn.Linear(width, sum(self.widths))

    def forward(self, states: Tensor, mask: Tensor, heads: Tensor | None) -> tuple[Tensor, Tensor]:
        """The scores of heads, [sentences, words, heads], and of labels for `heads` or the best."""
        modifier, header, reach, own, governed = self.roles(states).split(self.widths, -1)
        places = torch.arange(mask.size(1))
        distances = (places - places[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        arcs = modifier @ header.mT / _ARC_WIDTH**0.5
        arcs = arcs + reach.gather(2, distances.expand_as(arcs))
        arcs = arcs.where(mask[:, None], FORBIDDEN)
        heads = arcs.argmax(-1) if heads is None else heads
        return arcs, own + governed.gather(1, heads[..., None].expand_as(governed))


def _parse(train: list[Example], test: list[Example], labels: int, seed: int) -> list[int]:
    head = _TreeHead(train[0].states.size(1), labels)
    lengths = [len(example.heads) for example in train]
    steps = min(_STEPS, _MOST_EPOCHS * -(-len(train) // _BATCH))
    optimizer = torch.optim.Adam(head.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    epochs = (shuffled_batches(lengths, _BATCH, [seed, epoch]) for epoch in count())
    for numbers in islice(chain.from_iterable(epochs), steps):
        states, heads, gold = (
            pad_sequence(list(field), batch_first=True)
            for field in zip(*(train[number] for number in numbers), strict=True)
        )
        mask = torch.arange(heads.size(1)) < torch.tensor([[lengths[n]] for n in numbers])
        # One mask for a whole sentence costs far less to draw than one for each word.
        states = states * nn.functional.dropout(torch.ones_like(states[:, :1]), _DROPOUT)
        arcs, scores = head(states, mask, heads)
        optimizer.zero_grad()
        (
            cross_entropy(arcs[mask], heads[mask]) + cross_entropy(scores[mask], gold[mask])
        ).backward()
        optimizer.step()
        schedule.step()

    head.requires_grad_(False)
    right = []
    for states, heads, gold in test:
        arcs, scores = head(states[None], torch.ones(1, len(heads), dtype=torch.bool), None)
        right.append(int(((arcs.argmax(-1) == heads) & (scores.argmax(-1) == gold)).sum()))
    return right


def _classify(train: list[Example], test: list[Example], labels: int) -> list[int]:
    """Logistic regression. It has one best answer, so no seed plays a part."""
    states, _, gold = map(torch.cat, zip(*train, strict=True))
    weight = torch.zeros(labels, states.size(1), requires_grad=True)
    bias = torch.zeros(labels, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weight, bias], max_iter=200, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = cross_entropy(states @ weight.T + bias, gold) + _LABEL_DECAY * weight.square().sum()
        value.backward()
        return value.detach()

    optimizer.step(loss)
    states, _, gold = map(torch.cat, zip(*test, strict=True))
    return ((states @ weight.T + bias).argmax(-1) == gold).long().tolist()
