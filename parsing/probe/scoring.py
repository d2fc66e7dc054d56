"""Probing one encoder on a set of tasks. Importing this takes seconds."""

from collections.abc import Generator, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.digests import digest
from gumun.base.errors import require
from gumun.base.morphemes import analyze
from gumun.base.progress import Progress
from gumun.parsing.inputs.batches import NO_PIECE, Array, pad
from gumun.parsing.inputs.pieces import PieceReader, Pieces
from gumun.parsing.models.features import hidden_states
from gumun.parsing.models.pretrained import choose_attention, load_encoder, random_like
from gumun.parsing.probe.heads import count_correct
from gumun.parsing.probe.results import Outcome, Results
from gumun.parsing.probe.tasks import Item, Task
from gumun.pretrain.devices import choose_device
from gumun.pretrain.settings import ComputeSettings

# Raised when the states or the heads change, so that earlier results are no longer compared.
METHOD = 1
_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 8192}
_ITEMS_AT_ONCE = 1000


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
    states are read in fp32, so that a score does not hang on the hardware.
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
    analyses = (analyze([item.forms for item in batch], words) for batch in batches)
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
