"""The documents that may be exported, and writing them as one file of JSON lines or Parquet."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.errors import require
from gumun.base.outputs import content_suffix, open_output
from gumun.corpus.blocklist.matching import Blocklist
from gumun.corpus.pii.masks import mask_table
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


def exported_tables(
    shards: Iterable[Shard],
    blocked: Blocked,
    unmasked: Mapping[str, Collection[str]],
    *,
    scores: bool,
) -> Iterator[pa.Table]:
    """Without what is blocked, and masked by today's rules, whichever revision made the shards.

    `unmasked` has the masks that each source turns off.
    """
    for shard in shards:
        table = allowed_table(shard, blocked)
        table = table.select([field.name for field in table.schema if scores or _is_text(field)])
        yield mask_table(table, unmasked.get(shard.source, ()))


def schema_of(shards: Iterable[Shard], *, scores: bool) -> pa.Schema:
    """Of all sources together, with the scores last. A source's shards all have the same."""
    one_a_source = {shard.source: shard for shard in shards}.values()
    fields = {name: pa.field(name, pa.string()) for name in COLUMNS}
    fields |= {field.name: field for shard in one_a_source for field in shard.table().schema}
    texts = list(filter(_is_text, fields.values()))
    return pa.schema(
        [*texts, *(field for field in fields.values() if scores and field not in texts)]
    )


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """With nulls in the columns that its source lacks."""
    own = table.column_names
    arrays = [table[f.name] if f.name in own else pa.nulls(len(table), f.type) for f in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def write_file(tables: Iterable[pa.Table], schema: pa.Schema, path: Path) -> int:
    """In the format that the name says. Returns how many documents were written."""
    suffix = content_suffix(path)
    require(suffix not in _OTHER_FORMATS, f"cannot write {suffix}; name it .jsonl or .parquet")
    is_parquet = suffix in (".parquet", ".pq")
    require(
        not is_parquet or suffix == path.suffix.lower(),
        f"Parquet is compressed already; name it {path.stem}",
    )
    with open_output(path) as stream:
        return _write_parquet(tables, schema, stream) if is_parquet else write_lines(tables, stream)


def write_lines(tables: Iterable[pa.Table], stream: IO[bytes]) -> int:
    """A JSON object a document, with its own source's columns."""
    count, encode = 0, json.JSONEncoder(ensure_ascii=False).encode
    for table in tables:
        rows = table.to_pylist()
        for name in (field.name for field in table.schema if not _is_text(field)):
            for row in rows:  # JSON has no NaN.
                is_number = row[name] is not None and math.isfinite(row[name])
                row[name] = round(row[name], 4) if is_number else None
        stream.write("".join(f"{encode(row)}\n" for row in rows).encode())
        count += len(table)
    return count


def _write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> int:
    count = 0
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for table in filter(len, tables):
            writer.write_table(conform(table, schema))
            count += len(table)
    return count


def _is_text(field: pa.Field) -> bool:
    return pa.types.is_string(field.type)
