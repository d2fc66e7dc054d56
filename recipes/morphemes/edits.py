"""The edits that labelled text asks of MeCab's reading, and the examples of when to make them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from conventions import Difference, Row, differences
from torch import Tensor
from variants import Sentence

from gumun.base.conjugation import STEMS
from gumun.base.mecab import reranker
from gumun.base.mecab.nodes import Node
from gumun.base.morphemes import mecab_nodes, words_of
from gumun.base.text import normalize

CHUNK = 5_000
MORPHEMES = 32_000
# An edit is kept if it is right this many times. One of KLUE's counts for that many.
MIN_COUNT, MIN_COUNT_BY_TAGS = 3, 40
# And at this share of the places where it matches, since each of those costs time.
MIN_SHARE, MIN_SHARE_OF_STEMS = 0.02, 0.003

Edit = tuple[Row, Row]


class Chunk(NamedTuple):
    """Sentences as MeCab reads them. Each difference counts its places from the chunk's start."""

    source: str
    nodes: list[Node]
    morphemes: Row
    differences: list[Difference]


class Examples(NamedTuple):
    """A row of `contexts` for each place. Its edits are those from its bound to the next one."""

    ids: Tensor
    shapes: Tensor
    contexts: Tensor
    sources: Tensor
    bounds: Tensor
    edits: Tensor
    right: Tensor
    epoch: Tensor


def read_differences(sentences: Sequence[Sentence], source: str) -> Iterator[Chunk]:
    clean = [s for s in sentences if all([word] == normalize(word).split() for word, _ in s)]
    for first in range(0, len(clean), CHUNK):
        some = clean[first : first + CHUNK]
        nodes = mecab_nodes(" ".join(word for word, _ in sentence) for sentence in some)
        morphemes, found = [], []
        for (eojeol, label), own in zip(chain(*some), words_of(nodes), strict=True):
            for start, end, right in differences(eojeol, own.morphemes, label, source):
                found.append(Difference(len(morphemes) + start, len(morphemes) + end, right))
            morphemes += own.morphemes
        yield Chunk(source, nodes, tuple(morphemes), found)


def _edits_for(own: Row, right: Row) -> Iterator[Edit]:
    """The edit of these morphemes. If it only joins or retags, also that of any with their tags."""
    if 0 < len(own) <= reranker.LONGEST_EDIT and right:
        yield own, right
        if len(right) == 1 and right[0][0] == "".join(form for form, _ in own):
            yield tuple(("", tag) for _, tag in own), (("", right[0][1]),)


@dataclass
class Edits:
    """`edits` are in the order of their `patterns`. `entries` are the vocabulary's."""

    entries: list[tuple[str, str]]
    edits: list[Edit]

    def __post_init__(self) -> None:
        self.vocabulary = reranker.Vocabulary(self.entries)
        known = [e for e in self.edits if all(map(self.vocabulary.ids.__contains__, e[0]))]
        self.edits = sorted(known, key=lambda edit: (self._key(edit), edit))
        self._numbers = {edit: number for number, edit in enumerate(self.edits)}
        self.patterns = np.array(list(map(self._key, self.edits)), np.uint64)

    def _key(self, edit: Edit) -> int:
        return reranker.pattern_key([self.vocabulary.ids[one] for one in edit[0]])

    @classmethod
    def collect(cls, chunks: Sequence[Chunk]) -> "Edits":
        seen, needed = Counter(), Counter()
        for chunk in chunks:
            seen.update(chunk.morphemes)
            for start, end, right in chunk.differences:
                for edit in _edits_for(chunk.morphemes[start:end], right or ()):
                    needed[edit] += MIN_COUNT if chunk.source == "klue" else 1
        edits = [
            e for e, n in needed.items() if n >= (MIN_COUNT if e[0][0][0] else MIN_COUNT_BY_TAGS)
        ]
        tags = dict.fromkeys([*reranker.NOUNS, *sorted({tag for _, tag in seen})])
        common = [morpheme for morpheme, _ in seen.most_common(MORPHEMES)]
        edited = [morpheme for own, _ in edits for morpheme in own]
        entries = list(dict.fromkeys([*(("", tag) for tag in tags), *common, *edited]))
        assert len(entries) < 1 << 16
        return cls(entries, edits)._without_unlikely(chunks)

    def _without_unlikely(self, chunks: Sequence[Chunk]) -> "Edits":
        shares = {}
        for name in ("klue", "others"):
            some = [chunk for chunk in chunks if (chunk.source == "klue") == (name == "klue")]
            _, _, edits, right = zip(*map(self._matches, some), strict=True)
            edits, right, size = np.concatenate(edits), np.concatenate(right), len(self.edits)
            shares[name] = np.bincount(edits, right, size) / np.bincount(edits, None, size).clip(1)
        best = np.maximum(shares["others"], shares["klue"] / 5)
        kept = [
            (own, right)
            for (own, right), share in zip(self.edits, best, strict=True)
            if share >= (MIN_SHARE_OF_STEMS if right[0][0] and right[0][1] in STEMS else MIN_SHARE)
        ]
        return Edits(self.entries, kept)

    def _matches(
        self, chunk: Chunk
    ) -> tuple[reranker.Morphemes, np.ndarray, np.ndarray, np.ndarray]:
        """The place and number of each edit that matches, and whether it is right.

        Places are left out where the label cannot say, or where an earlier edit has decided.
        """
        text, size = self.vocabulary.read(chunk.nodes), len(self.edits)
        places, edits = reranker.find_edits(text, self.patterns)
        unknown, right = np.zeros(len(text.ids) + 1, bool), []
        for start, end, row in chunk.differences:
            found = _edits_for(chunk.morphemes[start:end], row or ())
            right += [start * size + self._numbers[e] for e in found if e in self._numbers]
            unknown[start + 1 : end] = True
            unknown[start] |= row is None
        places, edits = places[~unknown[places]], edits[~unknown[places]]
        return text, places, edits, np.isin(places * size + edits, right)

    def examples(self, chunks: Sequence[Chunk], repeats: dict[str, int]) -> Examples:
        columns, start = [], 0
        for chunk in chunks:
            text, places, edits, right = self._matches(chunk)
            distinct, counts = np.unique(places, return_counts=True)
            # Place -1 becomes the last entry of the chunk, which stands for no morpheme.
            contexts = reranker.contexts(text, distinct) % (len(text.ids) + 1) + start
            sources = np.full(len(distinct), list(repeats).index(chunk.source))
            ids, shapes = np.append(text.ids, 0), np.append(reranker.shapes(text), 0)
            columns.append((ids, shapes, contexts, sources, counts, edits, right))
            start += len(ids)
        ids, shapes, contexts, sources, counts, edits, right = (
            torch.from_numpy(np.concatenate(column)) for column in zip(*columns, strict=True)
        )
        bounds = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
        epoch = torch.repeat_interleave(torch.tensor(list(repeats.values()))[sources])
        return Examples(ids, shapes, contexts, sources, bounds, edits, right, epoch)
