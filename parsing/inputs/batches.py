"""Examples, grouped by length and padded into tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from parsing.inputs.examples import Example
from parsing.inputs.pieces import Pieces

# Marks the padding of piece ids, since encoders disagree on its id.
NO_PIECE = -1


@dataclass(frozen=True)
class PieceBatch:
    """ids: [windows of all sentences, pieces]. ends: [sentences, eojeols, 2, 2], as in Pieces."""

    ids: Tensor
    ends: Tensor


@dataclass(frozen=True)
class Batch:
    """The fields of Example, with sentences first. mask: [sentences, eojeols], False on padding."""

    mask: Tensor
    morphemes: Tensor
    tags: Tensor
    vectors: Tensor
    characters: Tensor
    pieces: PieceBatch | None
    states: Tensor | None


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    pieces = [example.pieces for example in examples if example.pieces is not None]
    states = [example.states for example in examples if example.states is not None]
    return Batch(
        mask=pad([np.ones(len(example), bool) for example in examples], device),
        morphemes=pad([example.morphemes for example in examples], device),
        tags=pad([example.tags for example in examples], device),
        vectors=pad([example.vectors for example in examples], device),
        characters=pad([example.characters for example in examples], device),
        pieces=_collate_pieces(pieces, device) if pieces else None,
        states=pad(states, device) if states else None,
    )


def pad(arrays: Sequence[NDArray[Any]], device: torch.device, *, fill: int = 0) -> Tensor:
    """Stack arrays that differ in their first dimension."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    padded = np.full(shape, fill, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded).to(device)


def _collate_pieces(sentences: Sequence[Pieces], device: torch.device) -> PieceBatch:
    windows: list[NDArray[Any]] = []
    ends = []
    for pieces in sentences:
        ends.append(pieces.ends + np.array([len(windows), 0]))
        windows.extend(pieces.ids)
    return PieceBatch(pad(windows, device, fill=NO_PIECE), pad(ends, device))


def shuffled_batches(lengths: Sequence[int], size: int, seed: Sequence[int]) -> list[list[int]]:
    """Batches of sentences of about the same length, different for every seed."""
    random = np.random.default_rng(seed)
    order = np.argsort(np.array(lengths) * random.uniform(0.85, 1.15, len(lengths))).tolist()
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[number] for number in random.permutation(len(batches))]


def bounded_batches(examples: Sequence[Example], *, cost: int = 2048) -> Iterator[list[int]]:
    """Batches of at most `cost` eojeols or pieces, padding included; a longer sentence is alone."""
    costs = [max(len(e), e.pieces.ids.size if e.pieces else 0) for e in examples]
    batch: list[int] = []
    for number in sorted(range(len(examples)), key=costs.__getitem__):
        if batch and (len(batch) + 1) * costs[number] > cost:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch
