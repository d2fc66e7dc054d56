"""The record of every document that was dropped, and of everything that was cut from one.

Beside its shards and their manifest, a corpus folder holds:

    _decisions/DIGEST.pq        Parquet, a Decision a row; one for each input shard that has any
    _rejects.jsonl              of data/clean/NAME: a sample of the dropped documents
    _cuts.jsonl                 a sample of the cuts and masks
    _copies.jsonl               of data/dedup: a sample of copies, each beside its survivor

All four hold text, with personal data masked. A document with no decision was kept as it was read.
What `clean` drops is in no shard, so its row has the start of its text, and fingerprints of all of
it. What `dedup` drops is still in a cleaned shard, so its row does not repeat the text.

In the cache, the entry KEY of `clean` or `dedup` is a shard, and the entry KEY of `clean-decisions`
or `dedup-decisions` is its decisions. No other cache holds decisions, and no entry's facts hold
text. `iter_decisions` reads a folder's; takedown/purge_decisions.py removes documents from all.
"""

import heapq
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from gumun.base.atomic import write_atomically
from gumun.base.errors import require
from gumun.corpus.storage.cache import Cache, Entry
from gumun.corpus.storage.columns import binaries, booleans, strings
from gumun.corpus.storage.ngram_hashes import fingerprints
from gumun.corpus.storage.shards import encode, link, read_table

DECISIONS = "_decisions"
DROPPED, CUT = "dropped", "cut"
EXCERPT_CHARACTERS = 500
SAMPLED_A_RULE = 20
# Not `.parquet`, or a loader that searches the folder would take what was cut for corpus text.
_SUFFIX = ".pq"
_FORMAT = {b"gumun.decisions": b"1"}
REJECTS, CUTS, COPIES = SAMPLES = "_rejects.jsonl", "_cuts.jsonl", "_copies.jsonl"
_SAMPLES_FORMAT = 1


class Decision(NamedTuple):
    """`rule` DROPPED a document, or CUT `text` from it.

    `cause` is the id of the copy that won, or the benchmark file that the document overlaps.
    `scores` is a JSON object, for a document that `clean` dropped. Earlier files lack that column.
    """

    id: str
    url: str
    action: str
    rule: str
    text: str = ""
    cause: str = ""
    scores: str = ""
    fingerprints: bytes = b""


def record(
    id: str, url: str, action: str, rule: str, text: str, cause: str = "", scores: str = ""
) -> Decision:
    """A decision with the start of a masked text, and fingerprints if there is more of it."""
    prints = fingerprints(text).tobytes() if len(text) > EXCERPT_CHARACTERS else b""
    return Decision(id, url, action, rule, text[:EXCERPT_CHARACTERS], cause, scores, prints)


class Result(NamedTuple):
    """What a stage made of one input shard or batch."""

    shard: Entry
    decisions: Entry


@dataclass(frozen=True)
class Results:
    """The two caches of `clean` or of `dedup`."""

    cache: Path
    stage: str

    @property
    def shards(self) -> Cache:
        return Cache(self.cache / self.stage)

    @property
    def decisions(self) -> Cache:
        return Cache(self.cache / f"{self.stage}-decisions")

    def get(self, key: str) -> Result | None:
        shard, decisions = self.shards.get(key), self.decisions.get(key)
        return Result(shard, decisions) if shard and decisions else None

    def put_decisions(self, key: str, decisions: Sequence[Decision]) -> Entry:
        """Marks the rows that may be in the folder's sample, and notes each rule's best draw."""
        sample = sample_decisions(decisions)
        *texts, prints = zip(*decisions, strict=True) if decisions else [()] * len(Decision._fields)
        sampled = set(map(id, sample))
        flags = booleans([id(decision) in sampled for decision in decisions])
        columns = [*map(strings, texts), binaries(prints), flags]
        table = pa.Table.from_arrays(columns, [*Decision._fields, "sampled"], metadata=_FORMAT)
        draws = {f"{one.action} {one.rule}": _draw(one) for one in reversed(sample)}
        return self.decisions.put(key, encode(table), rows=len(decisions), draws=draws)


def sample_decisions(decisions: Iterable[Decision]) -> list[Decision]:
    """For each rule, the documents with the lowest draws: a sample of samples is one of all."""
    by_rule: dict[tuple[str, str], dict[str, Decision]] = defaultdict(dict)
    for decision in decisions:
        by_rule[decision.action, decision.rule].setdefault(decision.id, decision)
    return [
        decision
        for rule in sorted(by_rule)
        for decision in heapq.nsmallest(SAMPLED_A_RULE, by_rule[rule].values(), key=_draw)
    ]


def publish_decisions(entries: Sequence[Entry], folder: Path) -> list[Decision]:
    """Make `folder` hold just these decisions. Returns their sample, for which few are read."""
    shutil.rmtree(folder / DECISIONS, ignore_errors=True)
    draws = defaultdict(list)
    for number, entry in enumerate(entries):
        if entry.facts["rows"]:
            (folder / DECISIONS).mkdir(parents=True, exist_ok=True)
            link(entry.path, decisions_path(folder, entry.digest))
        for rule, draw in entry.facts["draws"].items():
            draws[rule].append((draw, number))
    lucky = {n for some in draws.values() for _, n in heapq.nsmallest(SAMPLED_A_RULE, some)}
    return sample_decisions(one for n in sorted(lucky) for one in _sampled(entries[n].path))


def decisions_path(folder: Path, digest: str) -> Path:
    return folder / DECISIONS / f"{digest[:16]}{_SUFFIX}"


def decision_files(folder: Path) -> list[Path]:
    return sorted((folder / DECISIONS).glob(f"*{_SUFFIX}"))


def read_decisions(path: Path) -> pa.Table:
    table = read_table(path)
    require(
        _FORMAT.items() <= (table.schema.metadata or {}).items(),
        f"{path} was written by another version of gumun; run `dvc repro --force`",
    )
    return _with_scores(table)


def _with_scores(table: pa.Table) -> pa.Table:
    """Revisions of `clean` before the third recorded none."""
    if "scores" in table.column_names:
        return table
    return table.append_column("scores", strings([""] * len(table)))


def rows_of(table: pa.Table) -> list[Decision]:
    table = _with_scores(table)
    columns = (table[field].to_pylist() for field in Decision._fields)
    return list(map(Decision._make, zip(*columns, strict=True)))


def iter_decisions(folder: Path) -> Iterator[Decision]:
    """Every decision of a cleaned source, or of the deduplicated corpus."""
    for path in decision_files(folder):
        yield from rows_of(read_decisions(path))


def _sampled(path: Path) -> list[Decision]:
    """By slices, since `filter` would load Arrow's compute functions in every stage."""
    table = read_decisions(path)
    rows = compress(range(len(table)), table["sampled"].to_pylist())
    return rows_of(
        pa.concat_tables([table[:0], *(table[row : row + 1] for row in rows)]).combine_chunks()
    )


def _draw(decision: Decision) -> int:
    """By a hash of the id. A page with no text shows a reviewer nothing, so those come last."""
    return (not decision.text) << 64 | xxh3_64_intdigest(decision.id.encode())


class Reject(NamedTuple):
    """The start of a dropped document as it was read, or a piece cut from a kept one. Masked."""

    reason: str
    id: str
    url: str
    text: str


class Copy(NamedTuple):
    """The start of an `exact_copy` or `near_copy`, and of the document that stayed in its place."""

    reason: str
    id: str
    url: str
    text: str
    survivor_id: str
    survivor_url: str
    survivor_text: str


def read_rejects(folder: Path) -> list[Reject]:
    return [Reject(*map(row.__getitem__, Reject._fields)) for row in read_sample(folder / REJECTS)]


def read_cuts(folder: Path) -> list[Reject]:
    """Of a cleaned source, or of the deduplicated corpus. A mask's reason is `mask.KIND`."""
    return [Reject(*map(row.__getitem__, Reject._fields)) for row in read_sample(folder / CUTS)]


def read_copies(folder: Path, source: str | None = None) -> list[Copy]:
    """Of the deduplicated corpus: those that `source` lost, or all."""
    copies = [Copy(*map(row.__getitem__, Copy._fields)) for row in read_sample(folder / COPIES)]
    return [copy for copy in copies if source in (None, copy.id.partition("/")[0])]


def write_decisions(sample: Iterable[Decision], action: str, path: Path) -> None:
    rejects = (Reject(d.rule, d.id, d.url, d.text) for d in sample if d.action == action)
    write_sample((reject._asdict() for reject in rejects), path)


def write_sample(rows: Iterable[Mapping[str, object]], path: Path) -> None:
    lines = (
        json.dumps({"format": _SAMPLES_FORMAT, **row}, ensure_ascii=False) + "\n" for row in rows
    )
    write_atomically(path, "".join(lines).encode())


def read_sample(path: Path) -> list[dict[str, Any]]:
    """Nothing, of a folder that was built before gumun took that sample."""
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []
