"""Sejong phrase trees, converted to head-final dependencies between eojeols."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from gumun.base.morphemes import Morpheme
from gumun.base.text import JAMO_TO_LETTERS
from gumun.parsing.treebanks.auxiliary_chains import attach_chains
from gumun.parsing.treebanks.tree import BadTree, Report, Tree, unknown_tags

# Brackets are also morphemes, so an opening one counts only before a label (`(NP_SBJ`, `(IP;Q2`),
OPENING = re.compile(r"\s*\(([A-Z][A-Za-z0-9_]*+)(?:;\w*+)?(?=[\s+(])")
# and a closing one only before another bracket or the end of the line.
_CLOSING = re.compile(r"\s*\)(?=[ \t]*(?:[()]|$))", re.MULTILINE)
_LEAF = re.compile(r".*?\)(?=[ \t]*(?:[()]|$))", re.MULTILINE)
_MORPHEME = re.compile(
    r"""
    \s*+ (?: \+ (?!/\s*[A-Z]) )?+ \s*+   # the joining plus, unless it is the morpheme +/SW
    (?P<form> .+? ) / \s*+ (?P<tag> [A-Z]++ )
    [^\s+/]*+ \s*+ (?= \+ | $ )          # damage, as in /SS.
    """,
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r'[QU]="?\d+"?')
_MARKER = re.compile(r"[QU]\d+")
_STRANDED = {"X", "L", "R"}
_BEAM = 8
_MAX_LEAVES_PER_EOJEOL = 40
# Contraction changes up to this many letters of even a short eojeol: 뭘 is 무엇+을.
_CONTRACTION = 6


@dataclass
class Leaf:
    """A leaf of the phrase tree. `head` is the index of another leaf, or None for the last."""

    label: str
    morphemes: tuple[Morpheme, ...]
    head: int | None = None


def read_leaves(text: str) -> list[Leaf]:
    """The leaves of the tree that `text` starts with; markup may follow it.

    At each node, the left child's last leaf depends on the right child's last leaf.
    """
    leaves: list[Leaf] = []
    open_nodes: list[list[int]] = []  # for each, the last leaves of its children so far
    position = 0
    while open_nodes or not leaves:
        if opening := OPENING.match(text, position):
            position = opening.end()
            if OPENING.match(text, position):
                open_nodes.append([])
                continue
            if not (leaf := _LEAF.match(text, position)):
                raise BadTree("unbalanced brackets")
            position = leaf.end()
            leaves.append(Leaf(opening[1], _read_morphemes(leaf[0][:-1])))
        elif open_nodes and (closing := _CLOSING.match(text, position)):
            position = closing.end()
            *left, last = open_nodes.pop()
            if len(left) > 1:
                raise BadTree("a node with more than two children")
            for child in left:
                leaves[child].head = last
        else:
            raise BadTree("unbalanced brackets")
        if open_nodes:
            open_nodes[-1].append(len(leaves) - 1)
    if any(OPENING.match(line) or _CLOSING.match(line) for line in text[position:].split("\n")):
        raise BadTree("brackets after the end of the tree")
    return leaves


def _read_morphemes(text: str) -> tuple[Morpheme, ...]:
    morphemes = []
    position = 0
    while found := _MORPHEME.match(text, position):
        morphemes.append(Morpheme(standard_form(found["form"].strip()), found["tag"]))
        position = found.end()
    if not morphemes or text[position:].strip("+ \t"):
        raise BadTree("a morpheme without a tag")
    return tuple(morphemes)


def read_sejong(
    lines: Iterable[str], name: str, report: Report, *, auxiliaries: bool = True
) -> Iterator[Tree]:
    """Yield the trees of the file called `name`."""
    for line, record in _records(lines):
        with report.record(f"{name}:{line}"):
            tree = _convert(record, auxiliaries)
            report.oddities.update(unknown_tags(tree))
            yield tree


def _records(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each record's line number and lines, from its `;` to the next. The header is passed over."""
    start = 0
    record: list[str] = []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line.startswith(";") or (not record and OPENING.match(line)):
            if record:
                yield start, record
            start, record = number, [line]
        elif record and line:
            record.append(line)
    if record:
        yield start, record


def _convert(record: list[str], auxiliaries: bool) -> Tree:
    tree_start = next((n for n, line in enumerate(record) if OPENING.match(line + "\n")), None)
    if tree_start is None:
        raise BadTree("a sentence without a tree")
    leaves = read_leaves("\n".join(record[tree_start:]))
    if any(_PLACEHOLDER.fullmatch(form) for leaf in leaves for form, _ in leaf.morphemes):
        raise BadTree("a placeholder for a lifted quotation")
    spelt = ["".join(form for form, _ in leaf.morphemes) for leaf in leaves]
    sentence = " ".join(record[:tree_start]).removeprefix(";").strip()
    forms = _strip_marker(sentence, "".join(spelt)).split()
    if not forms:
        raise BadTree("a tree without a sentence")

    runs = align(spelt, forms)
    eojeols = [leaves[run.start : run.stop] for run in runs]
    owner = {leaf: number for number, run in enumerate(runs, start=1) for leaf in run}
    heads = [0 if last.head is None else owner[last.head] for *_, last in eojeols]
    morphemes = tuple(tuple(m for leaf in eojeol for m in leaf.morphemes) for eojeol in eojeols)
    if auxiliaries:
        heads = attach_chains(heads, morphemes)
    return Tree(tuple(forms), tuple(heads), tuple(map(_label, eojeols)), morphemes)


def _strip_marker(sentence: str, spelt: str) -> str:
    """Drop the `Q2` of a lifted quotation, and keep what the leaves spell: `Q21990년`, `U2의`."""
    marker = _MARKER.match(sentence)
    if not marker or spelt.startswith(marker[0]):
        return sentence
    end = next(n for n in range(2, marker.end() + 1) if spelt.startswith(marker[0][n:]))
    return sentence[end:]


def _label(eojeol: Sequence[Leaf]) -> str:
    """The phrase tag of the last leaf that is not stranded, and the function of the last leaf."""
    phrases = [leaf.label.partition("_")[0] for leaf in eojeol]
    phrase = next((tag for tag in reversed(phrases) if tag not in _STRANDED), phrases[-1])
    _, underscore, function = eojeol[-1].label.partition("_")
    return phrase + underscore + function


def align(leaves: Sequence[str], eojeols: Sequence[str]) -> list[range]:
    """Give each eojeol a run of one or more leaves, in order, by least edit distance over jamo."""
    if len(leaves) < len(eojeols):
        raise BadTree("fewer leaves than eojeols")
    leaves, eojeols = list(map(to_jamo, leaves)), list(map(to_jamo, eojeols))
    runs = [range(start, end) for start, end in pairwise(_cheapest_cuts(leaves, eojeols))]
    spelt = ["".join(leaves[run.start : run.stop]) for run in runs]
    pairs = [*zip(spelt, eojeols, strict=True), ("".join(spelt), "".join(eojeols))]
    if any(_differ_too_much(*pair) for pair in pairs):
        raise BadTree("the leaves do not spell the sentence")
    return runs


def _cheapest_cuts(leaves: Sequence[str], eojeols: Sequence[str]) -> list[int]:
    beam = [(0, [0])]
    for done, eojeol in enumerate(eojeols, start=1):
        latest = len(leaves) - (len(eojeols) - done)
        cheapest: dict[int, tuple[int, list[int]]] = {}
        for cost, cuts in beam:
            start = cuts[-1]
            ends = range(start + 1, min(latest, start + _MAX_LEAVES_PER_EOJEOL) + 1)
            if done == len(eojeols):  # The last eojeol takes all the leaves that are left.
                ends = range(latest, latest + 1)
            for end in ends:
                total = cost + Levenshtein.distance("".join(leaves[start:end]), eojeol)
                if end not in cheapest or total < cheapest[end][0]:
                    cheapest[end] = (total, [*cuts, end])
        beam = sorted(cheapest.values())[:_BEAM]
    return beam[0][1]


def _differ_too_much(analysed: str, surface: str) -> bool:
    allowed = max(_CONTRACTION, 0.6 * max(len(analysed), len(surface)))
    return Levenshtein.distance(analysed, surface) > allowed


def standard_form(morpheme: str) -> str:
    """Compose one morpheme, with the jamo left over as letters that NFC cannot fuse later.

    That gives one spelling to Sejong's ending ㄴ, which is U+11AB, and KLUE's, which is U+3134.
    """
    return unicodedata.normalize("NFC", morpheme).translate(JAMO_TO_LETTERS)


def to_jamo(text: str) -> str:
    """Spell `text` letter by letter, so that 했 comes close to 하+았. For comparing only."""
    return unicodedata.normalize("NFKD", text).translate(JAMO_TO_LETTERS)
