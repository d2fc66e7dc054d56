"""Which morphemes get a vector, and the corpus as their numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tqdm import tqdm

from gumun.corpus.storage.shards import Shard
from gumun.pretrain.data.analyzed import read_sentences
from gumun.pretrain.settings import VectorSettings

_MAX_COUNTED = 3_000_000


def choose_morphemes(shards: Sequence[Shard], settings: VectorSettings) -> dict[str, int]:
    """The commonest morphemes, in that order, with their counts."""
    counts: Counter[str] = Counter()
    for sentences in _read(shards, "count"):
        found = pc.value_counts(sentences.flatten())
        keys, numbers = (found.field(name).to_pylist() for name in ("values", "counts"))
        counts.update(dict(zip(keys, numbers, strict=True)))
        if len(counts) > _MAX_COUNTED:  # The rare half is far from ever being chosen.
            counts = Counter(dict(counts.most_common(_MAX_COUNTED // 2)))
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {key: n for key, n in ranked[: settings.max_morphemes] if n >= settings.min_count}


def read_ids(
    shards: Sequence[Shard], morphemes: dict[str, int]
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
    """Batches of sentences: each morpheme's place in `morphemes` or -1, and their lengths."""
    keys = pa.array(list(morphemes))
    for sentences in _read(shards, "pair"):
        ids = pc.index_in(sentences.flatten(), keys).fill_null(-1)
        yield ids.to_numpy(), sentences.value_lengths().to_numpy()


def _read(shards: Sequence[Shard], step: str) -> Iterator[pa.ListArray]:
    batches = read_sentences(tqdm(shards, f"vectors: {step}", disable=None), "morphemes")
    return (pc.split_pattern(sentences, " ") for sentences in batches)
