"""A tree as clauses: each chain of auxiliaries is one node, and fillers (ㅋㅋ) head nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from gumun.base.errors import require
from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.auxiliaries import Chain, find_chains
from gumun.parsing.morphology.lemmas import main_stem
from gumun.parsing.morphology.tags import ADJECTIVES, has_letters, is_mark, is_noun
from gumun.parsing.treebanks.tree import PHRASE_TAGS
from gumun.parsing.word import Links, Span, Word


@dataclass(eq=False)
class Node:
    """A word, or the words of a chain. `stem` is the first word's, if it has one."""

    words: list[Word]
    stem: Morpheme | None = None
    negated: bool = False
    head: int | None = None  # Its place among the nodes.
    children: list["Node"] = field(default_factory=list)

    @property
    def phrase(self) -> str:
        return self.words[-1].label.partition("_")[0]

    @property
    def function(self) -> str:
        return self.words[-1].label.partition("_")[2]

    @property
    def ending(self) -> Morpheme:
        """The last morpheme that is no mark."""
        morphemes = reversed(self.words[-1].morphemes)
        return next((one for one in morphemes if not is_mark(one)), Morpheme("", ""))

    @property
    def is_filler(self) -> bool:
        return not has_letters(self.words[0].form)

    @property
    def is_state(self) -> bool:
        """Whether it is an adjective or a noun."""
        return self.stem is None or self.stem.tag in (*ADJECTIVES, "VCP")

    @property
    def may_be_state(self) -> bool:
        """The analyser often takes 친절하다 and 있다 for verbs."""
        unsure = self.stem in (("하", "XSV"), ("있", "VV"))
        return self.is_state or (unsure and all(one.function != "OBJ" for one in self.children))

    def ids(self) -> list[int]:
        """The ids of its words, and of all the words under it."""
        nodes = [self]
        for node in nodes:
            nodes += node.children
        return [word.id for node in nodes for word in node.words]


def noun_span(links: Links, ids: Sequence[int], head: int) -> Span:
    """A noun phrase. Its root skips 등, and a note in brackets as in 리세(본명 권리세)가."""
    word = links.word(head)
    earlier = [id for id in ids if id < head]
    if word.form.count(")") > word.form.count("("):
        head = max((id for id in earlier if "(" in links.word(id).form[1:]), default=head)
    elif earlier and {("등", "NNB"), ("등등", "NNB")}.intersection(word.morphemes[:1]):
        head = max(earlier)
    return links.span(ids, head)


def require_phrase_labels(words: Sequence[Word]) -> None:
    require(
        any(word.label.partition("_")[0] in PHRASE_TAGS for word in words),
        f"predicates and noun phrases are read from labels such as NP_SBJ, not {words[0].label}; "
        "use a parser that was trained on KLUE, Sejong or Modu",
    )


def find_nodes(words: Sequence[Word]) -> list[Node]:
    """In the order of the text. A node's head is that of its last word."""
    nodes = list(_chained(words))
    places = {word.id: place for place, node in enumerate(nodes) for word in node.words}
    for place, node in enumerate(nodes):
        head = node.words[-1].head
        while places.get(head) == place:
            head = words[head - 1].head
        node.head = places.get(head)
    if all(node.head is None or node.head > place for place, node in enumerate(nodes)):
        _bypass_fillers(nodes)
        _lift_arguments(nodes)
    else:
        _break_cycles(nodes)
    for node in nodes:
        if node.head is not None:
            nodes[node.head].children.append(node)
    return nodes


def _chained(words: Sequence[Word]) -> Iterator[Node]:
    morphemes = [morpheme for word in words for morpheme in word.morphemes]
    owners = [place for place, word in enumerate(words) for _ in word.morphemes]
    starts = [0, *accumulate(len(word.morphemes) for word in words)]
    chains: dict[int, Chain] = {chain.first: chain for chain in find_chains(morphemes)}
    place = 0
    while place < len(words):
        stem = None if _is_misread_noun(words, place) else main_stem(words[place].morphemes)
        chain = None if stem is None else chains.get(starts[place] + stem)
        if chain is None:
            yield Node([words[place]])
            place += 1
            continue
        stop = owners[chain.last] + 1
        yield Node(list(words[place:stop]), morphemes[chain.first], chain.negated)
        place = stop


def _is_misread_noun(words: Sequence[Word], place: int) -> bool:
    """Whether MeCab found a verb in a name (문재+이+ㄴ) that the parser labelled as a noun."""
    word = words[place]
    final = word.head == 0 or not has_letters(words[word.head - 1].form)
    sure = any(morpheme.tag in ("EP", "EF", "ETN") for morpheme in word.morphemes)
    return word.label.startswith("NP") and not final and not sure


def _bypass_fillers(nodes: Sequence[Node]) -> None:
    """Reattach a filler's dependents to the word before it: in 좋았어요 ㅋㅋ, ㅋㅋ is the root."""
    stand_ins: dict[int | None, int] = {}
    before = None
    for place, node in enumerate(nodes):
        if not node.is_filler:
            before = place
        elif before is not None:
            stand_ins[place] = before
    for place, node in enumerate(nodes):
        while stand_ins.get(node.head) == place:
            node.head = nodes[node.head or 0].head
        if not node.is_filler:
            node.head = stand_ins.get(node.head, node.head)


def _lift_arguments(nodes: Sequence[Node]) -> None:
    """A subject or an object that hangs from a plain noun belongs to the clause above it."""
    plain = {one for one in nodes if one.head and _is_plain_noun(one, nodes[one.head])}
    # The 선물로 of 책을 선물로 keeps its object.
    with_object = {one for one in plain if {"로", "으로"} & dict(one.words[0].morphemes).keys()}
    passed = {"SBJ": plain, "OBJ": plain - with_object}
    for node in nodes:
        nouns = passed.get(node.function, set())
        while node.head and nodes[node.head] in nouns:
            node.head = nodes[node.head].head


def _is_plain_noun(node: Node, head: Node) -> bool:
    """Whether a noun takes no arguments, unlike 발표 in 예산안을 발표 or 예산안을 발표 중이다."""
    if node.stem or not node.words[0].morphemes or not is_noun(node.words[0].morphemes[0]):
        return False
    if node.ending.tag.startswith("J"):
        return True
    return node.phrase == "NP" and not head.stem and head.words[0].content not in ("중", "후", "시")


def _break_cycles(nodes: Sequence[Node]) -> None:
    """Where arcs may point left, making one node of several words can close a cycle."""
    for start in range(len(nodes)):
        path, node = {start}, nodes[start]
        while node.head is not None:
            if node.head in path:
                node.head = None
            else:
                path.add(node.head)
                node = nodes[node.head]
