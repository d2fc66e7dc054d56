"""One analysed sentence as an array of ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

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
    """ids: [eojeols, 3 × slots + CHARACTERS], which `split_ids` takes apart.

    `states` [eojeols, layers, width] stands in for `pieces` once a frozen encoder has read them.
    """

    ids: Indices
    pieces: Pieces | None
    states: NDArray[np.float16] | None = None

    def __len__(self) -> int:
        return len(self.ids)


def split_ids(ids: Indices) -> list[Indices]:
    """The ids of the slots' morphemes, of their tags, of their vectors, and of the characters."""
    return [*np.split(ids[..., :-CHARACTERS], 3, axis=-1), ids[..., -CHARACTERS:]]


class Indexer:
    """Turns analysed sentences into examples."""

    def __init__(
        self, lexicon: Lexicon, slots: Sequence[Slot], piece_reader: PieceReader | None
    ) -> None:
        self.lexicon, self.slots, self.piece_reader = lexicon, slots, piece_reader
        self._row = lru_cache(maxsize=1 << 15)(self._eojeol_ids)

    def __call__(self, analyses: Sequence[Analysis]) -> Example:
        pieces = self.piece_reader.read(analyses) if self.piece_reader else None
        return Example(np.array(list(map(self._row, analyses))), pieces)

    def _eojeol_ids(self, analysis: Analysis) -> Indices:
        filled = fill_slots(analysis.morphemes)
        keys = [morpheme_key(filled[slot]) for slot in self.slots]
        ending = _ending(analysis)
        return np.array(
            [
                *self.lexicon.morphemes.look_up(keys),
                *self.lexicon.tags.look_up([filled[slot].tag for slot in self.slots]),
                *self.lexicon.vectors.look_up(keys),
                *[PADDING] * (CHARACTERS - len(ending)),
                *self.lexicon.characters.look_up(ending),
            ]
        )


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
