"""CoNLL-U, in and out. LEMMA and XPOS hold an eojeol's morphemes and tags, joined by `+`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.tags import upos
from gumun.parsing.treebanks.tree import BadTree, Report, Tree
from gumun.parsing.treebanks.tsv import Row, Table, build_tree, read_tables

COLUMNS = 10
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
# A plus sign is also a morpheme: `1+++1` is 1, + and 1.
_LEMMA = re.compile(r"(\+|[^+]+)(?:\+|$)")


def read_conllu(lines: Iterable[str], name: str, report: Report) -> Iterator[Tree]:
    """Yield the trees of the file called `name`."""
    for table in read_tables(lines):
        with report.record(f"{name}:{table.line}"):
            yield read_sentence(table, report)[0]


def read_sentence(table: Table, report: Report) -> tuple[Tree, list[str]]:
    """A sentence's tree, and each word's MISC."""
    words = [row for row in table.rows if not _RANGE_OR_EMPTY_NODE.fullmatch(row[0])]
    return build_tree([_row(word) for word in words], report), [word[-1] for word in words]


def _row(cells: list[str]) -> Row:
    if len(cells) != COLUMNS:
        raise BadTree(f"a row without {COLUMNS} tab-separated columns")
    number, form, lemma, _, tags, _, head, label, _, _ = cells
    if tags == "_":
        return Row(number, form, [], [], head, label)
    return Row(number, form, _LEMMA.findall(lemma), tags.split("+"), head, label)


def format_conllu(tree: Tree, *, with_upos: bool = False) -> str:
    """One sentence, with the blank line that ends it."""
    words = zip(tree.forms, tree.morphemes, tree.heads, tree.labels, repeat("_"))
    return f"# text = {tree.text}\n{format_columns(words, with_upos=with_upos)}"


def format_columns(
    words: Iterable[tuple[str, Sequence[Morpheme], int, str, str]], *, with_upos: bool
) -> str:
    """A row for each word's form, morphemes, head, label and MISC, then a blank line."""
    rows = []
    for number, (form, morphemes, head, label, misc) in enumerate(words, start=1):
        lemma = "+".join(morpheme.form for morpheme in morphemes) or "_"
        tags = "+".join(morpheme.tag for morpheme in morphemes) or "_"
        part = upos(morphemes) if with_upos and morphemes else "_"
        rows.append(f"{number}\t{form}\t{lemma}\t{part}\t{tags}\t_\t{head}\t{label}\t_\t{misc}\n")
    return "".join(rows) + "\n"
