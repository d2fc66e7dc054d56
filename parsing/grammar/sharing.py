"""Joined clauses name their subject once, and a tree can give it to only one of them."""

from collections.abc import Sequence
from dataclasses import replace

from gumun.parsing.grammar.nodes import Node
from gumun.parsing.grammar.predicate import Predicate
from gumun.parsing.morphology.tags import is_mark

_COORDINATING = {"고", "며", "으며", "면서", "으면서", "거나", "지만", "다가", "고도", "고서"}
_SEQUENTIAL = {"어", "아", "여", "려고", "으려고"}
_TOPIC_MARKS = {("은", "JX"), ("는", "JX"), ("ㄴ", "JX")}
# 밥을 먹은 뒤 is a clause like 밥을 먹고.
_TIMES = {"뒤", "후", "다음", "채", "끝", "데"}


def share_arguments(nodes: Sequence[Node], predicates: dict[Node, Predicate]) -> None:
    """Give a clause without a subject that of a clause that it is joined to. In place."""
    joined = [(node, outer) for node in predicates if (outer := _outer(node, nodes, predicates))]
    handed_on: set[Node] = set()
    for node, outer in joined:
        takes = outer in handed_on or not predicates[outer].subject
        if takes and _carries_on(node, outer, predicates[node]):
            predicates[outer] = replace(predicates[outer], subject=predicates[node].subject)
            handed_on.add(outer)
    for node, outer in reversed(joined):
        own, subject = predicates[node], predicates[outer].subject
        if not own.subject and subject and subject.start < own.span.start:
            own = replace(own, subject=subject)
        if node.ending.form in _COORDINATING:  # 넓고 깨끗한 방
            own = replace(own, modifies=predicates[outer].modifies)
        predicates[node] = own


def _outer(node: Node, nodes: Sequence[Node], predicates: dict[Node, Predicate]) -> Node | None:
    """The clause that `node` is joined to: by an ending, by 기 위해, or by a noun of time."""
    if node.head is None or node.ending.form in ("게", "도록"):  # A causer is not who acts.
        return None
    head = nodes[node.head]
    if head in predicates:
        is_argument = node.function in ("SBJ", "OBJ", "CMP") or node.ending.tag in ("ETM", "ETN")
        return None if is_argument else head
    timed = head.words[0].content in _TIMES and head.function == "AJT"
    if head.head is not None and (timed or (head.stem and head.function in ("", "AJT"))):
        return nodes[head.head] if nodes[head.head] in predicates else None
    return None


def _carries_on(node: Node, outer: Node, predicate: Predicate) -> bool:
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
