"""Model-labelled trees: CoNLL-U, with the heads that the teacher did not rule out in a comment."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gumun.base.files import list_files
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.tree import Tree

_COMMENT = "# rivals ="
_RIVALS = re.compile(rf"^{_COMMENT}(.*)\n# text = (.*)", re.MULTILINE)


class Rival(NamedTuple):
    """Another head for a word, and its probability. Both count as a tree's heads do."""

    word: int
    head: int
    share: float


@dataclass(frozen=True)
class SilverTree(Tree):
    """What its rivals leave of a word's probability is its own head's."""

    rivals: tuple[Rival, ...]

    @property
    def confidence(self) -> float:
        """The share of its heads that the teacher expects to be right."""
        return max(0, 1 - sum(rival.share for rival in self.rivals) / len(self))


def format_silver(tree: SilverTree) -> str:
    rivals = "".join(f" {word}:{head}:{share}" for word, head, share in tree.rivals)
    return f"{_COMMENT}{rivals}\n{format_conllu(tree)}"


def read_silver(path: Path) -> list[SilverTree]:
    """Read a file or folder of trees. One without the comment has no rivals."""
    comments: defaultdict[str, str] = defaultdict(str)
    for file in list_files(path):
        found = _RIVALS.findall(file.read_bytes().decode(errors="replace"))
        comments |= {text: rivals for rivals, text in found}
    return [
        SilverTree(**vars(tree), rivals=tuple(map(_read_rival, comments[tree.text].split())))
        for tree in read_trees(path)
    ]


def _read_rival(text: str) -> Rival:
    word, head, share = text.split(":")
    return Rival(int(word), int(head), float(share))
