"""Taking rows and text out of each shard, and writing what is left with a record of the rest."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from gumun.base.digests import digest, file_digest
from gumun.base.revisions import revision_digest
from gumun.corpus.cleaning.structure import tidy_around_code
from gumun.corpus.dedup.contamination import Index
from gumun.corpus.dedup.lsh import COPIES, RULES
from gumun.corpus.dedup.repeated_lines import LineSearch, without_lines
from gumun.corpus.dedup.shuffle import ROW, ROW_BITS, Block, Exchange, Table, of_shard
from gumun.corpus.held_out import read_held_out, remove_held_out
from gumun.corpus.pii.masks import conceal
from gumun.corpus.storage.columns import edited
from gumun.corpus.storage.decisions import CUT, DROPPED, Decision, Result, Results, record
from gumun.corpus.storage.shards import Shard, put_documents, read_table

_REPEATED = "repeated_across_documents"
# The metric that counts each rule's decisions.
_COUNTED_AS = {
    (DROPPED, "exact_copy"): "exact_copies",
    (DROPPED, "near_copy"): "near_copies",
    (DROPPED, "blocked"): "blocked",
    (DROPPED, "held_out"): "held_out_documents",
    (CUT, "held_out"): "held_out_sentences",
    (DROPPED, "contaminated"): "contaminated",
    (CUT, _REPEATED): "repeated_lines",
}
_BYTES_COUNTED_AS = {_REPEATED: "repeated_line_bytes", "held_out": "held_out_bytes"}
_FORMAT = 2


class Draft:
    """`changes` has the new text of each row that was cut, and None for each that was dropped."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.changes: dict[int, str | None] = {}
        self.decisions: list[Decision] = []
        self.overlaps, self.cut_bytes = Counter[str](), Counter[str]()

    @cached_property
    def columns(self) -> dict[str, pa.Array]:
        table = self.shard.table()
        return {name: pa.concat_arrays(table[name].chunks) for name in table.column_names}

    def text(self, row: int) -> str:
        return self.changes.get(row) or self.columns["text"][row].as_py()

    def kept(self) -> dict[int, str]:
        texts = dict(enumerate(self.columns["text"].to_pylist())) | self.changes
        return {row: text for row, text in texts.items() if text is not None}

    def drop(self, row: int, rule: str, *, text: str = "", cause: str = "") -> None:
        self.changes[row] = None
        self._note(row, DROPPED, rule, text, cause)

    def cut(self, row: int, rule: str, left: str, pieces: list[str]) -> None:
        left = tidy_around_code(left)
        self.cut_bytes[rule] += len(self.text(row).encode()) - len(left.encode())
        self.changes[row] = left
        for piece in pieces:
            self._note(row, CUT, rule, piece)

    def cut_lines(self, cuts: Table) -> None:
        by_row = defaultdict(set)
        for row, number in cuts.T.tolist():
            by_row[row].add(number)
        for row, numbers in by_row.items():
            self.cut(row, _REPEATED, *without_lines(self.text(row), numbers))

    def cut_held_out(self, hashes: frozenset[int]) -> None:
        for row, text in self.kept().items() if hashes else ():
            left, sentences = remove_held_out(text, hashes)
            if sentences:
                self.cut(row, "held_out", left, sentences)
            if not left.strip():
                self.drop(row, "held_out")

    def drop_contaminated(self, benchmarks: Index) -> None:
        kept = self.kept()
        rows = list(kept)
        for place, (files, shared) in sorted(benchmarks.search([*kept.values()]).items()):
            self.overlaps.update(files)
            self.drop(rows[place], "contaminated", text=shared, cause=", ".join(files))

    def put(self, results: Results, key: str, benchmarks: Index) -> Result:
        made = Counter((decision.action, decision.rule) for decision in self.decisions)
        counts = {name: made[kind] for kind, name in _COUNTED_AS.items()}
        counts |= {name: self.cut_bytes[rule] for rule, name in _BYTES_COUNTED_AS.items()}
        facts = {"shard": self.shard.digest, "counts": counts, "overlaps": self.overlaps}
        facts["benchmarks"] = list(benchmarks.keys.values())
        # A damaged file is read, and so refused, instead of being copied into the cache.
        if self.changes or file_digest(self.shard.path) != self.shard.digest:
            dropped = {row: None for row, text in self.changes.items() if text is None}
            columns = {
                name: edited(column, self.changes if name == "text" else dropped)
                for name, column in self.columns.items()
            }
            shard = put_documents(results.shards, key, columns, **facts)
        else:
            sizes = {"documents": self.shard.documents, "text_bytes": self.shard.text_bytes}
            shard = results.shards.put(key, self.shard.path.read_bytes(), **sizes, **facts)
        return Result(shard, results.put_decisions(key, self.decisions))

    def _note(self, row: int, action: str, rule: str, text: str, cause: str = "") -> None:
        document = self.columns["id"][row].as_py(), self.columns["url"][row].as_py()
        self.decisions.append(record(*document, action, rule, text and conceal(text), cause))


@dataclass(frozen=True)
class Writer:
    exchange: Exchange
    lines: LineSearch | None
    held_out: Path | None
    benchmarks: Index
    results: Results

    def write(self, block: Block) -> list[Result]:
        """A shard is written again only if it, or a verdict on one of its documents, is new."""
        copies, cuts = self.exchange.read(COPIES, block.part), np.zeros((2, 0), np.uint64)
        if self.lines:
            cuts, more = self.lines.cuts(block)
            copies = np.hstack([copies, more])
            copies = copies[:, np.argsort(copies[0])]
        held_out = self.held_out and file_digest(self.held_out)
        recipe = digest(_FORMAT, held_out, self.benchmarks.keys, revision_digest("dedup"))
        keys, results = {}, {}
        for number, shard in block.shards.items():
            own_cuts = of_shard(cuts, number)
            # An original is known by its rank, since its number changes with the other shards.
            verdicts = of_shard(copies, number)[[0, 2, 3]], own_cuts[:, np.lexsort(own_cuts)]
            hashes = [xxh3_128_hexdigest(table.tobytes()) for table in verdicts]
            keys[number] = digest(shard.digest, hashes, list(block.blocked[number]), recipe)
            results[number] = self.results.get(keys[number])
        new = [number for number, result in results.items() if not result]
        names = self._ids(copies[1, np.isin(copies[0] >> ROW_BITS, np.array(new, np.uint64))])
        sentences = read_held_out(self.held_out) if self.held_out and new else frozenset()
        for number in new:
            draft = Draft(block.shards[number])
            for row in block.blocked[number]:
                draft.drop(row, "blocked")
            draft.cut_lines(of_shard(cuts, number))
            for row, original, _, verdict in of_shard(copies, number).T.tolist():
                draft.drop(row, RULES[verdict], cause=names[original])
            draft.cut_held_out(sentences)
            if self.benchmarks.runs:
                draft.drop_contaminated(self.benchmarks)
            results[number] = draft.put(self.results, keys[number], self.benchmarks)
        return list(filter(None, results.values()))

    def _ids(self, documents: Table) -> dict[int, str]:
        by_shard = defaultdict(list)
        for document in np.unique(documents).tolist():
            by_shard[document >> ROW_BITS].append(document)
        names: dict[int, str] = {}
        for shard, some in by_shard.items():
            ids = read_table(self.exchange.file("shard", shard), "id")["id"]
            names |= {document: ids[document & ROW].as_py() for document in some}
        return names
