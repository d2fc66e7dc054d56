"""Cutting a source into batches, and cleaning one batch into one shard."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from gumun.base.digests import digest
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.cleaning.cleaner import Cleaner, Outcome
from gumun.corpus.formats.content import Document, as_document
from gumun.corpus.settings import SCORE_COLUMNS
from gumun.corpus.storage.columns import numbers, strings
from gumun.corpus.storage.decisions import (
    CUT,
    DROPPED,
    Decision,
    Result,
    Results,
    read_decisions,
    record,
    rows_of,
)
from gumun.corpus.storage.shards import put_documents, read_table

T = TypeVar("T")
# Documents field by field, in which form they reach a worker several times sooner.
Batch = tuple[tuple[str, ...], ...]
# What a document costs beside its text, so that a batch of empty pages has an end.
_DOCUMENT_BYTES = 100


def cut(
    items: Iterable[T], describe: Callable[[T], tuple[str, int]], size: int
) -> Iterator[list[T]]:
    """Runs of items whose weights add up to about `size`. `describe` gives a name and a weight.

    A run ends by the hash of a name, not by a count. An item added or taken out thus changes its
    own run, and the later ones stay as the cache knows them.
    """
    # Past the shortest length, a boundary comes after `spacing` on average: `size` in all.
    shortest, spacing, longest = size // 4, size * 3 // 4, size * 3
    run: list[T] = []
    total = 0
    for item in items:
        name, weight = describe(item)
        run.append(item)
        total += weight
        if total >= longest or (total >= shortest and _is_boundary(name, weight, spacing)):
            yield run
            run, total = [], 0
    if run:
        yield run


def _is_boundary(name: str, weight: int, spacing: int) -> bool:
    """True with a chance of `weight / spacing`, and always the same for the same item."""
    return xxh3_64_intdigest(name.encode()) % spacing < weight


def to_batches(documents: Iterable[Document], size: int) -> Iterator[Batch]:
    """Batches of about `size` bytes. Korean prose takes two and a half bytes a character."""
    runs = cut(documents, lambda d: (d.id, len(d.text) * 5 // 2 + _DOCUMENT_BYTES), size)
    return (tuple(zip(*run, strict=True)) for run in runs)


def clean_batch(batch: Batch, *, cleaner: Cleaner, results: Results, screen: Screen) -> Result:
    """The shard of the batch's survivors, with counts, and the record of the rest."""
    content = "\0".join(map("\0".join, batch)).encode(errors="replace")
    key = digest(xxh3_128_hexdigest(content), cleaner.key)
    if result := recall_batch(key, results, screen):
        return result
    counts, rows, decisions = Counter[str](), [], []
    documents = list(map(as_document, zip(*batch, strict=True)))
    outcomes, scores = cleaner.clean_and_score(documents, counts)
    for row, outcome in enumerate(outcomes):
        document = outcome.id, outcome.url
        if outcome.cuts:
            decisions += [record(*document, CUT, rule, text) for rule, text in outcome.cuts]
        if not outcome.reason:
            rows.append(row)
            continue
        counts[f"dropped.{outcome.reason}"] += 1
        counts[f"dropped_bytes.{outcome.reason}"] += len(outcome.text.encode())
        own = outcome.text and json.dumps({name: each[row].item() for name, each in scores.items()})
        shown = outcome.masked_as_read()
        decisions.append(record(*document, DROPPED, outcome.reason, shown, scores=own))
    kept = [outcomes[row] for row in rows]
    columns = _columns(kept, cleaner)
    columns |= {SCORE_COLUMNS[name]: numbers(values[rows]) for name, values in scores.items()}
    shard = pa.Table.from_arrays(list(columns.values()), list(columns))
    earlier = {row: outcome.earlier for row, outcome in enumerate(kept) if outcome.earlier}
    return _put(key, *screen.cut(shard, decisions, counts, earlier), counts, results, screen)


def recall_batch(key: str, results: Results, screen: Screen) -> Result | None:
    """The cached result under today's takedowns, unless it lacks documents that were unblocked."""
    result = results.get(key)
    if not result or screen.is_owed(counts := Counter(result.shard.facts["counts"])):
        return None
    if screen.key in ("", result.shard.facts.get("screen")):
        return result
    shard, decisions = read_table(result.shard.path), read_decisions(result.decisions.path)
    return _put(key, *screen.cut(shard, rows_of(decisions), counts), counts, results, screen)


def _put(
    key: str,
    shard: pa.Table,
    decisions: Sequence[Decision],
    counts: Counter[str],
    results: Results,
    screen: Screen,
) -> Result:
    """The shard comes last, since its facts say that both have passed the screen."""
    recorded = results.put_decisions(key, decisions)
    columns = {name: shard[name].combine_chunks() for name in shard.column_names}
    stored = put_documents(results.shards, key, columns, counts=counts, screen=screen.key)
    return Result(stored, recorded)


def _columns(kept: Sequence[Outcome], cleaner: Cleaner) -> dict[str, pa.Array]:
    columns: dict[str, Sequence[str | None]] = {
        "id": [outcome.id for outcome in kept],
        "source": [cleaner.name] * len(kept),
        "url": [outcome.metadata.get("url") or outcome.url for outcome in kept],
        "text": [outcome.text for outcome in kept],
    } | {
        name: [outcome.metadata[name] for outcome in kept]
        for name in cleaner.columns
        if name != "url"
    }
    return {name: strings(values) for name, values in columns.items()}
