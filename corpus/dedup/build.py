"""Deduplicating the cleaned sources. Only new shards are hashed, and only changed ones written."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from gumun.base.errors import require
from gumun.base.progress import track
from gumun.corpus.blocklist.matching import blocked_rows, read_blocklist, with_named
from gumun.corpus.dedup.contamination import Index
from gumun.corpus.dedup.lsh import CopySearch
from gumun.corpus.dedup.repeated_lines import LineSearch, hash_lines
from gumun.corpus.dedup.sample import draw_copies, write_copies
from gumun.corpus.dedup.shuffle import Block, Exchange, to_blocks
from gumun.corpus.dedup.writing import Writer
from gumun.corpus.executors import Pool
from gumun.corpus.minhash import sign_shard
from gumun.corpus.settings import DedupSettings
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.decisions import (
    CUT,
    CUTS,
    Result,
    Results,
    publish_decisions,
    write_decisions,
)
from gumun.corpus.storage.shards import MANIFEST, Shard, publish, read_manifest

T = TypeVar("T")


def deduplicate(
    sources: Iterable[Path],
    output: Path,
    settings: DedupSettings,
    *,
    held_out: Path | None,
    blocklist: Path,
    cache: Path,
    pool: Pool,
) -> dict[str, Any]:
    """Write one copy of each document of the cleaned `sources`, with decisions. Returns counts."""
    cache, sources = cache.absolute(), sorted(sources)
    shards = [s for folder in sources for s in read_manifest(folder.absolute()) if s.documents]
    require(shards, "there is nothing to deduplicate; add a source with `gumun source add`")
    unknown = ", ".join(sorted(set(settings.repeated_lines_by_source) - {f.name for f in sources}))
    require(not unknown, f"dedup.repeated_lines_by_source names no source by {unknown}; remove it")
    benchmarks = Index.of(settings, Cache(cache / "benchmarks"))
    signatures = Cache(cache / "signatures")
    fewest = min({settings.line_threshold(shard.source) for shard in shards} - {0}, default=0)
    hashed = _run(pool, "hash", partial(_hash, cache=cache, lines=bool(fewest)), shards)
    blocked: list[list[int]] = [[] for _ in shards]
    if named := with_named(read_blocklist(blocklist), shards, signatures, pool):
        find = partial(
            blocked_rows, blocklist=named, threshold=settings.similarity, cache=signatures
        )
        blocked = _run(pool, "block", find, shards)
    blocks = to_blocks(shards, blocked, pool.workers)

    shutil.rmtree(cache / "scratch", ignore_errors=True)  # Left by a killed run.
    (cache / "scratch").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=cache / "scratch", ignore_cleanup_errors=True) as scratch:
        exchange = Exchange(Path(scratch), len(blocks))
        exchange.register("shard", [shard.path for shard in shards])
        for kind in hashed[0]:
            exchange.register(kind, [files[kind] for files in hashed])
        copies = CopySearch(exchange, settings)
        _run(pool, "sort", copies.write_keys, blocks)
        _run(pool, "merge", copies.write_shared, range(len(blocks)))
        _run(pool, "gather", copies.write_owners, blocks)
        _run(pool, "pair", copies.write_pairs, range(len(blocks)))
        _run(pool, "compare", copies.write_copies, blocks)
        lines = _find_lines(LineSearch(copies, fewest), blocks, pool) if fewest else None
        held_out = held_out and held_out.absolute()
        writer = Writer(exchange, lines, held_out, benchmarks, Results(cache, "dedup"))
        results = list(chain.from_iterable(_run(pool, "write", writer.write, blocks)))
        draws = list(chain.from_iterable(pool.map(partial(draw_copies, search=copies), blocks)))

    written = [Shard.of(r.shard, shard.source) for r, shard in zip(results, shards, strict=True)]
    survivors = [shard for shard in written if shard.documents]
    require(survivors, "every document is blocked, or in the treebank or a benchmark; add others")
    (output / MANIFEST).unlink(missing_ok=True)
    sample = publish_decisions([result.decisions for result in results], output)
    write_decisions(sample, CUT, output / CUTS)
    write_copies(draws, shards, written, output)
    publish(survivors, output)
    return _count(written, results, benchmarks)


def _hash(shard: Shard, *, cache: Path, lines: bool) -> dict[str, Path]:
    files = {"records": sign_shard(shard, Cache(cache / "signatures"))}
    return files | {"lines": hash_lines(shard, Cache(cache / "lines"))} if lines else files


def _find_lines(search: LineSearch, blocks: Sequence[Block], pool: Pool) -> LineSearch:
    parts = range(len(blocks))
    _run(pool, "count lines", search.write_counts, blocks)
    _run(pool, "add lines", search.write_totals, parts)
    _run(pool, "cut lines", search.write_cuts, blocks)
    _run(pool, "pair again", search.write_pairs, parts)
    return search


def _run(pool: Pool, step: str, task: Callable[[Any], T], items: Sequence[object]) -> list[T]:
    return list(track(pool.map(task, items), f"dedup: {step}", unit="tasks", total=len(items)))


def _count(shards: Sequence[Shard], results: Sequence[Result], benchmarks: Index) -> dict[str, Any]:
    total, by_source = Counter[str](), {shard.source: Counter[str]() for shard in shards}
    overlaps = Counter(dict.fromkeys(benchmarks.keys, 0))
    for shard, (entry, _) in zip(shards, results, strict=True):
        sizes = {"documents": shard.documents, "text_bytes": shard.text_bytes}
        total.update(sizes | entry.facts["counts"])
        by_source[shard.source].update(sizes | entry.facts["counts"])
        overlaps.update(entry.facts["overlaps"])
    sources = {name: dict(counts) for name, counts in by_source.items()}
    return {**total, **({"benchmarks": dict(overlaps)} if overlaps else {}), "sources": sources}
