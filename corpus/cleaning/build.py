"""Cleaning a whole source: only the files that the cache does not know, on every core."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.base.progress import Progress
from gumun.corpus.blocklist.screen import PURGED, Screen
from gumun.corpus.cleaning.batches import clean_batch, cut, recall_batch, to_batches
from gumun.corpus.cleaning.blocked_paragraphs import without_blocked_paragraphs
from gumun.corpus.cleaning.cleaner import Cleaner
from gumun.corpus.executors import Pool
from gumun.corpus.formats.content import Document
from gumun.corpus.formats.reader import has_manuals, read_documents
from gumun.corpus.formats.skipped import describe_skipped, metrics_of, skipped_files
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.sources.origin import File, Origin
from gumun.corpus.sources.remote import copy_path
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.decisions import (
    CUT,
    CUTS,
    DROPPED,
    REJECTS,
    Result,
    Results,
    publish_decisions,
    write_decisions,
    write_sample,
)
from gumun.corpus.storage.shards import MANIFEST, Shard, publish

# The shards of a group of files, and the counts of what their reader skipped.
Cleaned = tuple[list[Result], Counter[str]]
SKIPPED_FILES = "_skipped.jsonl"

log = logging.getLogger(__name__)


def clean_source(
    name: str,
    source: Source,
    files: Sequence[File],
    output: Path,
    *,
    cache: Path,
    downloads: Path,
    screen: Screen,
    pool: Pool,
) -> dict[str, Any]:
    """Write the shards of a source's locked files, and their decisions. Returns counts.

    What the `screen` blocks is written nowhere.
    """
    try:
        origin, copies = find_origin(source), downloads.absolute() / name
        screens, manuals = (screen, screen.of_paragraphs()), has_manuals(origin, files, copies)
        job = _Job(Cleaner.of(name, source), origin, *screens, cache.absolute(), copies, manuals)
        groups = _clean_groups(job, _group(files, source), pool)
    except GumunError as error:
        raise type(error)(f"source {name}: {error}") from error
    results = [result for some, _ in groups for result in some]
    counts = Counter(bad_lines=0)
    for more in [*(skipped for _, skipped in groups), *(r.shard.facts["counts"] for r in results)]:
        counts.update(more)
    shards = [Shard.of(result.shard, name) for result in results]
    (output / MANIFEST).unlink(missing_ok=True)
    sample = publish_decisions([result.decisions for result in results], output)
    write_decisions(sample, DROPPED, output / REJECTS)
    write_decisions(sample, CUT, output / CUTS)
    _report_skipped(name, counts, output / SKIPPED_FILES)
    summary = _nest(metrics_of(counts))
    require(
        shards or PURGED in summary,
        f"source {name}: {source.location} holds no text; check its files",
    )
    require(
        PURGED in summary or any(shard.documents for shard in shards),
        f"source {name}: cleaning dropped every document ({summary.get('dropped')}); "
        f"see {output / REJECTS}, and check text_field and the cleaning thresholds",
    )
    publish(shards, output)
    return {
        "documents": sum(shard.documents for shard in shards),
        "text_bytes": sum(shard.text_bytes for shard in shards),
        **summary,
    }


def _report_skipped(name: str, counts: Counter[str], listing: Path) -> None:
    for line in describe_skipped(counts):
        log.warning("warning: source %s: %s", name, line)
    listing.unlink(missing_ok=True)
    if files := skipped_files(counts):
        write_sample(files, listing)


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to clean some of a source's files."""

    cleaner: Cleaner
    origin: Origin
    screen: Screen
    paragraph_screen: Screen
    cache: Path
    downloads: Path
    manuals: bool

    def recall(self, files: list[File]) -> Cleaned | None:
        """What `clean` made of these files before, without opening them."""
        if index := Cache(self.cache / "groups").get(self._key(files)):
            stored = Results(self.cache, "clean")
            results = [recall_batch(key, stored, self.screen) for key in index.facts["batches"]]
            if all(results):
                return list(filter(None, results)), Counter(index.facts["counts"])
        return None

    def clean(
        self, files: list[File], map_batches: Callable[..., Iterator[Result]] = map
    ) -> Cleaned:
        source, counts = self.origin.source, Counter[str]()
        documents: Iterator[Document] = read_documents(
            self.origin, files, self.downloads, counts, manuals=self.manuals
        )
        if self.paragraph_screen.blocklist:
            documents = without_blocked_paragraphs(
                documents, self.paragraph_screen, self.cleaner, source.document_break, counts
            )
        stored = Results(self.cache, "clean")
        work = partial(clean_batch, cleaner=self.cleaner, results=stored, screen=self.screen)
        results = list(map_batches(work, to_batches(documents, source.shard_bytes)))
        counted = chain(counts, *(result.shard.facts["counts"] for result in results))
        if any(name.startswith(f"{PURGED}.") for name in counted):
            for file in files:
                copy_path(file, self.downloads).unlink(missing_ok=True)
        keys = [result.shard.key for result in results]
        Cache(self.cache / "groups").put(self._key(files), b"", batches=keys, counts=counts)
        return results, counts

    def _key(self, files: list[File]) -> str:
        # Neither where the files lie nor their licence changes what is in them.
        settings = replace(self.origin.source, location=".", licence=None, restricted=False)
        return digest(files, settings, self.cleaner.key, self.paragraph_screen.key, self.manuals)


def _group(files: Sequence[File], source: Source) -> list[list[File]]:
    """Small files share a task. A capped source is one task, over its files shuffled by name."""
    if source.max_bytes:
        return [sorted(files, key=lambda file: digest(file.name))]
    size = source.shard_bytes
    return list(cut(files, lambda file: (file.name, file.bytes or size), size))


def _clean_groups(job: _Job, groups: list[list[File]], pool: Pool) -> list[Cleaned]:
    """A worker reads a group by itself, unless the others would be left waiting for it.

    Such a group is read here, and its batches are dealt out. The shards are the same either way.
    """
    results = {index: done for index, group in enumerate(groups) if (done := job.recall(group))}
    sizes = {
        index: sum(file.bytes or 0 for file in group)
        for index, group in enumerate(groups)
        if index not in results
    }
    fair_share = sum(sizes.values()) / (2 * pool.workers)
    small = [index for index, size in sizes.items() if 0 < size <= fair_share]
    with Progress(f"clean {job.cleaner.name}", None, unit="documents") as progress:

        def counted(batches: Iterator[Result]) -> Iterator[Result]:
            for batch in batches:
                progress.advance(batch.shard.facts["counts"]["documents_read"])
                yield batch

        done_small = pool.map(job.clean, [groups[index] for index in small])
        for index, (batches, counts) in zip(small, done_small, strict=True):
            results[index] = list(counted(iter(batches))), counts
        for index in sorted(sizes.keys() - small):
            results[index] = job.clean(groups[index], lambda *task: counted(pool.map(*task)))
    return [results[index] for index in range(len(groups))]


def _nest(counts: Counter[str]) -> dict[str, Any]:
    """`dropped.empty` becomes `dropped: {empty: ...}`."""
    nested: dict[str, Any] = {}
    for name, count in sorted(counts.items()):
        outer, _, inner = name.partition(".")
        if inner:
            nested.setdefault(outer, {})[inner] = count
        else:
            nested[outer] = count
    return nested
