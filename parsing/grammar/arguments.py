"""Find a sentence's predicates and their arguments, in a tree with Sejong's labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from gumun.parsing.grammar.clauses import (
    Node,
    count_start,
    find_nodes,
    noun_span,
    require_phrase_labels,
)
from gumun.parsing.grammar.predicate import Predicate
from gumun.parsing.morphology.tags import is_mark
from gumun.parsing.word import Links, Span, Word

_NEGATIONS = {"안", "못", "아니"}
_NEGATED = {"안되다": "되다", "안하다": "하다", "못하다": "하다"}
# Verbs that serve as postpositions, as in 문제에 대해, by the particles that they follow.
_POSTPOSITIONS = {
    "에": {"대하다", "관하다", "의하다", "따르다", "비하다", "걸치다", "앞서다"},
    "을": {"위하다", "통하다", "비롯하다", "향하다", "둘러싸다"},
    "를": {"위하다", "통하다", "비롯하다", "향하다", "둘러싸다"},
    "기": {"위하다"},
    "로": {"인하다"},
    "으로": {"인하다"},
    "도": {"불구하다"},
}
_COORDINATING = {"고", "며", "으며", "면서", "으면서", "거나", "지만", "다가", "고도", "고서"}
_SEQUENTIAL = {"어", "아", "여", "려고", "으려고"}
_TOPIC_MARKS = {("은", "JX"), ("는", "JX"), ("ㄴ", "JX")}
# 밥을 먹은 뒤 is a clause like 밥을 먹고.
_TIME_NOUNS = {"뒤", "후", "다음", "채", "끝", "데"}


def find_predicates(links: Links, words: Sequence[Word]) -> tuple[Predicate, ...]:
    """The sentence's predicates, in the order of the text."""
    require_phrase_labels(words)
    nodes = find_nodes(words)
    clauses = set(filter(_is_predicate, nodes))
    found = {node: _predicate(links, node, clauses) for node in nodes if node in clauses}
    for node in found:
        if node.head is not None and (node.ending.tag == "ETM" or node.function == "MOD"):
            noun, last = nodes[node.head], node.words[-1].id
            after = [id for id in noun.ids() if last < id < noun.words[0].id]
            modified = noun_span(links, [*after, noun.words[0].id], noun.words[0].id)
            found[node] = replace(found[node], modifies=modified)
    share_arguments(nodes, found)
    return tuple(found.values())


def _is_predicate(node: Node) -> bool:
    """A noun is a predicate too if it has a subject or an object, as in 연기가 최고."""
    functions = {child.function for child in node.children}
    if node.is_filler:
        return False
    if node.stem is None:
        heads_a_clause = node.phrase in ("VP", "VNP") or (node.phrase == "NP" and not node.function)
        return heads_a_clause and bool(functions & {"SBJ", "OBJ"})
    if "SBJ" in functions or node.head is None or len(node.words) > 1:
        return True
    if node.children and node.ending.tag != "EF":
        particle = node.children[-1].ending.form
        if node.words[0].lemma in _POSTPOSITIONS.get(particle, ()):
            return False
    is_adverb = node.ending.form == "게" and (node.may_be_state or node.function == "AJT")
    return "OBJ" in functions or not is_adverb


def _predicate(links: Links, node: Node, clauses: set[Node]) -> Predicate:
    main = node.words[0]
    lemma, ids = main.lemma, [word.id for word in node.words]
    negated = node.negated ^ (lemma in _NEGATED) ^ _is_negated_within(node)
    if main.id > 1 and _ends_in_negation(before := links.word(main.id - 1)):
        negated = not negated
        if len(before.morphemes) == 1:
            ids.append(before.id)
    roles: dict[str, list[Span]] = {"SBJ": [], "OBJ": [], "CMP": [], "AJT": []}
    for previous, child in zip([None, *node.children], node.children, strict=False):
        if previous and lemma not in ("되다", "아니다") and _counts(links, child, previous):
            roles["AJT"].append(_span(links, child))
        elif child.words[0].id in ids:
            roles["AJT"] += [_span(links, below) for below in child.children]
        elif role := _role(child, node, is_clause=child in clauses):
            roles[role].append(_span(links, child))
        elif child.phrase in ("NP", "DP") or child.function == "MOD":
            ids += child.ids()  # 좋은 학생이다
    subjects, objects, complements, _ = roles.values()
    if lemma in ("되다", "아니다") and len(subjects) > 1 and not complements:
        complements.append(subjects.pop())
    return Predicate(
        _NEGATED.get(lemma, lemma),
        negated,
        links.span(ids, main.id),
        subject=subjects.pop() if subjects else None,
        object=objects.pop() if objects else None,
        complement=complements.pop() if complements else None,
        topic=subjects.pop(0) if subjects else None,
        adjuncts=tuple(sorted(chain(*roles.values()), key=lambda span: span.start)),
    )


def _role(child: Node, head: Node, *, is_clause: bool) -> str | None:
    """The child's role, or None for other clauses, conjunctions such as 그러나, and marks."""
    if child.is_filler or child.ending.tag == "MAJ":
        return None
    if child.function in ("SBJ", "OBJ", "CMP", "AJT"):
        return child.function
    if child.stem is None and child.ending.form in ("든지", "든") and child.ending.tag == "EC":
        return "SBJ"  # 누구든지
    if child.words[-1].label == "NP" and head.stem and head.stem.tag in ("VA", "XSA"):
        return "SBJ"  # 연기 좋다 drops its particle, and an adjective takes no object.
    adverbial = child.phrase == "AP" or (child.stem and not is_clause and not child.function)
    return "AJT" if adverbial else None


def _counts(links: Links, child: Node, previous: Node) -> bool:
    """Whether it only says how many of the argument before it: 감을 세 개씩, 학생이 둘."""
    if child.stem or not {child.function, previous.function} <= {"SBJ", "OBJ"}:
        return False
    if count_start(links, child.words[0].id) != min(child.ids()):
        return False
    if child.ending.tag in ("JKS", "JKO"):  # 책을 세 명이 읽었다 has a subject.
        return child.ending.tag == previous.ending.tag
    return previous.function in ("OBJ", child.function)


def _ends_in_negation(word: Word) -> bool:
    """Whether it ends in the adverb 안 or 못, as opposed to the nouns of 방 안 and 못을 박다."""
    form, tag = word.morphemes[-1] if word.morphemes else ("", "")
    return form in _NEGATIONS and (tag == "MAG" or (word.label == "AP" and tag != "IC"))


def _is_negated_within(node: Node) -> bool:
    """Whether the eojeol has a negating adverb that its lemma omits: 안좋다, 이해못한다."""
    word = node.words[0]
    morphemes = [morpheme for morpheme in word.morphemes if not is_mark(morpheme)]
    if node.stem is None or not (stem := morphemes.index(node.stem)):
        return False
    form, tag = morphemes[stem - 1]
    return tag == "MAG" and form in _NEGATIONS and not word.lemma.startswith(form + node.stem.form)


def _span(links: Links, node: Node) -> Span:
    return noun_span(links, node.ids(), node.words[0].id)


def share_arguments(nodes: Sequence[Node], predicates: dict[Node, Predicate]) -> None:
    """Give a clause without a subject that of a clause that it is joined to. In place.

    Joined clauses name their subject once, and a tree can give it to only one of them.
    """
    joined = [(node, outer) for node in predicates if (outer := _governor(node, nodes, predicates))]
    inherited: set[Node] = set()
    for node, outer in joined:
        takes = outer in inherited or not predicates[outer].subject
        if takes and _shares_subject(node, outer, predicates[node]):
            predicates[outer] = replace(predicates[outer], subject=predicates[node].subject)
            inherited.add(outer)
    for node, outer in reversed(joined):
        own, subject = predicates[node], predicates[outer].subject
        if not own.subject and subject and subject.start < own.span.start:
            own = replace(own, subject=subject)
        if node.ending.form in _COORDINATING:  # 넓고 깨끗한 방
            own = replace(own, modifies=predicates[outer].modifies)
        predicates[node] = own


def _governor(node: Node, nodes: Sequence[Node], predicates: dict[Node, Predicate]) -> Node | None:
    """The clause that `node` is joined to: by an ending, by 기 위해, or by a noun of time."""
    if node.head is None or node.ending.form in ("게", "도록"):  # A causer is not who acts.
        return None
    head = nodes[node.head]
    if head in predicates:
        is_argument = node.function in ("SBJ", "OBJ", "CMP") or node.ending.tag in ("ETM", "ETN")
        return None if is_argument else head
    timed = head.words[0].content in _TIME_NOUNS and head.function == "AJT"
    if head.head is not None and (timed or (head.stem and head.function in ("", "AJT"))):
        return nodes[head.head] if nodes[head.head] in predicates else None
    return None


def _shares_subject(node: Node, outer: Node, predicate: Predicate) -> bool:
    """Whether its subject is the next clause's too. That of 비가 와서 집에 있었다 is not."""
    if not predicate.subject:
        return False
    *_, particle = [None, *(one for one in predicate.subject.root.morphemes if not is_mark(one))]
    if particle in _TOPIC_MARKS:
        return True
    ending = node.ending.form
    if node.is_state or outer.is_state:
        return ending in _COORDINATING and node.may_be_state and outer.may_be_state
    return ending in _COORDINATING | _SEQUENTIAL
