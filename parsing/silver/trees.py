"""Model-labelled trees: CoNLL-U, with the teacher's other likely heads in a comment."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from gumun.base.files import list_files
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.tree import Tree

_COMMENT = "# rivals ="
_ALTERNATIVES = re.compile(rf"^{_COMMENT}(.*)\n# text = (.*)", re.MULTILINE)


class AlternativeHead(NamedTuple):
    """Another head for a word, and its probability. Words count from 1, and the root is 0."""

    word: int
    head: int
    probability: float


@dataclass(frozen=True)
class SilverTree(Tree):
    """A word's own head has the probability that its alternatives leave."""

    alternatives: tuple[AlternativeHead, ...]

    @property
    def confidence(self) -> float:
        """The share of its heads that the teacher expects to be right."""
        return max(0, 1 - sum(other.probability for other in self.alternatives) / len(self))


def format_silver(tree: SilverTree) -> str:
    alternatives = "".join(f" {word}:{head}:{p}" for word, head, p in tree.alternatives)
    return f"{_COMMENT}{alternatives}\n{format_conllu(tree)}"


def read_silver(path: Path) -> list[SilverTree]:
    """Read a file or folder of trees. One without the comment has no alternatives."""
    comments: defaultdict[str, str] = defaultdict(str)
    for file in list_files(path):
        found = _ALTERNATIVES.findall(file.read_bytes().decode(errors="replace"))
        comments |= {text: alternatives for alternatives, text in found}
    return [
        SilverTree(
            **vars(replace(tree, record="")),
            alternatives=tuple(map(_read_head, comments[tree.text].split())),
        )
        for tree in read_trees(path)
    ]


def _read_head(text: str) -> AlternativeHead:
    word, head, probability = text.split(":")
    return AlternativeHead(int(word), int(head), float(probability))
