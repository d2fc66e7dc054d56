"""A node is one dictionary entry in a text. A sentence is a list of them that END closes."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gumun.base.mecab.inflections import Expansion, can_spell, read_expansion

SEPARATOR = "\x1f"
# Marks an entry of the user dictionary, in the semantic-group feature.
USER = "User"
# Particles, endings, the copula and suffixes: the morphemes that attach to the one before.
BOUND = ("J", "E", "VCP", "XS")

_MAX_CACHED_NODES = 120_000


class Morpheme(NamedTuple):
    form: str
    tag: str


@dataclass(slots=True, eq=False)
class Node:
    """`text` and its `form/TAG` `items` start with a space if it opens an eojeol, else SEPARATOR.

    The last three fields flag nodes for later passes. Nodes are cached, so never modify one.
    """

    text: str
    items: str
    morphemes: tuple[Morpheme, ...]
    opens: bool
    misspaced: bool = False  # It holds a space, or is bound and opens an eojeol.
    ambiguous: bool = False  # Only its neighbours tell whether its expansion is right.
    from_user: bool = False


END = Node("\n", "\n", (), opens=False)


def read_nodes(output: str) -> list[Node]:
    """The nodes of MeCab's lines, with END for an empty one."""
    # Emptied when full: keeping an LRU order would slow every look-up.
    if _read_node.cache_info().currsize > _MAX_CACHED_NODES:
        _read_node.cache_clear()
    return list(map(_read_node, output.split("\n")[:-1]))


def make_node(text: str, row: Expansion, *marks: bool) -> Node:
    morphemes = tuple(map(Morpheme._make, row))
    items = text[0] + SEPARATOR.join(map("/".join, row))
    return Node(text, items, morphemes, text[0] == " ", *marks)


def eojeol_end(nodes: list[Node], place: int) -> int:
    """Where the eojeol ends that holds the node at `place`. END holds none."""
    if nodes[place] is not END:
        place += 1
        while nodes[place].text[0] == SEPARATOR:
            place += 1
    return place


def surface_text(nodes: Iterable[Node]) -> str:
    """The text of the nodes, with a space before each eojeol."""
    return "".join([node.text for node in nodes]).replace(SEPARATOR, "")


@cache
def _read_node(line: str) -> Node:
    if not line:
        return END
    surface, features = line.split("\t")
    tag, group, _, _, kind, _, _, expansion = features.split(",")
    opens = surface[0] == " "
    text = surface if opens else SEPARATOR + surface
    word = text[1:]
    # A Compound entry has parts too, but treebanks keep it whole.
    if kind == "Inflect" and " " not in word:
        row, ambiguous = _read_inflection(word, expansion)
        return make_node(text, row, opens and row[0][1].startswith(BOUND), ambiguous, group == USER)
    # The only ㅎ in the dictionary is an old spelling of 하, and today it is laughter.
    tag = "IC" if word == "ㅎ" else sys.intern(tag)
    misspaced = " " in word or (opens and tag.startswith(BOUND))
    return Node(
        text, f"{text}/{tag}", (Morpheme(word, tag),), opens, misspaced, False, group == USER
    )


@cache
def _read_inflection(word: str, expansion: str) -> tuple[Expansion, bool]:
    """The row, and whether it is ambiguous. After 간, neither the copula nor 하 goes unwritten."""
    row = read_expansion(word, expansion)
    return row, not can_spell(word, row, before="간")
