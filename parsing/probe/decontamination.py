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
RUN = 20
_TABLE_BITS = 22


def syllable_runs(text: str) -> Hashes:
    """A hash of each RUN Hangul syllables in a row, whatever stands between them."""
    codes = code_points(text)
    return hash_runs(codes[_is_syllable(codes)], RUN)


@dataclass(frozen=True, eq=False)
class OverlapFilter:
    """Takes out of analysed documents each sentence that has a part in one of the sorted `runs`."""

    runs: Hashes

    @classmethod
    def of(cls, task: Path) -> "OverlapFilter":
        return cls.of_texts(item.text for item in Task.read(task).items)

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "OverlapFilter":
        return cls(np.unique(np.concatenate([np.zeros(0, np.uint64), *map(syllable_runs, texts)])))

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
        """The sentences are read as one text, since a run may now lie across several."""
        codes = code_points("".join(sentences))
        places = np.flatnonzero(_is_syllable(codes))
        hashes = hash_runs(codes[places], RUN)
        likely = np.flatnonzero(self._table[hashes >> (64 - _TABLE_BITS)])
        nearest = self.runs.searchsorted(hashes[likely]).clip(max=len(self.runs) - 1)
        found = likely[self.runs[nearest] == hashes[likely]]
        ends = np.cumsum([len(sentence) for sentence in sentences], dtype=np.intp)
        return ends.searchsorted(places[found[:, None] + np.arange(RUN)].ravel(), "right")

    @cached_property
    def _table(self) -> NDArray[np.bool_]:
        """The top bits of every run, which few places of a corpus pass."""
        table = np.zeros(1 << _TABLE_BITS, bool)
        table[self.runs >> (64 - _TABLE_BITS)] = True
        return table


def _is_syllable(codes: Codes) -> NDArray[np.bool_]:
    return (codes >= ord("가")) & (codes <= ord("힣"))
