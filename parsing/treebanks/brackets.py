"""Read one bracketed Sejong tree into its leaves, each with the leaf that it depends on."""

import re
from dataclasses import dataclass

from gumun.base.morphemes import Morpheme
from gumun.parsing.treebanks.jamo import standard_form
from gumun.parsing.treebanks.tree import BadTree

# Brackets are also morphemes, so an opening one counts only before a label (`(NP_SBJ`, `(IP;Q2`),
OPENING = re.compile(r"\s*\(([A-Z][A-Za-z0-9_]*+)(?:;\w*+)?(?=[\s+(])")
# and a closing one only before another bracket or the end of the line.
_CLOSING = re.compile(r"\s*\)(?=[ \t]*(?:[()]|$))", re.MULTILINE)
_LEAF = re.compile(r".*?\)(?=[ \t]*(?:[()]|$))", re.MULTILINE)
_MORPHEME = re.compile(
    r"""
    \s*+ (?: \+ (?!/\s*[A-Z]) )?+ \s*+   # the joining plus, unless it is the morpheme +/SW
    (?P<form> .+? ) / \s*+ (?P<tag> [A-Z]++ )
    [^\s+/]*+ \s*+ (?= \+ | $ )          # damage, as in /SS.
    """,
    re.VERBOSE,
)


@dataclass
class Leaf:
    """A leaf of the phrase tree. `head` is the index of another leaf, or None for the last."""

    label: str
    morphemes: tuple[Morpheme, ...]
    head: int | None = None


def read_leaves(text: str) -> list[Leaf]:
    """The leaves of the tree that `text` starts with; markup may follow it.

    At each node, the left child's last leaf depends on the right child's last leaf.
    """
    leaves: list[Leaf] = []
    open_nodes: list[list[int]] = []  # for each, the last leaves of its children so far
    position = 0
    while open_nodes or not leaves:
        if opening := OPENING.match(text, position):
            position = opening.end()
            if OPENING.match(text, position):
                open_nodes.append([])
                continue
            if not (leaf := _LEAF.match(text, position)):
                raise BadTree("unbalanced brackets")
            position = leaf.end()
            leaves.append(Leaf(opening[1], _read_morphemes(leaf[0][:-1])))
        elif open_nodes and (closing := _CLOSING.match(text, position)):
            position = closing.end()
            *left, last = open_nodes.pop()
            if len(left) > 1:
                raise BadTree("a node with more than two children")
            for child in left:
                leaves[child].head = last
        else:
            raise BadTree("unbalanced brackets")
        if open_nodes:
            open_nodes[-1].append(len(leaves) - 1)
    if any(OPENING.match(line) or _CLOSING.match(line) for line in text[position:].split("\n")):
        raise BadTree("brackets after the end of the tree")
    return leaves


def _read_morphemes(text: str) -> tuple[Morpheme, ...]:
    morphemes = []
    position = 0
    while found := _MORPHEME.match(text, position):
        morphemes.append(Morpheme(standard_form(found["form"].strip()), found["tag"]))
        position = found.end()
    if not morphemes or text[position:].strip("+ \t"):
        raise BadTree("a morpheme without a tag")
    return tuple(morphemes)
