"""A tree as clauses: each chain of auxiliaries is one node, and fillers (ㅋㅋ) head nothing."""

import re
from collections import defaultdict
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

_NUMERAL = re.compile("한두?|두세?|세|서너|네|다섯|여섯|일곱|여덟|아홉|열|스무|몇|여러")
# The units that count the noun before them, unlike those of 가격 3만 원 and 오후 3시.
_CLASSIFIERS = {*"개명분권잔병대장벌채척통판편곡알씩여"}
_CLASSIFIERS |= {"마리", "켤레", "그릇", "송이", "봉지", "상자", "자루", "그루", "조각", "인분"}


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
    """A noun phrase. Its root skips 등, a count (사과 세 개를) and a note in brackets."""
    word = links.word(head)
    earlier = [id for id in ids if id < head]
    if word.form.count(")") > word.form.count("("):
        head = max((id for id in earlier if "(" in links.word(id).form[1:]), default=head)
    elif earlier and {("등", "NNB"), ("등등", "NNB")}.intersection(word.morphemes[:1]):
        head = max(earlier)
    elif (count := count_start(links, head)) and count - 1 in earlier:
        units = [one.form for one in word.morphemes if is_noun(one) and not _is_numeral(one)]
        counted = links.word(count - 1)
        is_thing = counted.label == "NP" and not count_start(links, counted.id)
        if is_thing and _CLASSIFIERS.issuperset(units) and any(map(is_noun, counted.morphemes)):
            head = counted.id
    return links.span(ids, head)


def count_start(links: Links, id: int) -> int | None:
    """If the word ends a count, such as 세 개씩, 5개 or 하나를, the id of its first word."""
    word = links.word(id)
    if word.morphemes and _is_numeral(word.morphemes[0]):
        return id
    before = links.word(id - 1).morphemes if id > 1 else ()
    return id - 1 if before and all(map(_is_numeral, before)) else None


def _is_numeral(morpheme: Morpheme) -> bool:
    form, tag = morpheme
    return tag in ("SN", "NR") or (tag.startswith("MM") and bool(_NUMERAL.fullmatch(form)))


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
        _lift_past_adverbials(nodes)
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


def _lift_past_adverbials(nodes: Sequence[Node]) -> None:
    """Give the verb after -게 or -도록 the arguments that are its own.

    택배가 빠르게 왔다 says that the parcel came. In 선생님이 책을 읽게 했다 the teacher is who
    causes, and only a second subject would be who reads.
    """
    below: dict[tuple[int | None, str], list[Node]] = defaultdict(list)
    for node in nodes:
        below[node.head, node.function].append(node)
    for place, node in enumerate(nodes):
        if node.head is None or not node.stem or node.ending.form not in ("게", "도록", "게끔"):
            continue
        outer, objects = nodes[node.head], below[place, "OBJ"]
        causes = node.head == place + 1 and outer.words[0].lemma in ("하다", "만들다", "시키다")
        if not outer.stem or not (causes or (node.is_state and node.ending.form == "게")):
            continue
        is_causee = len(objects) > 1 or any(one.words[0].upos == "PRON" for one in objects)
        for function in ("SBJ", "OBJ") if node.is_state or is_causee else ("SBJ",):
            if below[place, function] and not below[node.head, function]:
                lifted = below[place, function].pop(0)
                lifted.head = node.head
                below[node.head, function].append(lifted)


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
