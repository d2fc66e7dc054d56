"""The analysed corpus, as the stages after `analyze` read it."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from gumun.base.errors import GumunError, require
from gumun.corpus.storage.shards import Shard, read_manifest
from gumun.pretrain.tokenization import SEPARATOR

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


def written_sentences(shard: Shard) -> Iterator[str]:
    """Each sentence as it was written, with nothing between its morphemes."""
    for document in shard.read("sentences")[0]:
        yield from (sentence.replace(SEPARATOR, "") for sentence in document)


def sample_by_hash(
    shards: Iterable[Shard], count: int, accept: Callable[[str], bool], seed: int = 0
) -> list[tuple[str, str]]:
    """The distinct sentences of smallest hash, with their sources. A larger sample extends it."""
    smallest: list[tuple[int, str, str]] = []
    for shard in shards:
        bound = smallest[-1][0] if len(smallest) == count else 1 << 64
        ranked = {
            (rank, text, shard.source)
            for text in written_sentences(shard)
            if (rank := xxh3_64_intdigest(text.encode(), seed)) < bound and accept(text)
        }
        smallest = heapq.nsmallest(count, ranked.union(smallest))
    return [(text, source) for _, text, source in smallest]
