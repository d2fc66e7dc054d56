"""Which documents two versions of a corpus differ in. Only their text counts, not their names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.shards import Shard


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
