"""How two versions of a corpus differ: exactly, or by a small sample of their documents.

For the sample, each document draws a rank from its text, lower on average the longer it is. Two
corpora then keep the same low ranks for the text that they share.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.storage.shards import Shard, read_manifest

# The hash and the bytes of each sampled document.
Sketch = dict[str, int]
# Tells a change of 5% to within 0.7%. A smaller corpus is compared exactly.
DOCUMENTS = 1024


class Difference(NamedTuple):
    """A document that is `changed` has its id or its URL in both versions; this is the later."""

    kind: Literal["added", "removed", "changed"]
    id: str
    url: str
    shard: Shard
    row: int


def compare(before: Sequence[Shard], after: Sequence[Shard]) -> list[Difference]:
    """Reads only the shards that differ, and keeps eight bytes for each of their documents."""
    shared = {shard.digest for shard in before} & {shard.digest for shard in after}
    old, new = (
        {shard: _hash_texts(shard) for shard in side if shard.digest not in shared}
        for side in (before, after)
    )
    removed, added = list(_only_in(old, new, "removed")), list(_only_in(new, old, "added"))
    for name in ("id", "url"):
        gone, come = _unique(removed, name), _unique(added, name)
        pairs = {come[key]: gone[key] for key in gone.keys() & come.keys()}
        added = [one._replace(kind="changed") if one in pairs else one for one in added]
        replaced = set(pairs.values())
        removed = [one for one in removed if one not in replaced]
    return [*removed, *added]


def _hash_texts(shard: Shard) -> NDArray[np.uint64]:
    return np.array([xxh3_64_intdigest(text.encode()) for text in shard.read("text")[0]], np.uint64)


def _only_in(
    these: dict[Shard, NDArray[np.uint64]],
    those: dict[Shard, NDArray[np.uint64]],
    kind: Literal["added", "removed"],
) -> Iterator[Difference]:
    # The last is for a hash beyond them all to be compared with.
    known = np.sort(np.concatenate([*those.values(), np.array([2**64 - 1], np.uint64)]))
    for shard, hashes in these.items():
        if rows := np.flatnonzero(known[known.searchsorted(hashes)] != hashes).tolist():
            ids, urls = shard.read("id", "url")
            for row in rows:
                yield Difference(
                    kind, mask_identifier(ids[row]), mask_identifier(urls[row]), shard, row
                )


def _unique(differences: Sequence[Difference], field: str) -> dict[tuple[str, str], Difference]:
    """Those not yet paired that are alone in their source with their value of the field."""
    holders = defaultdict(list)
    for one in differences:
        if one.kind != "changed" and getattr(one, field):
            holders[one.shard.source, getattr(one, field)].append(one)
    return {key: some[0] for key, some in holders.items() if len(some) == 1}


def sketch_corpus(folder: Path) -> Sketch:
    texts = (text.encode() for shard in read_manifest(folder) for text in shard.read("text")[0])
    documents = ((xxh3_64_hexdigest(text), len(text)) for text in texts)
    return dict(sorted(heapq.nsmallest(DOCUMENTS, documents, key=_rank)))


def changed_share(before: Sketch, after: Sketch) -> float:
    """Of the bytes in either corpus, the share that is not in both."""
    full = [sketch for sketch in (before, after) if len(sketch) >= DOCUMENTS]
    limit = min((max(map(_rank, sketch.items())) for sketch in full), default=math.inf)
    # Each stands for its bytes over its chance of ranking below the limit.
    weights = {
        key: size / -math.expm1(-limit * size)
        for key, size in (before | after).items()
        if _rank((key, size)) < limit
    }
    changed = sum(weight for key, weight in weights.items() if (key in before) != (key in after))
    return changed / sum(weights.values()) if weights else 0.0


def _rank(document: tuple[str, int]) -> float:
    key, size = document
    return -math.log((int(key, 16) + 1) / 2**64) / size
