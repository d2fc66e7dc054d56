"""Stop a short user word from splitting a longer one: 고양 in 고양이, or AI in AIDS.

User words have so low a cost that MeCab takes them wherever they occur. A second analysis without
the user dictionary shows where that is wrong.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from gumun.base.mecab.nodes import BOUND, END, SEPARATOR, Node, eojeol_end, surface_text
from gumun.base.mecab.space_penalty import respect_spaces
from gumun.base.mecab.tagger import Tagger

# A word this short can turn up across two others by chance: 수지 in 가수지만.
_SHORT = 2


def keep_longer_words(nodes: list[Node], plain: Tagger) -> None:
    """Undo each of the user's words that is only part of another."""
    start = len(nodes)
    for place in reversed([place for place, node in enumerate(nodes) if node.from_user]):
        if place >= start:
            continue
        start, end = _eojeol_start(nodes, place), eojeol_end(nodes, place)
        if end - start > 1:
            left = start if nodes[start - 1] is END else _eojeol_start(nodes, start - 1)
            others = plain([surface_text(nodes[left : eojeol_end(nodes, end)])])
            respect_spaces(others, plain)
            first = eojeol_end(others, 0) if left < start else 0
            nodes[start:end] = _merged(nodes[start:end], others[first : eojeol_end(others, first)])


def _eojeol_start(nodes: list[Node], place: int) -> int:
    while nodes[place].text[0] == SEPARATOR:
        place -= 1
    return place


def _merged(own: list[Node], others: list[Node]) -> list[Node]:
    """Merge two analyses of an eojeol. Between boundaries that they share, take the right one."""
    edges, theirs = ([0, *accumulate(len(n.text) - 1 for n in nodes)] for nodes in (own, others))
    merged: list[Node] = []
    first, splits_a_word = 0, False
    for number, node in enumerate(own):
        start, end = edges[number : number + 2]
        head, tail = bisect_right(theirs, start) - 1, bisect_left(theirs, end) - 1
        if node.from_user:
            cuts = theirs[head] < start, end < theirs[tail + 1]
            # What follows may be a particle that the other analysis took for part of a word.
            before_particle = cuts[1] and own[number + 1].morphemes[0].tag.startswith(BOUND)
            splits_a_word |= (
                (head == tail and any(cuts) and _is_word(others[head]))
                or (cuts[0] and _is_likelier(others[head], node))
                or (cuts[1] and not before_particle and _is_likelier(others[tail], node))
            )
        if theirs[tail + 1] == end:
            kept = others[bisect_left(theirs, edges[first]) : tail + 1]
            merged += kept if splits_a_word else own[first : number + 1]
            first, splits_a_word = number + 1, False
    return merged


def _is_word(node: Node) -> bool:
    return node.morphemes[0].tag not in ("UNKNOWN", "SY", "SH")


def _is_likelier(other: Node, word: Node) -> bool:
    """Whether a node that the user's word only overlaps is the likelier of the two."""
    short = len(word.text) - 1 <= _SHORT
    return other.morphemes[0].tag in ("SL", "SN") or (short and _is_word(other))
