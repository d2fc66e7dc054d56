"""Probing one encoder on a set of tasks. Importing this takes seconds."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.digests import digest
from gumun.base.errors import require
from gumun.parsing.models.pretrained import load_encoder, suit_attention, untrained_like
from gumun.parsing.probe.heads import right_answers
from gumun.parsing.probe.results import Outcome, Results
from gumun.parsing.probe.states import cut_items, read_states
from gumun.parsing.probe.tasks import Task
from gumun.pretrain.devices import choose_device
from gumun.pretrain.settings import ComputeSettings

# Raised when the states or the heads change, so that earlier results are no longer compared.
METHOD = 1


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
        encoder = untrained_like(encoder, seed)
    suit_attention(encoder.to(device), device)
    outcomes = {}
    for name, task in wanted.items():
        pieces = cut_items(task.items, reader, dictionary)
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
    return Outcome(key, right_answers(task.items, states, seed), asked)
