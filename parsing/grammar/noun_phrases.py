"""Base noun phrases, in a tree with Sejong's labels."""

from collections.abc import Sequence

from gumun.parsing.grammar.clauses import Node, find_nodes, noun_span, require_phrase_labels
from gumun.parsing.morphology.tags import ADJECTIVES, is_noun
from gumun.parsing.word import Links, Span, Word


def find_noun_phrases(links: Links, words: Sequence[Word]) -> tuple[Span, ...]:
    """Each noun with the modifiers just before it, but no clause or conjunct. None overlap."""
    require_phrase_labels(words)
    nodes, phrases = find_nodes(words), []
    place = len(nodes) - 1
    while place >= 0:
        last, noun = place, nodes[place].words[0]
        place -= 1
        if _is_nominal(nodes[last]):
            while place >= 0 and _modifies(nodes, place, last):
                place -= 1
            ids = range(nodes[place + 1].words[0].id, noun.id + 1)
            if len(ids) > 1 or noun.morphemes[0].tag != "NNB":  # Not the 것 of 먹는 것.
                phrases.append(noun_span(links, ids, noun.id))
    return tuple(reversed(phrases))


def _is_nominal(node: Node) -> bool:
    if node.stem and (node.stem.tag != "VCP" or _is_adjective(node)):
        return False
    return any(map(is_noun, node.words[0].morphemes)) and (
        bool(node.stem) or node.phrase in ("NP", "VNP")
    )


def _modifies(nodes: Sequence[Node], place: int, last: int) -> bool:
    """Whether the node at `place` belongs to the phrase that runs from the next one to `last`."""
    node = nodes[place]
    if node.head is None or not place < node.head <= last:
        return False
    if node.stem:
        alone = all(child.phrase == "AP" for child in node.children)
        return _is_adjective(node) and node.ending.tag == "ETM" and alone
    if node.phrase == "AP":  # The 아주 of 아주 좋은 책, and not the 정말 of 정말 최고다.
        return node.head < last and bool(nodes[node.head].stem)
    return node.phrase in ("NP", "DP") and node.function in ("", "MOD") and not node.is_filler


def _is_adjective(node: Node) -> bool:
    """경제적인 is one too."""
    tag = node.stem and node.stem.tag
    return tag in ADJECTIVES or (tag == "VCP" and node.words[0].content.endswith("적"))
