"""A frozen encoder's states, computed once and shared by every parser that reads them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from gumun.base.progress import track
from gumun.parsing.inputs.batches import bounded_batches, collate
from gumun.parsing.inputs.examples import Example
from gumun.parsing.models.encoder import EncoderFeature
from gumun.parsing.training.identity import fingerprint

FORMAT = 1


def with_states(
    examples: Sequence[Example], feature: EncoderFeature, cache: Path, cost: int
) -> list[Example]:
    """The examples, with states from a memory-mapped file in place of their pieces.

    `cost` is how many pieces the encoder reads at once.
    """
    pieces = [array for e in examples if e.pieces for array in (e.pieces.ids, e.pieces.ends)]
    key = fingerprint(f"{FORMAT} {len(feature.mix)}", feature.encoder, pieces)
    path = cache / f"{key}.npy"
    starts = np.cumsum([0, *map(len, examples)]).tolist()
    try:
        states = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):  # Not there yet, or cut short.
        _write_states(path, examples, starts, feature, cost)
        states = np.load(path, mmap_mode="r")
    return [
        replace(example, pieces=None, states=states[start : start + len(example)])
        for example, start in zip(examples, starts, strict=False)
    ]


@torch.no_grad()
def _write_states(
    path: Path,
    examples: Sequence[Example],
    starts: Sequence[int],
    feature: EncoderFeature,
    cost: int,
) -> None:
    feature.eval()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    shape = (starts[-1], len(feature.mix), feature.width)
    states = np.lib.format.open_memmap(partial, "w+", np.float16, shape)
    for numbers in track(
        list(bounded_batches(examples, cost=cost)), "encoder states", unit="batches"
    ):
        batch = collate([examples[number] for number in numbers])
        tensors = batch.convert(lambda array: torch.from_numpy(array).to(feature.mix.device))
        for number, rows in zip(numbers, feature.read(tensors).cpu().numpy(), strict=True):
            states[starts[number] : starts[number + 1]] = rows[: len(examples[number])]
    states.flush()
    partial.replace(path)
