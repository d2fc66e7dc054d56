"""Probing one encoder on a set of tasks. Importing this takes seconds."""

from collections.abc import Generator, Mapping, Sequence
from itertools import chain, count, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.digests import digest
from gumun.base.errors import require
from gumun.base.morphemes import analyze
from gumun.base.progress import Progress
from gumun.parsing.inputs.batches import NO_PIECE, Array, pad, shuffled_batches
from gumun.parsing.inputs.pieces import PieceReader, Pieces
from gumun.parsing.models.features import hidden_states
from gumun.parsing.models.losses import FORBIDDEN, NO_LABEL
from gumun.parsing.models.pretrained import choose_attention, load_encoder, random_like
from gumun.parsing.probe.results import Outcome, Results
from gumun.parsing.probe.tasks import Item, Task
from gumun.pretrain.devices import choose_device
from gumun.pretrain.settings import ComputeSettings

# Raised when the states or the heads change, so that earlier results are no longer compared.
METHOD = 1
_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 8192}
_ITEMS_AT_ONCE = 1000
# The probing heads' settings. The heads run on the CPU, so that results repeat.
_ARC_WIDTH = 64
_MAX_DISTANCE = 8
_BATCH = 32
_STEPS, _MAX_EPOCHS = 600, 30
_LEARNING_RATE = 5e-3
_DROPOUT = 0.2
_L2_PENALTY = 0.01


def probe_encoder(
    folder: Path,
    tasks: Mapping[str, Path],
    *,
    seed: int = 0,
    compute: ComputeSettings | None = None,
    dictionary: UserDictionary = NO_WORDS,
    random_weights: bool = False,
) -> Results:
    """Score the encoder in `folder` or, with `random_weights`, its shape and tokenizer untrained.

    `dictionary` is the one that its corpus was analysed with. Of `compute` only the device counts:
    states are read in fp32, so that a score does not depend on the hardware.
    """
    require(tasks, "there is no task to probe on; set probe.sentences, or name one in probe.tasks")
    wanted = {name: Task.read(path) for name, path in tasks.items()}
    for name, task in wanted.items():
        require(all(task.counts().values()), f"the task {name} lacks items; run `dvc repro`")
    device = choose_device(compute or ComputeSettings())
    encoder, reader = load_encoder(folder)
    if random_weights:
        encoder = random_like(encoder, seed)
    choose_attention(encoder.to(device), device)
    outcomes = {}
    for name, task in wanted.items():
        pieces = encode_items(task.items, reader, dictionary)
        states = read_states(encoder, pieces, pooled=not task.items[0].heads)
        require(
            all(torch.isfinite(own).all() for own in states),
            f"the encoder in {folder} gives states that are not finite; train or fetch it again",
        )
        outcomes[name] = score_states(task, states, seed)
    return Results(outcomes)


def score_states(task: Task, states: Sequence[Tensor], seed: int) -> Outcome:
    """The outcome of a head that learns from `states`, which `read_states` gave for the items."""
    asked = [len(item.labels) for item in task.items if item.tested]
    key = digest(METHOD, task.digest, seed)[:16]
    return Outcome(key, count_correct(task.items, states, seed), asked)


def encode_items(items: Sequence[Item], reader: PieceReader, words: UserDictionary) -> list[Pieces]:
    batches = (items[at : at + _ITEMS_AT_ONCE] for at in range(0, len(items), _ITEMS_AT_ONCE))
    analyses = (analyze([item.forms for item in batch], words, reranked=False) for batch in batches)
    return list(map(reader.read, chain.from_iterable(analyses)))


@torch.no_grad()
def read_states(encoder: PreTrainedModel, items: Sequence[Pieces], *, pooled: bool) -> list[Tensor]:
    """For each item, its eojeols' first and last pieces, [eojeols, 2 × width], on the CPU.

    Or, `pooled`, the mean of all its pieces, [1, width].
    """
    order = sorted(range(len(items)), key=lambda number: items[number].ids.shape[1])
    windows = _read_windows(encoder.eval(), [w for number in order for w in items[number].ids])
    states = {}
    for number in order:
        own = (next(windows) for _ in items[number].ids)
        if pooled:
            states[number] = torch.stack([window.mean(0) for window in own]).mean(0, keepdim=True)
        else:
            window, place = torch.from_numpy(items[number].ends).unbind(-1)
            states[number] = torch.stack(list(own))[window, place].flatten(1)
    windows.close()
    return [states[number] for number in range(len(items))]


def _read_windows(
    encoder: PreTrainedModel, windows: Sequence[Array]
) -> Generator[Tensor, None, None]:
    """Each window's states, [pieces, width], from windows that come shortest first.

    They are the mean of the upper half of the layers. The lower ones tell little but which piece
    stands there, and the last alone is shaped by the objective.
    """
    starts, room = [0], _PIECES_AT_ONCE[encoder.device.type]
    for number, window in enumerate(windows[1:], 1):
        if (number + 1 - starts[-1]) * len(window) > room:
            starts.append(number)
    with Progress("probe", sum(map(len, windows)), unit="pieces") as progress:
        for start, end in pairwise([*starts, len(windows)]):
            lengths = [len(window) for window in windows[start:end]]
            ids = torch.from_numpy(pad(windows[start:end], fill=NO_PIECE)).to(encoder.device)
            layers = hidden_states(encoder, ids)
            upper = torch.stack(layers[len(layers) // 2 :])
            states = nn.functional.layer_norm(upper, upper.shape[-1:]).mean(0).cpu()
            progress.advance(sum(lengths))
            yield from (row[:length] for row, length in zip(states, lengths, strict=True))


class Example(NamedTuple):
    """states: [eojeols, width]. heads, labels: [eojeols], where the root is its own head."""

    states: Tensor
    heads: Tensor
    labels: Tensor


def count_correct(items: Sequence[Item], states: Sequence[Tensor], seed: int) -> list[int]:
    """Train a head on the training items, and count its correct answers on each test item."""
    train = [number for number, item in enumerate(items) if not item.tested]
    names = sorted({label for number in train for label in items[number].labels})
    labels = {name: index for index, name in enumerate(names)}
    # Standardised, since scales differ and a barely trained encoder's states are nearly equal.
    std, mean = torch.std_mean(torch.cat([states[n] for n in train]), 0, correction=0)
    sides: dict[bool, list[Example]] = {False: [], True: []}
    for item, own in zip(items, states, strict=True):
        heads = [head - 1 if head else word for word, head in enumerate(item.heads)]
        gold = [labels.get(label, NO_LABEL) for label in item.labels]
        scaled = (own - mean) / (std + 1e-4)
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
        self.widths = [_ARC_WIDTH, _ARC_WIDTH, 2 * _MAX_DISTANCE + 1, labels, labels]
        self.roles = nn.Linear(width, sum(self.widths))

    def forward(self, states: Tensor, mask: Tensor, heads: Tensor | None) -> tuple[Tensor, Tensor]:
        """The scores of heads, [sentences, words, heads], and of labels for `heads` or the best."""
        modifier, header, by_distance, own, as_head = self.roles(states).split(self.widths, -1)
        places = torch.arange(mask.size(1))
        distances = (places - places[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        arcs = modifier @ header.mT / _ARC_WIDTH**0.5
        arcs = arcs + by_distance.gather(2, distances.expand_as(arcs))
        arcs = arcs.where(mask[:, None], FORBIDDEN)
        heads = arcs.argmax(-1) if heads is None else heads
        return arcs, own + as_head.gather(1, heads[..., None].expand_as(as_head))


def _parse(train: list[Example], test: list[Example], labels: int, seed: int) -> list[int]:
    head = _TreeHead(train[0].states.size(1), labels)
    lengths = [len(example.heads) for example in train]
    steps = min(_STEPS, _MAX_EPOCHS * -(-len(train) // _BATCH))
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
        loss = cross_entropy(arcs[mask], heads[mask]) + cross_entropy(scores[mask], gold[mask])
        loss.backward()
        optimizer.step()
        schedule.step()

    head.requires_grad_(False)
    right = []
    for states, heads, gold in test:
        arcs, scores = head(states[None], torch.ones(1, len(heads), dtype=torch.bool), None)
        right.append(int(((arcs.argmax(-1) == heads) & (scores.argmax(-1) == gold)).sum()))
    return right


def _classify(train: list[Example], test: list[Example], labels: int) -> list[int]:
    """Logistic regression. It is convex, so it needs no seed."""
    states, _, gold = map(torch.cat, zip(*train, strict=True))
    weight = torch.zeros(labels, states.size(1), requires_grad=True)
    bias = torch.zeros(labels, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weight, bias], max_iter=200, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = cross_entropy(states @ weight.T + bias, gold) + _L2_PENALTY * weight.square().sum()
        value.backward()
        return value.detach()

    optimizer.step(loss)
    states, _, gold = map(torch.cat, zip(*test, strict=True))
    return ((states @ weight.T + bias).argmax(-1) == gold).long().tolist()
