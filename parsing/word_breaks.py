"""Where a treebank ends a word without a space: UD cuts 왔다. into two words, and KLUE never does.

An averaged perceptron learns this from the treebank, over the characters around each gap. A mark
that the treebank lacks is treated like the others of its Unicode category.
"""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise, repeat
from typing import Any

from gumun.base.offsets import Span, visible_characters
from gumun.base.text import normalize
from gumun.parsing.morphology.tags import has_letters
from gumun.parsing.treebanks.tree import Tree

_EPOCHS = 5
# A kind of gap that is cut more rarely than this is never cut: those are slips in the treebank.
_MIN_SHARE = 0.02
_PADDING = "   "


@dataclass(frozen=True)
class WordBreaks:
    """`kinds` are the pairs of character classes that may be cut. With none, nothing is."""

    kinds: frozenset[str] = frozenset()
    weights: Mapping[str, float] = field(default_factory=dict)

    def split(self, eojeol: str) -> list[Span]:
        """The start and end of each word in `eojeol`, as the user wrote it."""
        if not self.kinds:
            return [(0, len(eojeol))]
        text, places = visible_characters(eojeol)
        cuts = [
            (places[gap - 1][1], places[gap][0])
            for gap, kind in _gaps(text)
            if kind in self.kinds and places[gap - 1] != places[gap]
            if sum(map(self.weights.get, _features(text, gap), repeat(0))) > 0
        ]
        starts, ends = [0, *(start for _, start in cuts)], [*(end for end, _ in cuts), len(eojeol)]
        return list(zip(starts, ends, strict=True))

    def words(self, eojeols: Sequence[str]) -> tuple[tuple[str, ...], frozenset[int]]:
        """The words of a sentence, and the ids of those that no space follows."""
        words: list[str] = []
        unspaced: set[int] = set()
        for eojeol in eojeols:
            first = len(words) + 1
            words += [eojeol[start:end] for start, end in self.split(eojeol)]
            unspaced.update(range(first, len(words)))
        return tuple(words), frozenset(unspaced)

    def taught(self, trees: Sequence[Tree]) -> "WordBreaks":
        """These breaks, corrected to cut as the trees do."""
        examples = list(_examples(trees))
        if not self.kinds and not any(cuts for _, cuts in examples):
            return self
        gaps = [(t, gap, kind, gap in cuts) for t, cuts in examples for gap, kind in _gaps(t)]
        seen = Counter(kind for _, _, kind, _ in gaps)
        cut = Counter(kind for _, _, kind, is_cut in gaps if is_cut)
        kinds = self.kinds | {kind for kind in cut if cut[kind] >= _MIN_SHARE * seen[kind]}
        rows = [(_features(text, gap), is_cut) for text, gap, kind, is_cut in gaps if kind in kinds]
        return WordBreaks(kinds, _averaged_perceptron(rows, self.weights))

    def to_json(self) -> dict[str, Any]:
        return {"kinds": sorted(self.kinds), "weights": self.weights}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "WordBreaks":
        return cls(frozenset(saved["kinds"]), saved["weights"])


NO_BREAKS = WordBreaks()


def _examples(trees: Sequence[Tree]) -> Iterator[tuple[str, set[int]]]:
    """Each eojeol, and the gaps where it is cut.

    A treebank may make words of its marks, and not record its spaces. A mark then counts as
    written together with the words on both sides.
    """
    own_stops = sum(not has_letters(tree.forms[-1]) for tree in trees)
    lacks_spaces = own_stops > len(trees) / 2 and not any(tree.unspaced for tree in trees)
    for tree in trees:
        words = ["".join(normalize(form).split()) for form in tree.forms]
        ends = [
            id
            for id, pair in enumerate(pairwise(words), start=1)
            if id not in tree.unspaced and (not lacks_spaces or all(map(has_letters, pair)))
        ]
        for start, end in pairwise([0, *ends, len(words)]):
            yield "".join(words[start:end]), set(accumulate(map(len, words[start : end - 1])))


def _gaps(text: str) -> Iterator[tuple[int, str]]:
    """Each gap, with the classes beside it. An emoji of several characters has no gap."""
    for gap, (left, right) in enumerate(pairwise(map(_classes, text)), start=1):
        if right[1][0] != "M" and not (left[1] in ("So", "Sk") and right[1] in ("So", "Sk")):
            yield gap, left[2] + right[2]


@cache
def _classes(character: str) -> tuple[str, str, str]:
    """From fine to coarse: a mark is itself, then its Unicode category, then any mark."""
    category = unicodedata.category(character)
    if "가" <= character <= "힣":
        return "가", "가", "가"
    if category == "Nd" or (category[0] == "L" and has_letters(character)):
        return ("0",) * 3 if category == "Nd" else ("a",) * 3
    return character, category, " " if character == " " else "."


def _features(text: str, gap: int) -> list[str]:
    around = (_PADDING + text[max(0, gap - 3) : gap])[-3:] + (text[gap : gap + 3] + _PADDING)[:3]
    fine, categories, coarse = zip(*map(_classes, around), strict=True)
    views = [
        *(coarse[2:4], categories[2:4], fine[2:4], (fine[2], coarse[3]), (coarse[2], fine[3])),
        *(fine[1:4], fine[2:5], fine[1:5], fine, coarse[1:5], (str(around[2] == around[3]),)),
        *(around[2], around[3], around[1:3], around[3:5], around[2:4], around[:3], around[3:]),
    ]
    return [f"{number} {''.join(view)}" for number, view in enumerate(views)]


def _averaged_perceptron(
    rows: list[tuple[list[str], bool]], start: Mapping[str, float]
) -> dict[str, float]:
    weights, lags, step = dict(start), Counter[str](), 0
    shuffler = random.Random(0)
    for _ in range(_EPOCHS):
        shuffler.shuffle(rows)
        for features, is_cut in rows:
            sign = 1 if is_cut else -1
            if sign * sum(map(weights.get, features, repeat(0))) <= 0:
                for feature in features:
                    weights[feature] = weights.get(feature, 0) + sign
                    lags[feature] += sign * step
            step += 1
    return {name: round(w - lags[name] / max(1, step), 2) for name, w in sorted(weights.items())}
