"""Removing blocked and withdrawn text from the corpus folders, the caches and the downloads."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import xxhash

from gumun.base.atomic import write_atomically
from gumun.corpus.blocklist.matching import read_blocklist, remember_purged
from gumun.corpus.blocklist.screen import PURGED
from gumun.corpus.blocklist.tombstones import put_tombstones
from gumun.corpus.settings import DedupSettings
from gumun.corpus.sources.lock import Lock
from gumun.corpus.sources.remote import copy_path
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.columns import booleans
from gumun.corpus.storage.shards import (
    MANIFEST,
    Shard,
    encode,
    read_manifest,
    read_manifests,
    write_manifest,
)
from gumun.corpus.takedown.matches import find_matches, find_records, read_matches, shard_rows
from gumun.corpus.takedown.pruning import unused_cache_files
from gumun.corpus.takedown.purge_decisions import forget_documents


@dataclass(frozen=True)
class Purged:
    """How many documents were cut out of the cleaned sources, and how many downloads deleted."""

    documents: int
    downloads: int


def purge(
    blocklist: Path,
    settings: DedupSettings,
    lock: Lock,
    *,
    clean: Path,
    derived: Sequence[Path],
    cache: Path,
    downloads: Path,
    announce: Callable[[str, Counter[str]], object] = lambda source, counts: None,
) -> Purged:
    """Cut blocked documents out of `clean` and of the folders `derived` from it.

    The caches keep only what those folders now hold, so withdrawn files go as well. Before a
    source is cut, `announce` learns how many documents it loses, by the key of their request.
    """
    for folder in clean.glob("*/"):
        if folder.name not in lock:
            shutil.rmtree(folder)
    shards = [shard for shard in read_manifests(clean) if shard.documents]
    blocked, signatures = read_blocklist(blocklist), Cache(cache / "signatures")
    matches = find_matches(blocked, shards, settings.similarity, signatures)
    keys: dict[Shard, dict[int, str]] = defaultdict(dict)
    for request, found in zip(blocked.requests, matches, strict=True):
        for match in found:
            keys[match.shard].setdefault(match.row, request.key)
    for shard, requests in keys.items():
        remember_purged(blocked, shard, signatures)
        own_ids, own_urls = shard.read("id", "url")
        put_tombstones(((key, own_ids[row], own_urls[row]) for row, key in requests.items()), cache)
    ids = {document_id for found in matches for document_id in read_matches(found, "id")}
    records = find_records(blocked, clean, settings.similarity)
    for request, urls in zip(blocked.requests, records, strict=True):
        put_tombstones(((request.key, *names) for names in urls.items()), cache)
    quoted = ids.union(*records)

    # Last the cleaned shards, from which a purge that was interrupted learns the ids again.
    deleted = _delete_downloads(downloads, lock, quoted)
    forget_documents(quoted, [*derived, *sorted(clean.glob("*/"))], cache)
    for folder in derived if ids else ():
        if (folder / MANIFEST).exists():
            _cut_out(folder, {shard: shard_rows(shard, ids) for shard in read_manifest(folder)})
    _cut_cached(Cache(cache / "clean"), keys)
    for source in sorted({shard.source for shard in keys}):
        own = (key for shard in keys if shard.source == source for key in keys[shard].values())
        announce(source, Counter(own))
        _cut_out(clean / source, keys)
    _delete_strays([*derived, *clean.glob("*/")])
    for path in unused_cache_files(cache, clean, derived):
        path.unlink()
    return Purged(sum(map(len, keys.values())), deleted)


def _cut_out(folder: Path, rows: Mapping[Shard, Collection[int]]) -> None:
    shards = read_manifest(folder)
    for place, shard in enumerate(shards):
        if rows.get(shard):
            shards[place], data = _without(shard, rows[shard])
            write_atomically(shards[place].path, data)
    write_manifest(shards, folder)


def _without(shard: Shard, rows: Collection[int]) -> tuple[Shard, bytes]:
    table = shard.table().filter(booleans([row not in rows for row in range(shard.documents)]))
    data = encode(table)
    shard = replace(shard, documents=len(table), digest=xxhash.xxh3_128_hexdigest(data))
    if "text" in table.column_names:
        size = sum(len(text.encode()) for text in table["text"].to_pylist())
        shard = replace(shard, text_bytes=size)
    return shard.named_in(shard.path.parent), data


def _cut_cached(cache: Cache, keys: Mapping[Shard, Mapping[int, str]]) -> None:
    """Rewrite entries in place. If they were deleted, cleaning would bring the documents back."""
    by_digest = {shard.digest: shard for shard in keys}
    for entry in cache.entries() if keys else ():
        if shard := by_digest.get(entry.digest):
            left, data = _without(shard, keys[shard])
            counts = Counter(entry.facts["counts"])
            counts.update(f"{PURGED}.{key}" for key in keys[shard].values())
            facts = {"documents": left.documents, "text_bytes": left.text_bytes, "counts": counts}
            cache.put(entry.key, data, **entry.facts | facts)


def _delete_strays(folders: Sequence[Path]) -> None:
    """The shards that no manifest lists: those that were just rewritten, or of a killed stage."""
    for folder in folders:
        listed = read_manifest(folder) if (folder / MANIFEST).exists() else []
        for stray in set(folder.glob("*.parquet")) - {shard.path for shard in listed}:
            stray.unlink()


def _delete_downloads(downloads: Path, lock: Lock, ids: set[str]) -> int:
    """Delete the copies that hold one of the documents, or that the lock no longer lists."""
    holders = {one[:end] for one in ids for end, mark in enumerate(f"{one}#") if mark in "#/"}
    needed = {
        copy_path(file, downloads / name)
        for name, snapshot in lock.items()
        for file in snapshot.files
        if f"{name}/{file.name}" not in holders
    }
    stale = [path for path in downloads.glob("*/*.copy") if path not in needed]
    for path in stale:
        path.unlink()
    return len(stale)
