"""Examples, grouped by length and padded into arrays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gumun.parsing.inputs.examples import Example, split_ids

# Marks the padding of piece ids, since encoders disagree on its id.
NO_PIECE = -1
BATCH_COST = 1024
Array = NDArray[Any]
T = TypeVar("T")
U = TypeVar("U")


class Batch(NamedTuple, Generic[T]):
    """The fields of Example with sentences first, as numpy arrays or as tensors.

    mask: [sentences, eojeols], False on padding. piece_ids: [windows of all sentences, pieces].
    piece_ends: [sentences, eojeols, 2, 2], as in Pieces.
    """

    mask: T
    morphemes: T
    tags: T
    vectors: T
    characters: T
    piece_ids: T | None = None
    piece_ends: T | None = None
    states: T | None = None

    def convert(self, function: Callable[[T], U]) -> "Batch[U]":
        present = {name: field for name, field in self._asdict().items() if field is not None}
        return Batch(**{name: function(field) for name, field in present.items()})


def collate(examples: Sequence[Example]) -> Batch[Array]:
    lengths = np.array([len(example) for example in examples])
    windows: list[Array] = []
    ends = []
    for pieces in filter(None, (example.pieces for example in examples)):
        ends.append(pieces.ends + np.array([len(windows), 0]))
        windows.extend(pieces.ids)
    states = [example.states for example in examples if example.states is not None]
    morphemes, tags, vectors, characters = split_ids(pad([example.ids for example in examples]))
    return Batch(
        mask=np.arange(lengths.max()) < lengths[:, None],
        morphemes=morphemes,
        tags=tags,
        vectors=vectors,
        characters=characters,
        piece_ids=pad(windows, fill=NO_PIECE) if windows else None,
        piece_ends=pad(ends) if ends else None,
        states=pad(states) if states else None,
    )


def pad(arrays: Sequence[Array], *, fill: int = 0) -> Array:
    """Stack arrays that differ in their first dimension."""
    lengths = np.array([len(array) for array in arrays])
    padded = np.full((len(arrays), lengths.max(), *arrays[0].shape[1:]), fill, arrays[0].dtype)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(arrays)
    return padded


def shuffled_batches(lengths: Sequence[int], size: int, seed: Sequence[int]) -> list[list[int]]:
    """Batches of sentences of about the same length, different for every seed."""
    random = np.random.default_rng(seed)
    order = np.argsort(np.array(lengths) * random.uniform(0.85, 1.15, len(lengths))).tolist()
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[number] for number in random.permutation(len(batches))]


def batches_by_cost(examples: Sequence[Example], *, cost: int = BATCH_COST) -> Iterator[list[int]]:
    """Batches of at most `cost` eojeols or pieces, padding included; a longer sentence is alone."""
    costs = [example.cost for example in examples]
    batch: list[int] = []
    for number in sorted(range(len(examples)), key=costs.__getitem__):
        if batch and (len(batch) + 1) * costs[number] > cost:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch
