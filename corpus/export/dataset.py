"""A corpus as a folder that `datasets.load_dataset` opens.

README.md                       the card
lineage.json                    what the card says, and a hash of every other file
data/SPLIT-00000.parquet        shards, all with one schema
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from gumun.base.digests import file_digest
from gumun.base.errors import require
from gumun.base.outputs import open_output_folder
from gumun.corpus.export.card import TRAIN, VALIDATION, Lineage, card
from gumun.corpus.export.documents import conform
from gumun.corpus.storage.columns import encoded_bytes

CARD, LINEAGE = "README.md", "lineage.json"
_FORMAT = {"format": 1, "kind": "gumun corpus export"}
_ROW_GROUP_BYTES = 16_000_000
_TEXT_HASH = re.compile(r".*#([0-9a-f]{16})")


@dataclass(frozen=True)
class Layout:
    """`validation` is a share of the documents. They are shuffled if there is a `seed`."""

    validation: float = 0.0
    seed: int | None = None
    shard_bytes: int = 128_000_000

    def __post_init__(self) -> None:
        require(0 <= self.validation < 1, "--validation is a share below 1, such as 0.01")


def write_dataset(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    folder: Path,
    layout: Layout,
    lineage: Lineage,
    *,
    text_bytes: int,
) -> dict[str, int]:
    """Returns the documents of each split. `text_bytes` is about how much text `tables` hold."""
    tables = (conform(table, schema) for table in tables if len(table))
    with open_output_folder(folder, _require_replaceable) as draft:
        (draft / "data").mkdir()
        splits = {
            name: _Split(draft / "data", name, schema, layout) for name in (TRAIN, VALIDATION)
        }
        sources = {name: Counter(documents=0, text_bytes=0) for name in lineage["sources"]}
        tables = _counted(tables, sources)
        if layout.seed is not None:
            tables = _shuffled(tables, layout.seed, 1 + text_bytes // layout.shard_bytes, draft)
        try:
            for table in tables:
                held = is_validation(table["id"].to_pylist(), layout.validation)
                splits[TRAIN].write(table.filter(~held))
                splits[VALIDATION].write(table.filter(held))
        finally:
            for split in splits.values():
                split.close()
        require(splits[TRAIN].documents, "no document is left to export")
        sizes = {name: split.documents for name, split in splits.items() if split.documents}
        facts = _FORMAT | lineage | {"splits": sizes, "columns": schema.names, **asdict(layout)}
        facts["sources"] = {name: one | sources[name] for name, one in lineage["sources"].items()}
        (draft / CARD).write_text(card(facts), "utf-8")
        text = json.dumps(facts | {"files": _digests(draft)}, ensure_ascii=False, indent=1)
        (draft / LINEAGE).write_text(f"{text}\n", "utf-8")
    return sizes


def is_validation(ids: list[str], share: float) -> np.ndarray[Any, np.dtype[np.bool_]]:
    """By each id alone. If that ends in a hash of the text as read, the file's name has no say."""
    if not share:
        return np.zeros(len(ids), bool)
    keys = (found[1] if (found := _TEXT_HASH.fullmatch(one)) else one for one in ids)
    return np.array([xxh3_64_intdigest(key.encode()) < share * 2**64 for key in keys], bool)


class _Split:
    """Writes one split's shards, in row groups of an even size."""

    def __init__(self, folder: Path, name: str, schema: pa.Schema, layout: Layout) -> None:
        self.documents = 0
        self._paths = (folder / f"{name}-{number:05}.parquet" for number in count())
        self._schema, self._shard_bytes = schema, layout.shard_bytes
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = self._written_bytes = 0

    def write(self, table: pa.Table) -> None:
        self.documents += len(table)
        group_bytes = min(_ROW_GROUP_BYTES, self._shard_bytes)
        step = max(1, len(table) * group_bytes // max(1, 4 * table.nbytes))
        for start in range(0, len(table), step):
            self._waiting.append(rows := table[start : start + step])
            self._waiting_bytes += rows.nbytes
            if self._written_bytes + self._waiting_bytes >= self._shard_bytes:
                self.close()
            elif self._waiting_bytes >= group_bytes:
                self._flush()

    def close(self) -> None:
        """Ends the present shard."""
        self._flush()
        if self._writer:
            self._writer.close()
        self._writer, self._written_bytes = None, 0

    def _flush(self) -> None:
        if self._waiting:
            if not self._writer:
                self._writer = pq.ParquetWriter(next(self._paths), self._schema, compression="zstd")
            self._writer.write_table(pa.concat_tables(self._waiting))
            self._written_bytes += self._waiting_bytes
            self._waiting, self._waiting_bytes = [], 0


def _counted(tables: Iterable[pa.Table], sources: dict[str, Counter[str]]) -> Iterator[pa.Table]:
    for table in tables:
        size = sum(map(encoded_bytes, table["text"].chunks))
        sources[table["source"][0].as_py()].update(documents=len(table), text_bytes=size)
        yield table


def _shuffled(tables: Iterable[pa.Table], seed: int, piles: int, near: Path) -> Iterator[pa.Table]:
    """Each row is dealt to a random pile on disk, and then each pile is shuffled in memory."""
    random = np.random.default_rng(seed)
    with TemporaryDirectory(dir=near) as scratch:
        paths = [Path(scratch, str(pile)) for pile in range(piles)]
        for table in _joined(tables):
            lots = random.integers(piles, size=len(table))
            table, ends = table.take(lots.argsort(kind="stable")), np.bincount(lots).cumsum()
            for path, start, end in zip(paths, [0, *ends], ends, strict=False):
                with path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as stream:
                    stream.write_table(table[start:end])
        for path in filter(Path.exists, paths):
            parts, size = [], path.stat().st_size
            with pa.OSFile(str(path)) as file:
                while file.tell() < size:
                    parts.append(pa.ipc.open_stream(file).read_all())
            path.unlink()
            pile = pa.concat_tables(parts).combine_chunks()
            parts.clear()
            order = random.permutation(len(pile))
            yield from map(pile.take, np.array_split(order, 1 + size // _ROW_GROUP_BYTES))


def _joined(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """So that each of many piles gets more than a few rows at a time."""
    waiting, size = [], 0
    for table in tables:
        waiting.append(table)
        if (size := size + table.nbytes) >= 2 * _ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _files(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(path) for name, path in _files(folder).items()}


def _require_replaceable(folder: Path) -> None:
    """It must be empty, or hold only the files of an earlier export, as they were written."""
    written = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (facts := json.loads((folder / LINEAGE).read_bytes()))["kind"] == _FORMAT["kind"]:
            written = dict(facts["files"])
    if written is None:
        require(
            not any(folder.iterdir()), f"{folder} is not an earlier export; choose another name"
        )
        return
    for name, path in _files(folder).items():
        require(
            name == LINEAGE or (name in written and written[name] == file_digest(path)),
            f"{path} was added or changed since the last export; move it, or choose another name",
        )
