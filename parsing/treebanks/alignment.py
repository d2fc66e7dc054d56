"""Match a tree's leaves to the eojeols of its sentence line."""

from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from gumun.parsing.treebanks.jamo import spell
from gumun.parsing.treebanks.tree import BadTree

_BEAM = 8
_MOST_LEAVES_AN_EOJEOL = 40
# Contraction changes up to this many letters of even a short eojeol: 뭘 is 무엇+을.
_CONTRACTION = 6


def align(leaves: Sequence[str], eojeols: Sequence[str]) -> list[range]:
    """Give each eojeol a run of one or more leaves, in order, by least edit distance over jamo."""
    if len(leaves) < len(eojeols):
        raise BadTree("fewer leaves than eojeols")
    leaves, eojeols = list(map(spell, leaves)), list(map(spell, eojeols))
    runs = [range(start, end) for start, end in pairwise(_cheapest_cuts(leaves, eojeols))]
    spelt = ["".join(leaves[run.start : run.stop]) for run in runs]
    pairs = [*zip(spelt, eojeols, strict=True), ("".join(spelt), "".join(eojeols))]
    if any(_unlike(*pair) for pair in pairs):
        raise BadTree("the leaves do not spell the sentence")
    return runs


def _cheapest_cuts(leaves: Sequence[str], eojeols: Sequence[str]) -> list[int]:
    beam = [(0, [0])]
    for done, eojeol in enumerate(eojeols, start=1):
        latest = len(leaves) - (len(eojeols) - done)
        cheapest: dict[int, tuple[int, list[int]]] = {}
        for cost, cuts in beam:
            start = cuts[-1]
            ends = range(start + 1, min(latest, start + _MOST_LEAVES_AN_EOJEOL) + 1)
            for end in ends if done < len(eojeols) else [latest]:
                total = cost + Levenshtein.distance("".join(leaves[start:end]), eojeol)
                if end not in cheapest or total < cheapest[end][0]:
                    cheapest[end] = (total, [*cuts, end])
        beam = sorted(cheapest.values())[:_BEAM]
    return beam[0][1]


def _unlike(analysed: str, surface: str) -> bool:
    allowed = max(_CONTRACTION, 0.6 * max(len(analysed), len(surface)))
    return Levenshtein.distance(analysed, surface) > allowed
