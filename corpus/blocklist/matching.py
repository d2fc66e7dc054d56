"""The takedown requests in force, and the documents that they name or that resemble those."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from filelock import FileLock
from numpy.typing import NDArray

from gumun.base.digests import digest
from gumun.base.personal.identifiers import mask_identifier
from gumun.base.revisions import revision_digest
from gumun.corpus.blocklist import passages
from gumun.corpus.blocklist.requests import Request, read_requests
from gumun.corpus.blocklist.urls import addresses_of, sites_of
from gumun.corpus.blocklist.urls import canonical_url as canonical_url
from gumun.corpus.executors import Pool
from gumun.corpus.minhash import BANDS, Signatures, read_records, sign_shard, similarity
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard

# The metadata column by which a wiki page that is stored by number is known by title too.
TITLE = "title"


@dataclass(frozen=True, eq=False)
class Blocklist:
    requests: tuple[Request, ...]
    signatures: Signatures

    @classmethod
    def of(cls, requests: Iterable[Request]) -> "Blocklist":
        in_force = tuple(request for request in requests if not request.undone)
        data = bytes.fromhex("".join(one for request in in_force for one in request.minhashes))
        return cls(in_force, np.frombuffer(data, "<u8").reshape(-1, BANDS))

    def __bool__(self) -> bool:
        return bool(self.requests or len(self.signatures))

    def match(
        self,
        ids: Sequence[str],
        urls: Sequence[str],
        texts: Sequence[str] = (),
        titles: Sequence[str | None] = (),
    ) -> list[set[int]]:
        """For each request, the rows of the documents that it names.

        Ids and URLs are compared masked, since a request or a shard may have either form.
        """
        rows_by_name = defaultdict(list)
        by_id = any(request.ids for request in self.requests)
        by_address = any(request.urls or request.sites for request in self.requests)
        by_site = any(request.sites for request in self.requests)
        for row, (document_id, url, title) in enumerate(zip_longest(ids, urls, titles)):
            if by_id:
                rows_by_name["id", mask_identifier(document_id)].append(row)
            addresses = addresses_of(document_id, url, title) if url and by_address else []
            for address in addresses:
                rows_by_name["url", address].append(row)
                for site in sites_of(address) if by_site else ():
                    rows_by_name["site", site].append(row)
        quoted = [text for request in self.requests for text in request.texts]
        holding = dict(zip(quoted, passages.find(quoted, texts) if quoted else (), strict=True))
        return [
            set[int]().union(
                *(rows_by_name.get(("id", name), ()) for name in request.ids),
                *(rows_by_name.get(("url", name), ()) for name in request.urls),
                *(rows_by_name.get(("site", name), ()) for name in request.sites),
                *(holding[text] for text in request.texts),
            )
            for request in (request.masked for request in self.requests)
        ]

    def names(
        self, ids: Sequence[str], urls: Sequence[str], texts: Sequence[str] = ()
    ) -> NDArray[np.bool_]:
        """Which documents any request names."""
        named = np.zeros(len(ids), bool)
        named[list(set[int]().union(*self.match(ids, urls, texts)))] = True
        return named

    def resembles(self, signatures: Signatures, threshold: float) -> NDArray[np.bool_]:
        """Which documents are copies or near copies of a blocked one."""
        found = np.asarray(np.isin(signatures, self.signatures).any(axis=1))
        same = {signature.tobytes() for signature in self.signatures} if found.any() else set()
        for row in np.flatnonzero(found):
            if signatures[row].tobytes() not in same:
                found[row] = similarity(self.signatures, signatures[row]).max() >= threshold
        return found

    def including(self, signatures: Iterable[Signatures]) -> "Blocklist":
        return replace(self, signatures=np.vstack([self.signatures, *signatures]))


def read_blocklist(path: Path) -> Blocklist:
    return Blocklist.of(read_requests(path).values())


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
