"""A seeded split into train, dev and test in which no sentence is on two sides."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from gumun.base.errors import require
from gumun.base.text import normalize
from gumun.parsing.treebanks.tree import Tree


class Split(NamedTuple):
    train: list[Tree]
    dev: list[Tree]
    test: list[Tree]


def split_treebank(given: Split, *, dev_share: float, test_share: float, seed: int) -> Split:
    """Draw whichever of dev and test is empty from train, as a share of its distinct sentences.

    Repeats of a sentence stay together. One that was given in two sets is kept in test, or else in
    dev, so a given test set never changes.
    """
    taken = {_sentence(tree) for tree in [*given.dev, *given.test]}
    free = sorted(
        {_sentence(tree) for tree in given.train} - taken,
        key=lambda sentence: hashlib.sha256(f"{seed} {sentence}".encode()).digest(),
    )
    tests = 0 if given.test else max(1, round(test_share * len(free)))
    devs = 0 if given.dev else max(1, round(dev_share * len(free)))
    test = given.test or _among(given.train, set(free[:tests]))
    dev = given.dev or _among(given.train, set(free[tests : tests + devs]))
    dev = _among(dev, set(map(_sentence, dev)) - set(map(_sentence, test)))
    split = Split(_among(given.train, set(free[tests + devs :])), dev, test)
    for side, trees in split._asdict().items():
        require(
            trees,
            f"the treebank leaves no sentence for {side}; "
            "give more sentences, and different ones for train, dev and test",
        )
    return split


def _sentence(tree: Tree) -> str:
    """What makes two records the same sentence: their text, however it is spaced or composed."""
    return "".join(normalize(tree.text).split())


def _among(trees: Sequence[Tree], sentences: set[str]) -> list[Tree]:
    return [tree for tree in trees if _sentence(tree) in sentences]
