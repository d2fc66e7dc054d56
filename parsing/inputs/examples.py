"""One analysed sentence as arrays of ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.morphemes import SEPARATOR, Analysis
from parsing.decoders import Indices
from parsing.inputs.lexicon import PADDING, Index, Lexicon, morpheme_key
from parsing.inputs.pieces import PieceReader, Pieces
from parsing.inputs.slots import fill_slots
from parsing.settings import Slot

# A longer eojeol keeps its end, where Korean puts the grammar.
CHARACTERS = 10


@dataclass(frozen=True)
class Example:
    """morphemes, tags, vectors: [eojeols, slots]. characters: [eojeols, CHARACTERS].

    `states` [eojeols, layers, width] stands in for `pieces` once a frozen encoder has read them.
    """

    morphemes: Indices
    tags: Indices
    vectors: Indices
    characters: Indices
    pieces: Pieces | None
    states: NDArray[np.float16] | None = None

    def __len__(self) -> int:
        return len(self.morphemes)


@dataclass(frozen=True)
class Indexer:
    """Turns analysed sentences into examples."""

    lexicon: Lexicon
    slots: Sequence[Slot]
    piece_reader: PieceReader | None

    def __call__(self, analyses: Sequence[Analysis]) -> Example:
        filled = [fill_slots(analysis.morphemes) for analysis in analyses]
        chosen = [[eojeol[slot] for slot in self.slots] for eojeol in filled]
        keys = [[morpheme_key(morpheme) for morpheme in eojeol] for eojeol in chosen]
        return Example(
            morphemes=_look_up(self.lexicon.morphemes, keys),
            tags=_look_up(self.lexicon.tags, [[tag for _, tag in eojeol] for eojeol in chosen]),
            vectors=_look_up(self.lexicon.vectors, keys),
            characters=np.array([self._characters(analysis) for analysis in analyses]),
            pieces=self.piece_reader.read(analyses) if self.piece_reader else None,
        )

    def _characters(self, analysis: Analysis) -> list[int]:
        ids = [self.lexicon.characters[character] for character in _ending(analysis)]
        return [PADDING] * (CHARACTERS - len(ids)) + ids


def build_lexicon(
    sentences: Sequence[Sequence[Analysis]], labels: set[str], vector_keys: Sequence[str]
) -> Lexicon:
    """The lexicon of the training sentences."""
    analyses = [analysis for sentence in sentences for analysis in sentence]
    morphemes = [m for analysis in analyses for m in set(fill_slots(analysis.morphemes).values())]
    return Lexicon(
        morphemes=Index.count(map(morpheme_key, morphemes), at_least=2),
        tags=Index.count((morpheme.tag for morpheme in morphemes), at_least=2),
        characters=Index.count("".join(map(_ending, analyses)), at_least=2),
        vectors=Index(vector_keys),
        labels=sorted(labels),
    )


def _ending(analysis: Analysis) -> str:
    return analysis.segmented.replace(SEPARATOR, "")[-CHARACTERS:]


def _look_up(index: Index, rows: Sequence[Sequence[str]]) -> Indices:
    return np.array([[index[item] for item in row] for row in rows])
