"""Finding the lines that many documents share, in four passes after the search for copies.

1. Each block counts the lines of its surviving documents: copies of a page are one page.
2. Each range of hashes adds up the counts, and keeps the high ones.
3. Each block chooses the lines to cut, and writes a key of what is left of each document.
4. Each range pairs the documents that the cuts have made the same.
"""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gumun.base.digests import digest
from gumun.base.revisions import revision_digest
from gumun.corpus.cleaning.structure import fenced
from gumun.corpus.dedup.lsh import COPIES, EXACT, CopySearch, pair_up
from gumun.corpus.dedup.shuffle import Block, Exchange, Table, numbered, of_shard
from gumun.corpus.minhash import LOT, LOT_BITS, read_encoded
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard

# HONEST lines repeat by their nature. A polite NOTICE goes wherever it is, and a FOOTER only at a
# document's top or bottom. So does a LABEL, and only among others, as in a menu. A SIGNATURE
# follows a dash at the very end of a document, on its last line or a line of its own.
HONEST, LABEL, FOOTER, NOTICE, SIGNATURE = range(5)
LINE = np.dtype([("hash", "<u8"), ("row", "<u4"), ("number", "<u4"), ("kind", "u1")])
Lines = NDArray[np.void]

_FORMAT = 2
_SHORTEST_FOOTER, _SHORTEST_NOTICE = 12, 20
_SHORTEST_MENU = 3
# Ten reviews may well quote the same critic, so a signature needs this many times more documents.
_SIGNATURE_FACTOR = 10
_SIGNATURE = re.compile(r"[ \n](?:-|–|—|\|) ?[^\s-][^\n]{2,60}\Z".encode())
# These match lines without their spaces.
_CLAUSE = re.compile(
    r"제\d+[편장절관조항호]|부칙|[①-⑳㉑-㉟【\"“'‘「]|(?:\d{1,2}(?:의\d+)?|[가-하])[.)](?!\d)"
)
_CLAUSE_HEADING = re.compile(r"(?:제\d+조(?:의\d+)?|부칙)(?:\([^()]*\))?(?:<[^<>]*>)?")
_SENTENCE_ENDS = frozenset(".?!~…\"”'’다요죠네까임음함ㅋㅎㅠㅜ^")
_STATEMENT_END, _POLITE_END = "다.".encode(), "니다.".encode()


def hash_lines(shard: Shard, cache: Cache) -> Path:
    """The file with a LINE for each line of the shard but the blank. Spacing changes no hash."""
    key = digest(shard.digest, _FORMAT, revision_digest("dedup"))
    if entry := cache.get(key):
        return entry.path
    whole = read_encoded(shard)[1]
    apart = list(map(_signature_apart, whole))
    texts = [text.translate(None, b" ") for text in apart]
    counts = np.array([text.count(b"\n") + 1 for text in texts])
    lines = np.zeros(counts.sum(), LINE)
    lines["hash"] = list(map(xxh3_64_intdigest, b"\n".join(texts).split(b"\n")))
    lines["row"] = np.repeat(np.arange(len(counts)), counts)
    lines["number"] = _line_numbers(lines)
    # A document of one line is left to the search for copies.
    several = np.flatnonzero(counts > 1).tolist()
    kinds = (_kinds(texts[row], is_signed=apart[row] is not whole[row]) for row in several)
    lines["kind"][np.repeat(counts > 1, counts)] = list(chain.from_iterable(kinds))
    lines = lines[lines["hash"] != xxh3_64_intdigest(b"")]
    return cache.put(key, lines.tobytes(), shard=shard.digest).path


def without_lines(text: str, numbers: Set[int]) -> tuple[str, list[str]]:
    """What is left of a text, and the lines that went. They are numbered as by `hash_lines`."""
    lines = _signature_apart(text.encode()).decode().split("\n")
    if max(numbers) < len(lines) - 2:
        lines = text.split("\n")
    left = "\n".join(line for number, line in enumerate(lines) if number not in numbers)
    return left, [lines[number].strip() for number in sorted(numbers)]


def _signature_apart(text: bytes) -> bytes:
    """The same object, unless the text ends in what may be a signature."""
    if not (found := _SIGNATURE.search(text, len(text) - 70)):
        return text
    before = text[: found.start()].rstrip().rpartition(b"\n")[2]
    # The last item of a list, or the value in 감독 - 봉준호.
    if before.lstrip().startswith((b"-", b"|")) or before.count(b" ") < 2:
        return text
    return b"\n".join([text[: found.start()], text[found.start() + 1 :]])


def read_lines(path: Path) -> Lines:
    return np.fromfile(path, LINE)


def lines_to_cut(lines: Lines, repeated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the `repeated` lines go. None does of a document that has no other."""
    rows, kinds = lines["row"], lines["kind"]
    repeated = repeated & (kinds != HONEST)
    is_first = np.diff(rows.astype(np.intp), prepend=-1) > 0
    runs = np.cumsum(~repeated | is_first)
    at_an_edge = np.bincount(runs, repeated & (is_first | np.roll(is_first, -1)))[runs] > 0
    in_a_menu = np.bincount(runs, repeated)[runs] >= _SHORTEST_MENU
    cut = repeated & ((kinds == NOTICE) | (at_an_edge & (in_a_menu | (kinds != LABEL))))
    return np.asarray(cut & (np.bincount(rows, ~cut)[rows] > 0))


def _kinds(text: bytes, *, is_signed: bool) -> list[int]:
    """Courts, statutes and encyclopedias have set phrases, in the plain style. Code repeats too."""
    lines = text.split(b"\n")
    kinds = [
        HONEST
        if line.endswith(_STATEMENT_END) and not line.endswith(_POLITE_END)
        else _kind(line.decode(), lines[number - 1] if number else b"")
        for number, line in enumerate(lines)
    ]
    if is_signed and not lines[-1].endswith(_STATEMENT_END):
        kinds[-1] = SIGNATURE
    for block in fenced(text.decode().split("\n")) if b"```" in text or b"~~~" in text else ():
        kinds[block.start : block.stop] = [HONEST] * len(block)
    return kinds


def _kind(line: str, above: bytes) -> int:
    """Statutes say the same in numbered clauses, and people in short sentences."""
    if _CLAUSE.match(line) or (len(above) < 200 and _CLAUSE_HEADING.fullmatch(above.decode())):
        return HONEST
    if line[-1:] in _SENTENCE_ENDS:
        return NOTICE if len(line) >= _SHORTEST_NOTICE else HONEST
    return FOOTER if len(line) >= _SHORTEST_FOOTER else LABEL


@dataclass(frozen=True)
class LineSearch:
    """`fewest` is the lowest threshold of any source."""

    copies: CopySearch
    fewest: int

    @property
    def exchange(self) -> Exchange:
        return self.copies.exchange

    def write_counts(self, block: Block) -> None:
        hashes = []
        for _, lines in self._surviving(block):
            lines = lines[lines["kind"] != HONEST]
            # Equal only for a line that comes twice in one document, which counts once.
            _, firsts = np.unique(lines["hash"] + lines["row"], return_index=True)
            hashes.append(lines["hash"][firsts])
        distinct, counts = np.unique(np.concatenate(hashes), return_counts=True)
        self.exchange.write("counts", block.part, np.stack([distinct, counts.astype(np.uint64)]))

    def write_totals(self, part: int) -> None:
        hashes, counts = self.exchange.gather_hashes("counts", part)
        distinct, places = np.unique(hashes, return_inverse=True)
        totals = np.bincount(places, counts).astype(np.uint64)
        self.exchange.write("totals", part, np.stack([distinct, totals])[:, totals >= self.fewest])

    def write_cuts(self, block: Block) -> None:
        hashes = self.exchange.read("counts", block.part)[0]
        totals = self.exchange.look_up("totals", hashes)
        hashes, totals = hashes[totals > 0], totals[totals > 0]
        cuts, keys = [], []
        for shard, lines in self._surviving(block):
            threshold = self.copies.settings.line_threshold(block.shards[shard].source)
            needed = np.where(lines["kind"] == SIGNATURE, _SIGNATURE_FACTOR * threshold, threshold)
            common = np.isin(lines["hash"], hashes)
            documents = np.zeros(len(lines), np.uint64)
            documents[common] = totals[hashes.searchsorted(lines["hash"][common])]
            cut = lines_to_cut(lines, (documents >= needed) & (threshold > 0))
            cuts.append(np.stack([numbered(shard, lines["row"]), lines["number"]])[:, cut])
            keys.append(self._keys(shard, lines, cut))
        self.exchange.write("cuts", block.part, np.hstack(cuts))
        self.exchange.write("left", block.part, np.hstack(keys))

    def write_pairs(self, part: int) -> None:
        self.exchange.write("alike", part, pair_up(self.exchange.gather_hashes("left", part)))

    def cuts(self, block: Block) -> tuple[Table, Table]:
        """The lines to cut, as [document, line], and the copies that this makes, as in COPIES."""
        cuts = self.exchange.read("cuts", block.part)
        pairs = self.exchange.gather_documents("alike", block)
        pairs = pairs[:, np.isin(pairs[0], cuts[0])]
        return cuts, np.vstack([pairs, np.full(pairs.shape[1], EXACT, np.uint64)])

    def _surviving(self, block: Block) -> Iterator[tuple[int, Lines]]:
        copies = self.exchange.read(COPIES, block.part)
        for shard, cleaned in block.shards.items():
            survives = np.ones(cleaned.documents, bool)
            survives[of_shard(copies, shard)[0]] = survives[block.blocked[shard]] = False
            lines = read_lines(self.exchange.file("lines", shard))
            yield shard, lines[survives[lines["row"]]]

    def _keys(self, shard: int, lines: Lines, cut: NDArray[np.bool_]) -> Table:
        """For `pair_up`. A document that lost no line ranks above those that did."""
        left = lines[~cut]
        rows, starts = np.unique(left["row"], return_index=True)
        keys = np.add.reduceat(left["hash"] * (2 * _line_numbers(left) + 1), starts)
        was_cut = np.isin(rows, lines["row"][cut]).astype(np.uint64)
        ranks = was_cut << LOT_BITS | self.copies.records(shard)["rank"][rows] & LOT
        return np.stack([keys, keys, ranks, numbered(shard, rows)])


def _line_numbers(lines: Lines) -> NDArray[np.uint64]:
    """Each line's place in its document."""
    rows = np.ascontiguousarray(lines["row"])
    return (np.arange(len(rows)) - rows.searchsorted(rows)).astype(np.uint64)
