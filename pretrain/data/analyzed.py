"""The analysed corpus, as vocabulary training, packing and vectors read it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.errors import GumunError, require
from gumun.corpus.shards import Shard, read_manifest

DOCUMENTS_AT_ONCE = 1024


def shards_by_source(folder: Path) -> dict[str, list[Shard]]:
    """The shards that hold any document, in the manifest's order."""
    sources: dict[str, list[Shard]] = {}
    for shard in read_manifest(folder):
        if shard.documents:
            sources.setdefault(shard.source, []).append(shard)
    require(sources, f"the corpus in {folder} is empty: add a source, or loosen its cleaning")
    return sources


def require_sources(names: Iterable[str], sources: Iterable[str], setting: str) -> None:
    """Refuse a setting that names a source which the corpus lacks."""
    known = list(sources)
    for name in names:
        require(
            name in known,
            f"{setting} names {name!r}, which is not in the corpus: use {', '.join(known)}",
        )


def read_documents(path: Path, column: str) -> Iterator[pa.ListArray]:
    """Stream a shard's column in batches: a list of sentences for each document."""
    try:
        with pq.ParquetFile(path) as shard:
            for batch in shard.iter_batches(DOCUMENTS_AT_ONCE, columns=[column], use_threads=False):
                yield batch.column(0)
    except (pa.ArrowInvalid, OSError) as error:
        raise GumunError(f"cannot read {path} ({error}): run the analyze stage again") from error


def read_sentences(shards: Iterable[Shard], column: str) -> Iterator[pa.StringArray]:
    """Stream the shards' sentences in batches."""
    for shard in shards:
        for documents in read_documents(shard.path, column):
            yield documents.flatten()
