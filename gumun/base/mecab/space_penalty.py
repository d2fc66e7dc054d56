"""Make MeCab's analysis respect spaces, which MeCab itself ignores.

mecab-ko charges a bound morpheme a penalty for opening an eojeol. MeCab has no such setting, and
reads 결국 이 책 as 결국이 책. Such an eojeol is analysed again without the word before it, which
leaves as few of them as the penalty does.
"""

import re

from gumun.base.mecab.nodes import BOUND, END, Node, eojeol_end, make_node, surface_text
from gumun.base.mecab.tagger import Tagger

_CLOSERS = tuple("\"'”’)]}>›»」』》〉】")
# The particles and copulas that are seldom a word of their own, as 이, 도, 만 and 보다 are.
_ALWAYS_BOUND = re.compile(
    " (?:[을를은는의에로과였]|으로|이?라[고는]|부터|까지|처럼|조차|인데|입니|이[다고며었])"
)


def respect_spaces(nodes: list[Node], tagger: Tagger) -> None:
    """Split nodes that span a space, and reanalyse eojeols that open with a bound morpheme."""
    for place in reversed([place for place, node in enumerate(nodes) if node.misspaced]):
        if " " in nodes[place].text[1:]:
            nodes[place : place + 2] = _cut(*nodes[place : place + 2])
        elif nodes[place - 1] is not END:
            end = eojeol_end(nodes, place)
            if not _is_detached(nodes[place - 1], nodes[place:end]):
                following = surface_text(nodes[end : eojeol_end(nodes, end)])
                nodes[place:end] = _reanalyze(nodes[place:end], following, tagger)


def _cut(node: Node, after: Node) -> list[Node]:
    """A node for each word of a name, and the next. A few entries even end in a space: "캘리 "."""
    first, *others = node.text[1:].split(" ")
    tag = node.morphemes[0].tag
    texts = [node.text[0] + first, *(f" {word}" for word in others if word)]
    if not others[-1]:
        after = make_node(f" {after.text[1:]}", after.morphemes, False, after.ambiguous)
    return [*(make_node(text, ((text[1:], tag),)) for text in texts), after]


def _is_detached(previous: Node, eojeol: list[Node]) -> bool:
    """Whether an eojeol is only the particles or copula of the word before it, as in ‹봄› 를."""
    return (
        eojeol[0].morphemes[0].tag.startswith(("J", "VCP"))
        and _is_bound(eojeol)
        and bool(previous.text.endswith(_CLOSERS) or _ALWAYS_BOUND.match(surface_text(eojeol)))
    )


def _reanalyze(eojeol: list[Node], following: str, tagger: Tagger) -> list[Node]:
    """The first analysis that opens with a word: before the next eojeol, alone, or node by node."""
    for nodes, after in ((eojeol, following), (eojeol, ""), (eojeol[:1], "")):
        text = surface_text(nodes)
        found = tagger([text + after])
        new = found[: eojeol_end(found, 0)]
        if surface_text(new) != text:  # An entry spans the space.
            continue
        if not new[0].misspaced:
            return new + eojeol[len(nodes) :]
        if _is_bound(eojeol):
            break
    return eojeol


def _is_bound(eojeol: list[Node]) -> bool:
    return all(tag.startswith((*BOUND, "S")) for node in eojeol for _, tag in node.morphemes)
