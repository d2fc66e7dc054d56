"""What became of some documents, from the shards and the record of decisions."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.pii.masks import conceal, mask_field
from gumun.corpus.settings import SCORE_COLUMNS
from gumun.corpus.storage.columns import strings
from gumun.corpus.storage.decisions import (
    CUT,
    DROPPED,
    EXCERPT_CHARACTERS,
    Decision,
    decision_files,
    read_decisions,
    read_rejects,
    rows_of,
)
from gumun.corpus.storage.shards import COLUMNS, MANIFEST, read_manifest

KEPT, UNKNOWN = "kept", "unknown"
_COPY_RULES = ("exact_copy", "near_copy")


@dataclass
class Fate:
    """`verdict` is kept, dropped, or unknown where `dedup` has no record of the document.

    A dropped document has the `stage` and the `rule` that dropped it, and a copy the id that it is
    a `copy_of`. That one may have gone too: `survivor` is the one that stayed, if any did.
    `namesakes_dropped` counts other records with its id, as equal texts have when they bring none.
    `scores` are those of its text as `clean` left it.
    """

    id: str
    url: str = ""
    verdict: str = UNKNOWN
    stage: str | None = None
    rule: str | None = None
    copy_of: str | None = None
    survivor: str | None = None
    benchmark: str | None = None
    overlap: str | None = None
    namesakes_dropped: int = 0
    text: str = ""
    metadata: dict[str, str | None] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    cuts: list[dict[str, str]] = field(default_factory=list)


def find_fates(ids: Sequence[str], clean: Path, deduplicated: Path) -> list[Fate]:
    """In the order of `ids`. Records that share an id share a fate, in which any one is kept."""
    fates = _read(ids, clean, deduplicated)
    while wanted := {fate.copy_of for fate in fates.values() if fate.copy_of} - fates.keys():
        fates |= _read(sorted(wanted), clean, deduplicated)
    for fate in fates.values():
        last, seen = fate, set()
        while last.copy_of and last.id not in seen:
            seen.add(last.id)
            last = fates[last.copy_of]
        fate.survivor = last.id if fate.copy_of and last.verdict == KEPT else None
    return [_masked(fates[document_id]) for document_id in ids]


def _masked(fate: Fate) -> Fate:
    """By today's rules, whichever cleaned the document."""
    return replace(
        fate,
        id=mask_identifier(fate.id),
        url=mask_identifier(fate.url),
        copy_of=fate.copy_of and mask_identifier(fate.copy_of),
        survivor=fate.survivor and mask_identifier(fate.survivor),
        overlap=fate.overlap and conceal(fate.overlap),
        text=conceal(fate.text),
        metadata={name: value and mask_field(name, value) for name, value in fate.metadata.items()},
        cuts=[cut | {"text": conceal(cut["text"])} for cut in fate.cuts],
    )


def _read(ids: Collection[str], clean: Path, deduplicated: Path) -> dict[str, Fate]:
    fates = {document_id: Fate(document_id) for document_id in ids}
    sources = {document_id.partition("/")[0] for document_id in ids}
    folders = [clean / name for name in sorted(sources)]
    decisions = defaultdict(list)
    for stage, folder in [*(("clean", folder) for folder in folders), ("dedup", deduplicated)]:
        for decision in _decisions(folder, fates):
            decisions[decision.id].append((stage, decision))
        for row in _rows(folder, fates, sources):
            fate = fates[row["id"]]
            fate.url, fate.text = row["url"], conceal(row["text"])[:EXCERPT_CHARACTERS]
            fate.scores = {s: row.pop(name) for s, name in SCORE_COLUMNS.items() if name in row}
            fate.metadata = {name: value for name, value in row.items() if name not in COLUMNS}
            fate.verdict = KEPT if stage == "dedup" else UNKNOWN
    for document_id, own in decisions.items():
        for stage, decision in own:
            _note(fates[document_id], stage, decision)
    return fates


def _note(fate: Fate, stage: str, decision: Decision) -> None:
    if decision.action == CUT:
        fate.cuts.append({"stage": stage, "rule": decision.rule, "text": decision.text})
    elif fate.verdict == KEPT or decision.cause == fate.id:
        fate.namesakes_dropped += 1
    else:
        fate.verdict, fate.stage, fate.rule, fate.url = DROPPED, stage, decision.rule, decision.url
        fate.copy_of = decision.cause if stage == "dedup" and fate.rule in _COPY_RULES else None
        if stage == "clean":
            fate.text, fate.scores = decision.text, json.loads(decision.scores or "{}")
        elif fate.rule == "contaminated":
            fate.benchmark, fate.overlap = decision.cause, decision.text
        elif fate.rule == "blocked":  # It was taken down so that it would be shown no more.
            fate.text, fate.cuts, fate.metadata = "", [], {}


def _decisions(folder: Path, ids: Collection[str]) -> Iterable[Decision]:
    if not (paths := decision_files(folder)):  # Before decisions were kept, a sample was.
        rejects = (reject for reject in read_rejects(folder) if reject.id in ids)
        return [Decision(r.id, r.url, DROPPED, r.reason, r.text) for r in rejects]
    return [row for path in paths for row in rows_of(_among(read_decisions(path), ids))]


def _rows(folder: Path, ids: Collection[str], sources: Collection[str]) -> Iterable[dict[str, Any]]:
    for shard in read_manifest(folder) if (folder / MANIFEST).exists() else ():
        if shard.source in sources and len(_among(shard.table("id"), ids)):
            yield from _among(shard.table(), ids).to_pylist()


def _among(table: pa.Table, ids: Collection[str]) -> pa.Table:
    return table.filter(pc.is_in(table["id"], strings(list(ids))))
