"""Testing documents against the blocklist as they pass, before anything stores them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from gumun.base.digests import digest
from gumun.corpus.blocklist.matching import (
    TITLE,
    Blocklist,
    purged_signatures,
    read_blocklist,
    remember_signatures,
)
from gumun.corpus.blocklist.tombstones import put_tombstones
from gumun.corpus.minhash import minhash
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.columns import booleans
from gumun.corpus.storage.decisions import DROPPED, Decision

# A cleaned shard's count `purged.KEY` says how many documents it lost to the request of that key.
PURGED = "purged"


@dataclass(frozen=True)
class Screen:
    """The requests in force. Documents are near copies from this `similarity` on."""

    blocklist: Blocklist
    similarity: float
    signatures: Cache

    @classmethod
    def read(cls, blocklist: Path, similarity: float, cache: Path) -> "Screen":
        requests, signatures = read_blocklist(blocklist), Cache(cache.absolute() / "signatures")
        known = (purged_signatures(request, signatures) for request in requests.requests)
        return cls(requests.including(known), similarity, signatures)

    def of_paragraphs(self) -> "Screen":
        """Only the requests that may name a paragraph of a file which is now read whole."""
        requests = [one for one in self.blocklist.requests if one.paragraphs]
        known = (purged_signatures(request, self.signatures) for request in requests)
        return Screen(Blocklist.of(requests).including(known), self.similarity, self.signatures)

    @property
    def key(self) -> str:
        """Changes with what is blocked, and is empty while nothing is."""
        requests = [(one.key, one.urls, one.minhashes) for one in self.blocklist.requests]
        return digest(requests, self.similarity) if requests else ""

    def blocked(
        self,
        ids: Sequence[str],
        urls: Sequence[str],
        texts: Sequence[str],
        titles: Sequence[str | None] = (),
        *,
        remember: bool = False,
    ) -> dict[int, str]:
        """The key of the request that blocks each row. `remember` lets later copies be found."""
        if not self.blocklist or not texts:
            return {}
        signatures, keys = minhash(texts), dict[int, str]()
        named = list(map(sorted, self.blocklist.match(ids, urls, texts, titles)))
        # A site's text may well be another's, so its copies elsewhere stay.
        originals = [
            signatures[[] if request.sites else [row for row in rows if texts[row]]]
            for request, rows in zip(self.blocklist.requests, named, strict=True)
        ]
        like = self.blocklist.including(originals).resembles(signatures, self.similarity)
        copies = np.flatnonzero(like)
        for request, rows, own in zip(self.blocklist.requests, named, originals, strict=True):
            if len(copies):
                known = purged_signatures(request, self.signatures)
                alone = Blocklist.of([request]).including([own, known])
                rows += copies[alone.resembles(signatures[copies], self.similarity)].tolist()
            keys = dict.fromkeys(rows, request.key) | keys
            if remember and len(own):
                remember_signatures(request, own, self.signatures)
        return keys

    def blocked_rows(self, shard: pa.Table, *, remember: bool = False) -> dict[int, str]:
        names = [name for name in ("id", "url", "text", TITLE) if name in shard.column_names]
        return self.blocked(*(shard[name].to_pylist() for name in names), remember=remember)

    def blocked_decisions(self, decisions: Sequence[Decision]) -> dict[str, str]:
        """By id. A cut may be a line that many documents share, so its copies prove nothing."""
        dropped = [one for one in decisions if one.action == DROPPED]
        ids, urls, _, _, texts, *_ = zip(*dropped, strict=True) if dropped else [()] * 5
        keys = {ids[row]: key for row, key in self.blocked(ids, urls, texts).items()}
        ids, urls, _, _, texts, *_ = zip(*decisions, strict=True) if decisions else [()] * 5
        named = zip(self.blocklist.requests, self.blocklist.match(ids, urls, texts), strict=True)
        return {ids[row]: request.key for request, rows in named for row in rows} | keys

    def cut(
        self,
        shard: pa.Table,
        decisions: Sequence[Decision],
        counts: Counter[str],
        earlier: Mapping[int, str] | None = None,
    ) -> tuple[pa.Table, Sequence[Decision]]:
        """A cleaned batch without its blocked documents, which are added to `counts`.

        `earlier` has some rows' text without the masks that came after an older request.
        """
        if not self.blocklist:
            return shard, decisions
        rows, recorded = self.blocked_rows(shard, remember=True), self.blocked_decisions(decisions)
        if earlier:
            nameless, places = [""] * len(earlier), list(earlier)
            found = self.blocked(nameless, nameless, list(earlier.values()))
            rows = {places[number]: key for number, key in found.items()} | rows
        counts.update(f"{PURGED}.{key}" for key in rows.values())
        counts.update({f"{PURGED}.{key}": 0 for key in recorded.values()})
        lost = [(rows[row], shard["id"][row].as_py(), shard["url"][row].as_py()) for row in rows]
        lost += [(recorded[one.id], one.id, one.url) for one in decisions if one.id in recorded]
        put_tombstones(lost, self.signatures.folder.parent)
        gone = {document_id for _, document_id, _ in lost}
        if rows:
            shard = shard.filter(booleans([row not in rows for row in range(len(shard))]))
        return shard, [decision for decision in decisions if decision.id not in gone]

    def is_owed(self, counts: Mapping[str, int]) -> bool:
        """Whether a batch lost documents to a request that no longer holds."""
        in_force = {f"{PURGED}.{request.key}" for request in self.blocklist.requests}
        return any(name.startswith(f"{PURGED}.") for name in counts.keys() - in_force)
