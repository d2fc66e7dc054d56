"""A bounded sample of sentences, spread evenly over each source."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from gumun.base.errors import require
from gumun.corpus.shards import Shard
from gumun.pretrain.data.analyzed import read_sentences

# A sample needs no more of one sentence than this, however long the line was.
LONGEST_SENTENCE = 10_000


def count_bytes(shards: Sequence[Shard]) -> int:
    """The bytes of text in the shards."""
    batches = read_sentences(shards, "sentences")
    return sum(pc.sum(pc.binary_length(batch), min_count=0).as_py() for batch in batches)


def sampling_rates(
    sizes: Mapping[str, int], weights: Mapping[str, float], budget: int
) -> dict[str, float]:
    """The share of each source to take: in proportion to its weight, and `budget` bytes in all."""
    weights = {source: weights.get(source, 1.0) for source in sizes}
    weighted = sum(weights[source] * size for source, size in sizes.items())
    require(weighted > 0, "vocab.weights leaves no text to learn from: raise one above 0")
    scale = min(budget / weighted, 1 / max(weights.values()))
    return {source: weight * scale for source, weight in weights.items()}


def sample_sentences(shards: Sequence[Shard], rate: float) -> Iterator[str]:
    """Every 1/`rate`-th sentence, starting with the first."""
    seen = 0
    for batch in read_sentences(shards, "sentences"):
        due = np.ceil(np.arange(seen, seen + len(batch) + 1) * rate)
        seen += len(batch)
        chosen = batch.take(np.flatnonzero(np.diff(due)))
        yield from pc.utf8_slice_codeunits(chosen, 0, LONGEST_SENTENCE).to_pylist()
