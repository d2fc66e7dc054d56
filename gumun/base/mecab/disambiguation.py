"""Resolve ambiguous expansions from their context: 사 is 살 before 는, but not before 고."""

from functools import lru_cache

from gumun.base.conjugation import STEMS, last_jamo, syllable
from gumun.base.mecab.inflections import can_spell, repair, repair_stem
from gumun.base.mecab.nodes import SEPARATOR, Node, make_node

_CACHED = 1 << 13


def disambiguate(nodes: list[Node]) -> None:
    """Replace each ambiguous node by one with the right expansion, in place."""
    for place in [place for place, node in enumerate(nodes) if node.ambiguous]:
        previous, node, after = nodes[place - 1], nodes[place], nodes[place + 1]
        if not node.ambiguous or (_is_ending(node) and _fuses(previous, node)):
            continue
        # Only its final consonant bears on the node, and the fewer cases, the more are cached.
        before = syllable("ㄱ", "ㅏ", "" if node.opens else last_jamo(previous.text[-1])[2])
        if node.morphemes[-1].tag in STEMS and _is_ending(after):
            nodes[place : place + 2] = _repaired_pair(before, node, after)
        else:
            nodes[place] = _repaired(before, node)


def _is_ending(node: Node) -> bool:
    return node.text[0] == SEPARATOR and node.morphemes[0].tag[0] == "E"


@lru_cache(maxsize=_CACHED)
def _fuses(stem: Node, ending: Node) -> bool:
    """Whether the stem's last syllable holds the start of the ending: 가 + 버린 has an 아."""
    both = stem.text[1:] + ending.text[1:]
    return stem.morphemes[-1].tag in STEMS and can_spell(both, stem.morphemes + ending.morphemes)


@lru_cache(maxsize=_CACHED)
def _repaired(before: str, node: Node) -> Node:
    return make_node(node.text, repair(node.text[1:], node.morphemes, before))


@lru_cache(maxsize=_CACHED)
def _repaired_pair(before: str, stem: Node, ending: Node) -> tuple[Node, Node]:
    own, next_row = repair_stem(
        stem.text[1:], stem.morphemes, before, ending.text[1:], ending.morphemes
    )
    return make_node(stem.text, own), make_node(ending.text, next_row) if next_row else ending
