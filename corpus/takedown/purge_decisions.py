"""Taking documents out of every record of decisions, which storage/decisions.py describes."""

from collections.abc import Iterable, Set
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from gumun.base.atomic import write_atomically
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.columns import booleans
from gumun.corpus.storage.decisions import (
    SAMPLES,
    Results,
    decision_files,
    decisions_path,
    read_decisions,
    read_sample,
    write_sample,
)
from gumun.corpus.storage.shards import encode


def forget_documents(ids: Set[str], folders: Iterable[Path], cache: Path) -> None:
    """Remove what the corpus `folders` and the cache recorded of these documents.

    Shards are left as they are. The ids may be of dropped documents, which are in no shard, and
    which `iter_decisions` lists. Cache entries are rewritten, not deleted, since cleaning their
    batch again would bring the text back. A call that was interrupted can be repeated.
    """
    if not ids:
        return
    for stage in ("clean", "dedup"):
        _forget_cached(ids, Results(cache, stage).decisions)
    _forget_former_samples(ids, Cache(cache / "clean"))
    for folder in folders:
        for path in (folder / name for name in SAMPLES):
            rows = read_sample(path)
            kept = [row for row in rows if ids.isdisjoint([row["id"], row.get("survivor_id")])]
            if kept != rows:
                write_sample(kept, path)
        for path in decision_files(folder):
            if rewritten := _without(ids, path):
                data, count = rewritten
                if count:
                    write_atomically(decisions_path(folder, xxh3_128_hexdigest(data)), data)
                path.unlink()


def _forget_cached(ids: Set[str], cache: Cache) -> None:
    for entry in cache.entries():
        if rewritten := _without(ids, entry.path):
            data, count = rewritten
            cache.put(entry.key, data, **entry.facts | {"rows": count})


def _forget_former_samples(ids: Set[str], cache: Cache) -> None:
    """Revision 1 of `clean` kept a sample of rejects among each entry's facts."""
    for entry in cache.entries():
        rows = entry.facts.get("rejects", [])
        if (kept := [row for row in rows if row[1] not in ids]) != rows:
            cache.put(entry.key, entry.path.read_bytes(), **entry.facts | {"rejects": kept})


def _without(ids: Set[str], path: Path) -> tuple[bytes, int] | None:
    """The file's bytes and its count of rows without these documents, if it has any of them."""
    table = read_decisions(path)
    keep = [document_id not in ids for document_id in table["id"].to_pylist()]
    return None if all(keep) else (encode(table.filter(booleans(keep))), sum(keep))
