"""A corpus as one file, for other tools: JSON lines or Parquet, without what is blocked."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.errors import require
from gumun.base.outputs import content_suffix, open_output
from gumun.corpus.blocklist.matching import Blocklist
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.columns import booleans
from gumun.corpus.storage.shards import COLUMNS, Shard
from gumun.corpus.takedown.matches import find_matches, read_matches, shard_rows

Blocked = Mapping[Shard, set[int]]
_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".arrow")


def find_blocked(
    shards: Sequence[Shard],
    cleaned: Sequence[Shard],
    blocklist: Blocklist,
    threshold: float,
    signatures: Cache,
) -> Blocked:
    """The rows of a corpus that were blocked after it was built from the `cleaned` shards.

    Those are searched too: a signature is of a document before `dedup` cuts lines out of it.
    """
    own, every = set(shards), [shard for shard in (*cleaned, *shards) if shard.documents]
    matches = [m for found in find_matches(blocklist, every, threshold, signatures) for m in found]
    ids = set(read_matches([match for match in matches if match.shard not in own], "id"))
    blocked = {shard: shard_rows(shard, ids) if ids else set() for shard in shards}
    for match in matches:
        if match.shard in own:
            blocked[match.shard].add(match.row)
    return blocked


def allowed_table(shard: Shard, blocked: Blocked) -> pa.Table:
    table, rows = shard.table(), blocked.get(shard)
    return table.filter(booleans([row not in rows for row in range(len(table))])) if rows else table


def columns_of(shards: Iterable[Shard]) -> list[str]:
    """Of all sources together. A source's shards all have the same."""
    one_a_source = {shard.source: shard for shard in shards}.values()
    names = (name for shard in one_a_source for name in shard.table().column_names)
    return list(dict.fromkeys([*COLUMNS, *names]))


def write_file(tables: Iterable[pa.Table], columns: Sequence[str], path: Path) -> int:
    """In the format that the name says. Returns how many documents were written."""
    suffix = content_suffix(path)
    require(suffix not in _OTHER_FORMATS, f"cannot write {suffix}; name it .jsonl or .parquet")
    is_parquet = suffix in (".parquet", ".pq")
    require(
        not is_parquet or suffix == path.suffix.lower(),
        f"Parquet is compressed already; name it {path.stem}",
    )
    with open_output(path) as stream:
        return (
            _write_parquet(tables, columns, stream) if is_parquet else write_lines(tables, stream)
        )


def write_lines(tables: Iterable[pa.Table], stream: IO[bytes]) -> int:
    """A JSON object a document, with its own source's columns."""
    count, encode = 0, json.JSONEncoder(ensure_ascii=False).encode
    for table in tables:
        stream.write("".join(f"{encode(row)}\n" for row in table.to_pylist()).encode())
        count += len(table)
    return count


def _write_parquet(tables: Iterable[pa.Table], columns: Sequence[str], stream: IO[bytes]) -> int:
    count, schema = 0, pa.schema([(name, pa.string()) for name in columns])
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for table in filter(len, tables):
            missing, own = pa.nulls(len(table), pa.string()), table.column_names
            arrays = [table[name] if name in own else missing for name in columns]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            count += len(table)
    return count
