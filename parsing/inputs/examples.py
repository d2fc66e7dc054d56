"""One analysed sentence as an array of ids."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain, count, pairwise
from operator import itemgetter
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from gumun.base.morphemes import SEPARATOR, Analysis, Morpheme
from gumun.parsing.decoders import Indices
from gumun.parsing.inputs.lexicon import PADDING, Index, Lexicon, morpheme_key
from gumun.parsing.inputs.pieces import PieceReader, Pieces
from gumun.parsing.settings import Slot
from gumun.parsing.treebanks.tree import Tree

# A longer eojeol keeps its end, where Korean puts the grammar.
CHARACTERS = 10
SLOTS: tuple[Slot, ...] = get_args(Slot)
ABSENT = Morpheme("", "")

_MARKS = frozenset({"SF", "SP", "SS", "SE", "SO", "SC", "SSO", "SSC", "SY", "SW"})
_MARK, _CONTENT, _FUNCTIONAL = range(3)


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

    @property
    def cost(self) -> int:
        """The length that a network's time depends on: in pieces, if an encoder reads them."""
        return max(len(self), self.pieces.ids.size if self.pieces else 0)


def split_ids(ids: Indices) -> list[Indices]:
    """The ids of the slots' morphemes, of their tags, of their vectors, and of the characters."""
    return [*np.split(ids[..., :-CHARACTERS], 3, axis=-1), ids[..., -CHARACTERS:]]


@dataclass(frozen=True)
class Indexer:
    """Turns analysed sentences into examples. It is quickest on hundreds at once."""

    lexicon: Lexicon
    slots: Sequence[Slot]
    piece_reader: PieceReader | None

    def __call__(self, sentences: Sequence[Sequence[Analysis]]) -> list[Example]:
        if not sentences:
            return []
        ids, reader = self._ids(list(chain.from_iterable(sentences))), self.piece_reader
        spans = pairwise(accumulate(map(len, sentences), initial=0))
        return [
            Example(ids[start:end], reader.read(sentence) if reader else None)
            for sentence, (start, end) in zip(sentences, spans, strict=True)
        ]

    def _ids(self, eojeols: Sequence[Analysis]) -> Indices:
        morphemes, places = fill_slots(eojeols)
        places = places[:, [SLOTS.index(slot) for slot in self.slots]]
        keys, lexicon = list(map(morpheme_key, morphemes)), self.lexicon
        endings = list(map(_ending, eojeols))
        characters = np.full((len(eojeols), CHARACTERS), PADDING)
        used = np.arange(CHARACTERS, 0, -1) <= np.fromiter(map(len, endings), np.intp)[:, None]
        characters[used] = lexicon.characters.look_up("".join(endings))
        return np.hstack(
            [
                lexicon.morphemes.look_up(keys)[places],
                lexicon.tags.look_up(map(itemgetter(1), morphemes))[places],
                lexicon.vectors.look_up(keys)[places],
                characters,
            ]
        )


def build_lexicon(
    sentences: Sequence[Sequence[Analysis]],
    trees: Sequence[Tree],
    vector_keys: Sequence[str],
    *,
    at_least: int = 2,
) -> Lexicon:
    """The lexicon of the items that occur `at_least` times in the training sentences."""
    eojeols = list(chain.from_iterable(sentences))
    morphemes, places = fill_slots(eojeols)
    used = [morphemes[place] for row in places.tolist() for place in set(row)]
    arcs = {
        (head == 0, label) for t in trees for head, label in zip(t.heads, t.labels, strict=True)
    }
    root, *others = (label for is_root, label in arcs if is_root)
    return Lexicon(
        morphemes=Index.count(map(morpheme_key, used), at_least=at_least),
        tags=Index.count((morpheme.tag for morpheme in used), at_least=at_least),
        characters=Index.count("".join(map(_ending, eojeols)), at_least=at_least),
        vectors=Index(vector_keys),
        labels=sorted({label for _, label in arcs}),
        root_label=None if others or (False, root) in arcs or root.lower() != "root" else root,
    )


def _ending(analysis: Analysis) -> str:
    return analysis.segmented.replace(SEPARATOR, "")[-CHARACTERS:]


def fill_slots(eojeols: Sequence[Analysis]) -> tuple[list[Morpheme], Indices]:
    """The distinct morphemes (with ABSENT), and the index among them of each slot's morpheme.

    A slot names a morpheme that stands for its eojeol. In `"먹었다고도,` they are: content 먹,
    functional 도, first 먹, inner 다고, opening `"`, closing `,`.
    Returns places as [eojeols, SLOTS]. Lee et al. (2020) use `content` and `functional`.
    """
    own = [eojeol.morphemes for eojeol in eojeols]
    distinct: defaultdict[Morpheme, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(distinct.__getitem__, chain(*own, [ABSENT])), np.intp)
    kinds = np.array([_kind(tag) for _, tag in distinct])[numbers[:-1]]
    counts = np.fromiter(map(len, own), np.intp)
    starts, places, absent = counts.cumsum() - counts, np.arange(len(kinds)), len(kinds)

    def last(among: Indices) -> Indices:
        found = np.maximum.reduceat(np.where(among, places, -1), starts)
        return np.where(found < 0, absent, found)

    is_word, ends = kinds != _MARK, starts + counts - 1
    filled = {
        "content": last(kinds == _CONTENT),
        "functional": last(kinds == _FUNCTIONAL),
        "first": np.minimum.reduceat(np.where(is_word, places, absent), starts),
        "inner": last(is_word & (places != last(is_word).repeat(counts))),
        "opening": np.where(is_word[starts], absent, starts),
        "closing": np.where(is_word[ends], absent, ends),
    }
    return list(distinct), numbers[np.stack([filled[slot] for slot in SLOTS], axis=1)]


@cache
def _kind(tag: str) -> int:
    """Particles, endings and affixes are functional; the root XR is content."""
    if tag in _MARKS:
        return _MARK
    return _FUNCTIONAL if tag.startswith(("J", "E", "X")) and tag != "XR" else _CONTENT
