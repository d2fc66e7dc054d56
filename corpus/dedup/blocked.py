"""Finding the blocked documents of a corpus. A shard is searched once for the same requests."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow.parquet as pq
from filelock import FileLock

from gumun.base.digests import digest
from gumun.base.revisions import revision_digest
from gumun.corpus.cache import Cache
from gumun.corpus.dedup.blocklist import Blocklist
from gumun.corpus.dedup.minhash import BANDS, Signatures
from gumun.corpus.dedup.signatures import read_records, sign_shard
from gumun.corpus.executors import Pool
from gumun.corpus.shards import Shard
from gumun.corpus.takedown.requests import Request

# The metadata column by which a wiki page that is stored by number is known by title too.
TITLE = "title"


def with_named(
    blocklist: Blocklist, shards: Sequence[Shard], cache: Cache, pool: Pool
) -> Blocklist:
    """The blocklist with the signatures of the documents that it names, purged ones too."""
    if not any(map(_names_some, blocklist.requests)):
        return blocklist
    found = pool.map(partial(_named, blocklist=blocklist, cache=cache), shards)
    purged = (purged_signatures(request, cache) for request in blocklist.requests)
    return blocklist.including([*found, *purged])


def blocked_rows(
    shard: Shard, *, blocklist: Blocklist, threshold: float, cache: Cache
) -> list[int]:
    """The rows of a blocked site, and those like a signature, with those of `with_named`."""
    blocked = blocklist.resembles(signatures_of(shard, cache), threshold)
    if any(request.sites for request in blocklist.requests):
        for rows in named_rows(shard, blocklist, cache):
            blocked[rows] = True
    return np.flatnonzero(blocked).tolist()


def named_rows(shard: Shard, blocklist: Blocklist, cache: Cache) -> list[list[int]]:
    """For each request, the rows that it names."""
    key = digest(shard.digest, [*map(_key, blocklist.requests)], revision_digest("dedup"))
    if entry := cache.get(key):
        return list(json.loads(entry.path.read_bytes()))
    ids, urls = shard.read("id", "url")
    texts = shard.read("text")[0] if any(one.texts for one in blocklist.requests) else []
    titles = shard.read(TITLE)[0] if TITLE in pq.read_schema(shard.path).names else []
    rows = list(map(sorted, blocklist.match(ids, urls, texts, titles)))
    cache.put(key, json.dumps(rows).encode(), shard=shard.digest)
    return rows


def signatures_of(shard: Shard, cache: Cache) -> Signatures:
    return np.asarray(read_records(sign_shard(shard, cache))["minhash"])


def purged_signatures(request: Request, cache: Cache) -> Signatures:
    entry = _memory(cache).get(_key(request))
    return np.frombuffer(entry.path.read_bytes() if entry else b"", "<u8").reshape(-1, BANDS)


def remember_purged(blocklist: Blocklist, shard: Shard, cache: Cache) -> None:
    """Once a named document is cut out of its shard, only its signature can find its copies."""
    for request, rows in zip(blocklist.requests, named_rows(shard, blocklist, cache), strict=True):
        if rows and not request.sites:
            remember_signatures(request, signatures_of(shard, cache)[rows], cache)


def remember_signatures(request: Request, signatures: Signatures, cache: Cache) -> None:
    memory = _memory(cache)
    memory.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(memory.folder / "lock"):  # Cleaning's workers add to it at the same time.
        known = np.vstack([purged_signatures(request, cache), signatures])
        memory.put(_key(request), np.unique(known, axis=0).tobytes())


def _named(shard: Shard, *, blocklist: Blocklist, cache: Cache) -> Signatures:
    """A site's text may well be another's, so its copies elsewhere stay."""
    found = zip(blocklist.requests, named_rows(shard, blocklist, cache), strict=True)
    rows = [row for request, own in found if not request.sites for row in own]
    return signatures_of(shard, cache)[rows] if rows else np.empty((0, BANDS), np.uint64)


def _memory(signatures: Cache) -> Cache:
    return Cache(signatures.folder.with_name("purged"))


def _names_some(request: Request) -> bool:
    return bool(request.ids or request.urls or request.sites or request.texts)


def _key(request: Request) -> str:
    return digest(request.ids, request.urls, request.sites, request.texts)
