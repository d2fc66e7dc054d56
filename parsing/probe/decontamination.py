"""Decontamination: keeping a task's sentences out of pretraining, wherever sentences are cut."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gumun.corpus.storage.ngram_hashes import Codes, Hashes, code_points, hash_runs
from gumun.parsing.probe.tasks import Task

# Unrelated sentences share shorter runs, such as a statute's stock phrases.
NGRAM = 20
_TABLE_BITS = 22


def syllable_ngrams(text: str) -> Hashes:
    """A hash of each n-gram of Hangul syllables, ignoring any other characters between them."""
    codes = code_points(text)
    return hash_runs(codes[_is_syllable(codes)], NGRAM)


@dataclass(frozen=True, eq=False)
class OverlapFilter:
    """Removes from analysed documents each sentence that overlaps one of the sorted `ngrams`."""

    ngrams: Hashes

    @classmethod
    def of(cls, task: Path) -> "OverlapFilter":
        return cls.of_texts(item.text for item in Task.read(task).items)

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "OverlapFilter":
        hashes = [np.zeros(0, np.uint64), *map(syllable_ngrams, texts)]
        return cls(np.unique(np.concatenate(hashes)))

    def __call__(self, documents: pa.ListArray) -> pa.ListArray:
        """As many documents as were given, though some may be left with no sentence."""
        sentences = documents.flatten()
        kept = np.ones(len(sentences), bool)
        kept[self._overlapping(sentences.to_pylist())] = False
        if kept.all():
            return documents
        starts = documents.offsets.to_numpy()
        offsets = np.append(0, kept.cumsum())[starts - starts[0]]
        return pa.ListArray.from_arrays(offsets, sentences.filter(kept), documents.type)

    def _overlapping(self, sentences: list[str]) -> NDArray[np.intp]:
        """The sentences are read as one text, since an n-gram may span several."""
        codes = code_points("".join(sentences))
        places = np.flatnonzero(_is_syllable(codes))
        hashes = hash_runs(codes[places], NGRAM)
        likely = np.flatnonzero(self._table[hashes >> (64 - _TABLE_BITS)])
        nearest = self.ngrams.searchsorted(hashes[likely]).clip(max=len(self.ngrams) - 1)
        found = likely[self.ngrams[nearest] == hashes[likely]]
        ends = np.cumsum([len(sentence) for sentence in sentences], dtype=np.intp)
        return ends.searchsorted(places[found[:, None] + np.arange(NGRAM)].ravel(), "right")

    @cached_property
    def _table(self) -> NDArray[np.bool_]:
        """A bitmap of the n-grams' top bits, which rules out most positions quickly."""
        table = np.zeros(1 << _TABLE_BITS, bool)
        table[self.ngrams >> (64 - _TABLE_BITS)] = True
        return table


def _is_syllable(codes: Codes) -> NDArray[np.bool_]:
    return (codes >= ord("가")) & (codes <= ord("힣"))
