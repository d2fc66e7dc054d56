"""Passing tables between the tasks of a search, none of which holds more than its own part.

A table is [fields, items]. Each task writes one, sorted by its first field, and each task of the
next pass gathers its own range of that field from all of them. The first field is a hash, or a
document's number: `shard << ROW_BITS | row`.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumun.base.atomic import write_atomically
from gumun.corpus.storage.shards import Shard

Table = NDArray[np.uint64]
ROW_BITS = 32
ROW = (1 << ROW_BITS) - 1
# A document has 17 keys, of 32 bytes if shared: 80 MB a block. Its lines take less than its text.
_BLOCK_DOCUMENTS, _BLOCK_BYTES = 150_000, 100_000_000


@dataclass(frozen=True)
class Block:
    """A run of cleaned shards by their numbers, and the blocked rows of each."""

    part: int
    shards: Mapping[int, Shard]
    blocked: Mapping[int, Sequence[int]]


def to_blocks(
    shards: Sequence[Shard], blocked: Sequence[Sequence[int]], workers: int
) -> list[Block]:
    """Small enough for memory, and many enough for the workers."""
    most_bytes = min(_BLOCK_BYTES, sum(shard.text_bytes for shard in shards) / (2 * workers))
    blocks: list[Block] = []
    run, documents, size = {}, 0, 0
    for number, shard in enumerate(shards):
        run[number], documents, size = shard, documents + shard.documents, size + shard.text_bytes
        if documents >= _BLOCK_DOCUMENTS or size >= most_bytes or number == len(shards) - 1:
            blocks.append(Block(len(blocks), run, {own: blocked[own] for own in run}))
            run, documents, size = {}, 0, 0
    return blocks


def numbered(shard: int, rows: NDArray[np.integer]) -> NDArray[np.uint64]:
    return rows.astype(np.uint64) | np.uint64(shard << ROW_BITS)


def of_shard(table: Table, shard: int) -> Table:
    """The items of one shard's documents, with rows in place of their numbers."""
    items = _between(table, shard << ROW_BITS, (shard + 1 << ROW_BITS) - 1)
    items[0] &= np.uint64(ROW)
    return items


@dataclass(frozen=True)
class Exchange:
    """A scratch folder that all workers see. There are `parts` blocks, and as many hash ranges."""

    folder: Path
    parts: int

    def register(self, kind: str, files: Sequence[Path]) -> None:
        """Let any task find a shard's file by its number, with no list of all shards."""
        for shard, file in enumerate(files):
            self.file(kind, shard).symlink_to(file)

    def file(self, kind: str, shard: int) -> Path:
        return self.folder / f"{kind}-{shard}"

    def write(self, kind: str, part: int, table: Table) -> None:
        # By rename: a cluster may run a task again while others read its first result.
        buffer = io.BytesIO()
        np.save(buffer, np.sort(table) if len(table) == 1 else table.take(np.argsort(table[0]), 1))
        write_atomically(self.folder / f"{kind}-{part}.npy", buffer.getvalue())

    def read(self, kind: str, part: int) -> Table:
        return np.asarray(np.load(f"{self.folder}/{kind}-{part}.npy", mmap_mode="r"))

    def gather_hashes(self, kind: str, part: int) -> Table:
        return self._gather(kind, *self._range(part))

    def gather_documents(self, kind: str, block: Block) -> Table:
        lowest, highest = min(block.shards) << ROW_BITS, max(block.shards) << ROW_BITS | ROW
        return self._gather(kind, lowest, highest)

    def look_up(self, kind: str, hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """The second field of each of these sorted hashes, or 0. The ranges wrote `kind`."""
        values = np.zeros(len(hashes), np.uint64)
        for part, own in enumerate(self._slices(hashes)):
            keys, found = self.read(kind, part)
            if len(keys):
                places = np.minimum(keys.searchsorted(hashes[own]), len(keys) - 1)
                values[own] = found[places] * (keys[places] == hashes[own])
        return values

    def _slices(self, hashes: NDArray[np.uint64]) -> Iterator[slice]:
        return (_slice(hashes, *self._range(part)) for part in range(self.parts))

    def _range(self, part: int) -> tuple[int, int]:
        return (part << 64) // self.parts, (part + 1 << 64) // self.parts - 1

    def _gather(self, kind: str, lowest: int, highest: int) -> Table:
        tables = (self.read(kind, part) for part in range(self.parts))
        return np.hstack([_between(table, lowest, highest) for table in tables])


def _slice(keys: NDArray[np.uint64], lowest: int, highest: int) -> slice:
    start = keys.searchsorted(np.uint64(lowest))
    return slice(start, keys.searchsorted(np.uint64(highest), "right"))


def _between(table: Table, lowest: int, highest: int) -> Table:
    return np.array(table[:, _slice(table[0], lowest, highest)])
