"""Finding the documents of a new shard that the last run analysed, as part of other shards.

One added file changes whole shards, and one changed rule changes all of them, but few of their
documents. The cache `analyze-texts` has a hash of each text of each analysed shard, under the same
key. Its index lists a few of those hashes for each shard of the last run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from gumun.corpus.storage.cache import Cache, Entry
from gumun.corpus.storage.ngram_hashes import Hashes

TEXTS, INDEX = "analyze-texts", "index-2"
# The index holds the marks, sorted, and then the key of each one's shard.
_MARK, _KEY = np.dtype("<u8"), np.dtype("S32")
# Misses a shard that has a tenth of its documents to give once in a thousand times.
_MARKS_A_SHARD = 64


def hash_texts(texts: Sequence[str]) -> Hashes:
    return np.array([xxh3_64_intdigest(text.encode()) for text in texts], "<u8")


@dataclass(frozen=True)
class LastRun:
    """`code` stands for the analyser: what another one made is not used."""

    cache: Path
    code: str
    index: Path | None

    @classmethod
    def of(cls, cache: Path, code: str) -> "LastRun":
        index = Cache(cache / TEXTS).get(INDEX)
        return cls(cache, code, index.path if index and index.facts["code"] == code else None)

    def find(self, hashes: Hashes) -> Iterator[tuple[Entry, dict[int, int]]]:
        """Analysed shards, each with its row for some rows of `hashes`."""
        if not self.index or not self.index.stat().st_size:
            return
        count = self.index.stat().st_size // (_MARK.itemsize + _KEY.itemsize)
        marks = np.memmap(self.index, _MARK, "r", shape=count)
        keys = np.memmap(self.index, _KEY, "r", offset=marks.nbytes)
        places = np.minimum(marks.searchsorted(hashes), count - 1)
        for key in sorted(set(keys[places[marks[places] == hashes]].astype(str).tolist())):
            analyzed, texts = (Cache(self.cache / name).get(key) for name in ("analyze", TEXTS))
            if analyzed and texts:
                theirs = np.fromfile(texts.path, "<u8")
                order = np.argsort(theirs)
                rows = np.flatnonzero(np.isin(hashes, theirs))
                their_rows = order[theirs[order].searchsorted(hashes[rows])]
                yield analyzed, dict(zip(rows.tolist(), their_rows.tolist(), strict=True))

    def replace_with(self, texts: Sequence[Entry]) -> None:
        """Make these, which `analyze-texts` holds, the last run."""
        lowest = [np.sort(np.fromfile(e.path, _MARK))[:_MARKS_A_SHARD].copy() for e in texts]
        keys = np.array([entry.key for entry in texts], _KEY).repeat(list(map(len, lowest)))
        marks = np.concatenate([np.zeros(0, _MARK), *lowest])
        order = np.argsort(marks)
        data = marks[order].tobytes() + keys[order].tobytes()
        Cache(self.cache / TEXTS).put(INDEX, data, code=self.code)
