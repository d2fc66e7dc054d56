"""Judging each doubtful expansion beside its neighbours: 사 is 살 before 는, and not before 고."""

from functools import lru_cache

from gumun.base.mecab.inflections import holds, mend, mend_stem
from gumun.base.mecab.nodes import SEPARATOR, Node, make_node
from gumun.base.spelling import STEMS, letters, syllable


def settle_expansions(nodes: list[Node]) -> None:
    for place in [place for place, node in enumerate(nodes) if node.doubtful]:
        previous, node, after = nodes[place - 1], nodes[place], nodes[place + 1]
        surface, row = node.text[1:], node.morphemes
        # Only its final consonant bears on the node, and the fewer cases, the more are cached.
        before = syllable("ㄱ", "ㅏ", "" if node.opens else letters(previous.text)[2])
        if not node.doubtful or _fuses(previous, node):
            continue
        if row[-1].tag in STEMS and _is_ending(after):
            mended, ending = mend_stem(surface, row, before, after.text[1:], after.morphemes)
            if ending:
                nodes[place + 1] = make_node(after.text, ending)
        else:
            mended = mend(surface, row, before)
        nodes[place] = make_node(node.text, mended)


def _is_ending(node: Node) -> bool:
    return node.text[0] == SEPARATOR and node.morphemes[0].tag[0] == "E"


@lru_cache(maxsize=1 << 12)
def _fuses(stem: Node, ending: Node) -> bool:
    """Whether the stem's last syllable holds the start of the ending: 가 + 버린 has an 아."""
    return (
        _is_ending(ending)
        and stem.morphemes[-1].tag in STEMS
        and holds(stem.text[1:] + ending.text[1:], stem.morphemes + ending.morphemes)
    )
