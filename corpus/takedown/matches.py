"""Which documents each request keeps out, and which records of cleaning quote what it names."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gumun.corpus.blocklist.matching import (
    Blocklist,
    blocked_rows,
    named_rows,
    purged_signatures,
    signatures_of,
)
from gumun.corpus.minhash import minhash
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.decisions import (
    DROPPED,
    Decision,
    decision_files,
    read_decisions,
    read_rejects,
    rows_of,
)
from gumun.corpus.storage.shards import Shard


class Match(NamedTuple):
    """A document that a request names, or else a copy or near copy of one."""

    shard: Shard
    row: int
    named: bool


def find_matches(
    blocklist: Blocklist, shards: Sequence[Shard], threshold: float, cache: Cache
) -> list[list[Match]]:
    """For each request, what `dedup` would block for its sake."""
    if not blocklist:
        return []
    named = {shard: named_rows(shard, blocklist, cache) for shard in shards}
    alone = []
    for index, request in enumerate(blocklist.requests):
        own = [(shard, rows[index]) for shard, rows in named.items() if rows[index]]
        signatures = [signatures_of(shard, cache)[rows] for shard, rows in own if not request.sites]
        alone.append(
            Blocklist.of([request]).including([*signatures, purged_signatures(request, cache)])
        )
    whole = blocklist.including(one.signatures for one in alone)
    matches: list[list[Match]] = [[] for _ in alone]
    for shard in shards:
        if rows := blocked_rows(shard, blocklist=whole, threshold=threshold, cache=cache):
            blocked = signatures_of(shard, cache)[rows]
            for found, one, its in zip(matches, alone, map(set, named[shard]), strict=True):
                like = np.compress(one.resembles(blocked, threshold), rows).tolist()
                found += [Match(shard, row, row in its) for row in sorted(its.union(like))]
    return matches


def read_matches(matches: Sequence[Match], column: str) -> list[str]:
    """One column of the documents. A shard is read once for each run of its matches."""
    values, shard, found = [], None, list[str]()
    for match in matches:
        if match.shard != shard:
            shard, values = match.shard, match.shard.read(column)[0]
        found.append(values[match.row])
    return found


def shard_rows(shard: Shard, ids: set[str]) -> set[int]:
    return {row for row, document_id in enumerate(shard.read("id")[0]) if document_id in ids}


def find_records(blocklist: Blocklist, clean: Path, threshold: float) -> list[dict[str, str]]:
    """For each request, the ids and URLs under which cleaning recorded something that it names."""
    found: list[dict[str, str]] = [{} for _ in blocklist.requests]
    for decisions in _records(clean) if blocklist else ():
        ids, urls, _, _, texts, *_ = zip(*decisions, strict=True)
        for own, rows in zip(found, blocklist.match(ids, urls, texts), strict=True):
            own.update((ids[row], urls[row]) for row in rows)
        dropped = [one for one in decisions if one.action == DROPPED and one.text]
        signatures = minhash([one.text for one in dropped])
        for row in np.flatnonzero(blocklist.resembles(signatures, threshold)):
            for own, request in zip(found, blocklist.requests, strict=True):
                if Blocklist.of([request]).resembles(signatures[[row]], threshold).any():
                    own[dropped[row].id] = dropped[row].url
    return found


def _records(clean: Path) -> Iterator[list[Decision]]:
    for folder in sorted(clean.glob("*/")):
        yield from (rows_of(read_decisions(path)) for path in decision_files(folder))
        # All that a folder of the first revision holds.
        if rejects := read_rejects(folder):
            yield [Decision(one.id, one.url, DROPPED, one.reason, one.text) for one in rejects]
