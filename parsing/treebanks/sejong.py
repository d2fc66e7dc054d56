"""From a Sejong file's records to dependency trees over eojeols."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gumun.parsing.treebanks.alignment import align
from gumun.parsing.treebanks.auxiliary_chains import attach_chains
from gumun.parsing.treebanks.brackets import OPENING, Leaf, read_leaves
from gumun.parsing.treebanks.report import Report
from gumun.parsing.treebanks.tagsets import unknown_tags
from gumun.parsing.treebanks.tree import BadTree, Tree

_PLACEHOLDER = re.compile(r'[QU]="?\d+"?')
_MARKER = re.compile(r"[QU]\d+")
_STRANDED = {"X", "L", "R"}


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
