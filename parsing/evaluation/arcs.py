"""Pair each gold arc with the predicted one."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from gumun.base.errors import require
from gumun.base.text import normalize
from gumun.parsing.treebanks.tree import Tree

# The head and the label on the side that lacks a word. Also a head that the other side lacks.
NO_HEAD, NO_LABEL = -1, ""


class Arc(NamedTuple):
    """One eojeol's gold and predicted arc. `word` counts from 1; `length` is its sentence's.

    Heads are numbered as the gold words are. A word that only one side has is an arc of its own.
    """

    word: int
    length: int
    form: str
    gold_head: int
    gold_label: str
    head: int
    label: str

    @property
    def sides(self) -> int:
        return bool(self.gold_label) + bool(self.label)

    @property
    def attached(self) -> bool:
        return self.head == self.gold_head != NO_HEAD

    @property
    def labelled(self) -> bool:
        return self.attached and self.label == self.gold_label

    def without_subtypes(self) -> "Arc":
        """`nmod:poss` becomes `nmod`."""
        gold_label, label = (name.split(":")[0] for name in (self.gold_label, self.label))
        return self._replace(gold_label=gold_label, label=label)


def pair_arcs(gold: Sequence[Tree], predicted: Sequence[Tree]) -> list[list[Arc]]:
    """The arcs of each sentence. Both sides must hold the same sentences in the same order.

    They may cut them differently, as UD does at punctuation. Two words are then the same if they
    cover the same characters, as in the CoNLL 2018 script.
    """
    sentences = []
    for number, (right, guess) in enumerate(zip(gold, predicted, strict=False), start=1):
        if right.forms == guess.forms:
            rows = zip(
                right.forms, right.heads, right.labels, guess.heads, guess.labels, strict=True
            )
            sentences.append(
                [Arc(word, len(right), *row) for word, row in enumerate(rows, start=1)]
            )
            continue
        require(
            _characters(right.text) == _characters(guess.text),
            f"sentence {number} differs: {right.text[:60]!r} and {guess.text[:60]!r}; "
            "parse the gold sentences in order, one a line, with --lines",
        )
        sentences.append(_aligned_arcs(right, guess))
    require(
        len(gold) == len(predicted),
        f"there are {len(gold)} gold sentences and {len(predicted)} predicted; parse them all",
    )
    return sentences


def _aligned_arcs(right: Tree, guess: Tree) -> list[Arc]:
    gold_words = {span: word for word, span in enumerate(_spans(right), start=1)}
    as_gold = [0, *(gold_words.get(span, NO_HEAD) for span in _spans(guess))]
    found, extra = {}, []
    for word, form, head, label in zip(
        as_gold[1:], guess.forms, guess.heads, guess.labels, strict=True
    ):
        if word == NO_HEAD:
            extra.append(Arc(word, len(right), form, NO_HEAD, NO_LABEL, as_gold[head], label))
        else:
            found[word] = as_gold[head], label
    rows = enumerate(zip(right.forms, right.heads, right.labels, strict=True), start=1)
    missing = NO_HEAD, NO_LABEL
    return [Arc(word, len(right), *row, *found.get(word, missing)) for word, row in rows] + extra


def _spans(tree: Tree) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, map(_characters, tree.forms)), initial=0)))


def _characters(text: str) -> str:
    """Decomposed, so that the lengths of the words add up wherever they are cut."""
    return unicodedata.normalize("NFD", "".join(normalize(text).split()))
