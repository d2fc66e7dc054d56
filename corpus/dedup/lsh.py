"""Finding copies by LSH, in five passes.

1. Each block writes its documents' keys.
2. Each range of keys finds those that are shared. They are few, and bare keys are quick to sort.
3. Each block writes which of its documents have them.
4. Each range pairs the documents that share a key with the best of them.
5. Each block checks the pairs of its own documents by whole signatures.

The best is the longest, spaces apart; then the commonest spelling; then by lot.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.dedup.shuffle import ROW, ROW_BITS, Block, Exchange, Table, numbered
from gumun.corpus.minhash import BANDS, LOT_BITS, Records, read_records, similarity
from gumun.corpus.settings import DedupSettings

KEPT, NEAR, EXACT = range(3)
RULES = {EXACT: "exact_copy", NEAR: "near_copy"}
# The table of a block's copies: [document, its original, the original's rank, NEAR or EXACT].
COPIES = "copies"

_FILTER_BITS = 22
_PAIRS_AT_ONCE = 100_000
# Equal values in different bands are not a match.
_SALTS = np.arange(1, BANDS + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class CopySearch:
    exchange: Exchange
    settings: DedupSettings

    def records(self, shard: int) -> Records:
        return read_records(self.exchange.file("records", shard))

    def write_keys(self, block: Block) -> None:
        keys = [self._keys(block, shard)[1].ravel() for shard in block.shards]
        self.exchange.write("keys", block.part, np.concatenate(keys)[None])

    def write_shared(self, part: int) -> None:
        keys = np.sort(self.exchange.gather_hashes("keys", part)[0])
        shared = keys[1:][keys[1:] == keys[:-1]]
        self.exchange.write("shared", part, np.stack([shared, np.ones_like(shared)]))

    def write_owners(self, block: Block) -> None:
        own = self.exchange.read("keys", block.part)[0]
        # By their top bits alone. `pair_up` passes over the few others that this lets through.
        may_be_shared = np.zeros(1 << _FILTER_BITS, bool)
        may_be_shared[own[self.exchange.look_up("shared", own) > 0] >> 64 - _FILTER_BITS] = True
        tables = []
        for shard in block.shards:
            rows, keys = self._keys(block, shard)
            chosen = may_be_shared[(keys >> 64 - _FILTER_BITS).view(np.int64)]
            rows = rows[np.nonzero(chosen)[0]]
            exact, rank = (self.records(shard)[field][rows] for field in ("exact", "rank"))
            tables.append(np.stack([keys[chosen], exact, rank, numbered(shard, rows)]))
        self.exchange.write("owners", block.part, np.hstack(tables))

    def write_pairs(self, part: int) -> None:
        self.exchange.write("pairs", part, pair_up(self.exchange.gather_hashes("owners", part)))

    def write_copies(self, block: Block) -> None:
        pairs = self.exchange.gather_documents("pairs", block)
        pairs = pairs[:, np.argsort(pairs[1])]
        own = [self.records(shard) for shard in block.shards]
        starts, records = np.cumsum([0, *map(len, own)]), np.concatenate(own)
        copies, originals = pairs[:2].astype(np.int64)
        places = starts[(copies >> ROW_BITS) - min(block.shards)] + (copies & ROW)
        verdicts = np.full(len(copies), KEPT, np.uint64)
        others, firsts = np.unique(originals >> ROW_BITS, return_index=True)
        for shard, first, last in zip(others, firsts, [*firsts[1:], len(copies)], strict=False):
            their_records = self.records(shard)
            for start in range(first, last, _PAIRS_AT_ONCE):
                some = slice(start, min(last, start + _PAIRS_AT_ONCE))
                ours, theirs = records[places[some]], their_records[originals[some] & ROW]
                near = similarity(ours["minhash"], theirs["minhash"]) >= self.settings.similarity
                verdicts[some] = np.where(ours["exact"] == theirs["exact"], EXACT, near * NEAR)
        table = np.vstack([pairs, verdicts])[:, verdicts != KEPT]
        # Of a document's originals, an exact one is named first, and then the best ranked.
        table = table[:, np.lexsort([table[1], table[2], table[3] != EXACT, table[0]])]
        self.exchange.write(COPIES, block.part, table[:, np.unique(table[0], return_index=True)[1]])

    def _keys(self, block: Block, shard: int) -> tuple[NDArray[np.int64], Table]:
        """The rows that are not blocked, and their keys: [rows, keys]."""
        records = self.records(shard)
        keys = records["exact"][:, None]
        if self.settings.near_copies:
            keys = np.hstack([keys, records["minhash"] ^ _SALTS])
        rows = np.delete(np.arange(len(records)), block.blocked[shard])
        return rows, keys[rows]


def pair_up(table: Table) -> Table:
    """From [key, spelling, rank, document] to [document, the best with its key, that one's rank].

    Documents of one spelling share all their keys, so it is as common under each key as in the
    corpus. Every key thus orders two documents alike, and they never remove each other.
    """
    order = np.argsort(table[0])
    repeats = np.diff(table[0, order]) == 0
    shared = np.zeros(len(order), bool)
    shared[1:] = repeats
    shared[:-1] |= repeats
    table = table[:, order[shared]]
    table = table[:, np.lexsort([table[1], table[0]])]
    keys, _, ranks, documents = table
    spellings = np.cumsum(np.diff(table[:2], prepend=table[:2, :1]).any(axis=0))
    commonness = np.bincount(spellings)[spellings]
    order = np.lexsort([documents, ranks, -commonness, ranks >> LOT_BITS, keys])
    best = order[np.searchsorted(keys, keys)]
    return np.stack([documents, documents[best], ranks[best]])[:, documents != documents[best]]
