"""A corpus on disk: a folder of Parquet shards, and a manifest that lists them in order.

A cleaned or deduplicated shard has the string columns of COLUMNS, and then one for each name in its
source's `metadata`, which is null where a document has no value. A name `url` adds no column.
Last come the numbers of SCORE_COLUMNS (settings.py), from revision 3 of `clean` on.
decisions.py describes what else such a folder holds.
"""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.atomic import write_atomically
from gumun.base.errors import GumunError, require
from gumun.corpus.storage.cache import Cache, Entry
from gumun.corpus.storage.columns import encoded_bytes

# Readers of Parquet folders pass over names that start with an underscore.
MANIFEST = "_manifest.json"
COLUMNS = ("id", "source", "url", "text")
_FORMAT = 1


@dataclass(frozen=True)
class Shard:
    """Documents of one source. `text_bytes` is the length of their text in UTF-8."""

    path: Path
    source: str
    documents: int
    text_bytes: int
    digest: str

    @classmethod
    def of(cls, entry: Entry, source: str) -> "Shard":
        facts = entry.facts
        return cls(entry.path, source, facts["documents"], facts["text_bytes"], entry.digest)

    def named_in(self, folder: Path) -> "Shard":
        """Named by its content, so that a refresh renames no shard that it did not change."""
        return replace(self, path=folder / f"{self.source}-{self.digest[:16]}.parquet")

    def read(self, *columns: str) -> list[list[Any]]:
        """The values of each named column."""
        return [column.to_pylist() for column in self.table(*columns).columns]

    def encoded(self, *columns: str) -> list[list[bytes]]:
        """The same in UTF-8, which is several times quicker to read and to hash."""
        tables = self.table(*columns).columns
        return [
            [*chain(*(part.view(pa.binary()).to_pylist() for part in t.chunks))] for t in tables
        ]

    def table(self, *columns: str) -> pa.Table:
        """The named columns, or all of them."""
        return read_table(self.path, *columns)


def read_table(path: Path, *columns: str) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns or None, use_threads=False)
    except (OSError, pa.ArrowInvalid) as error:
        raise GumunError(f"{path} is missing or damaged; run `dvc repro`") from error


def put_documents(
    cache: Cache, key: str, columns: Mapping[str, pa.Array], **facts: object
) -> Entry:
    """Store a shard of cleaned documents. `columns` has those of COLUMNS first."""
    table = pa.Table.from_arrays(list(columns.values()), list(columns))
    size = encoded_bytes(columns["text"])
    return cache.put(key, encode(table), documents=len(table), text_bytes=size, **facts)


def encode(table: pa.Table) -> bytes:
    """A shard's bytes, the same for the same rows."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()


def publish(shards: Sequence[Shard], folder: Path) -> list[Shard]:
    """Make `folder` hold just these shards, by links to their files, and then their manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).unlink(missing_ok=True)
    for stale in folder.glob("*.parquet"):
        stale.unlink()
    published = [shard.named_in(folder) for shard in shards]
    for shard, named in zip(shards, published, strict=True):
        link(shard.path, named.path)
    write_manifest(published, folder)
    return published


def write_manifest(shards: Sequence[Shard], folder: Path) -> None:
    rows = [asdict(shard) | {"path": shard.path.name} for shard in shards]
    manifest = json.dumps({"format": _FORMAT, "shards": rows}, ensure_ascii=False, indent=1)
    write_atomically(folder / MANIFEST, manifest.encode())


def read_manifest(folder: Path) -> list[Shard]:
    """A folder's shards, in the order in which they were built."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise GumunError(f"{folder} holds no finished corpus; run `dvc repro`") from error
    require(
        manifest.get("format") == _FORMAT,
        f"{folder} was written by another version of gumun; run `dvc repro --force`",
    )
    return [Shard(**row | {"path": folder / row["path"]}) for row in manifest["shards"]]


def read_manifests(parent: Path) -> list[Shard]:
    """The shards of every finished corpus directly under `parent`."""
    return [s for path in sorted(parent.glob(f"*/{MANIFEST}")) for s in read_manifest(path.parent)]


def iter_documents(folder: Path) -> Iterator[dict[str, str]]:
    """The id, source and text of each document of a cleaned or deduplicated corpus."""
    for shard in read_manifest(folder):
        yield from shard.table("id", "source", "text").to_pylist()


def corpus_bytes(folder: Path) -> int:
    """The length of a corpus's text in UTF-8, from its manifest."""
    return sum(shard.text_bytes for shard in read_manifest(folder))


def link(file: Path, name: Path) -> None:
    """Give a file one more name. Names tell the content, so one that exists is right already."""
    try:
        name.hardlink_to(file)
    except FileExistsError:
        pass
    except OSError:  # Another device, or a file system without links.
        shutil.copyfile(file, name)
