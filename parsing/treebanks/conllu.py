"""CoNLL-U, in and out. LEMMA and XPOS hold an eojeol's morphemes and tags, joined by `+`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.tags import upos
from gumun.parsing.treebanks.tree import BadTree, Report, Tree
from gumun.parsing.treebanks.tsv import Row, Table, build_tree, read_tables

COLUMNS = 10
_NO_SPACE = "SpaceAfter=No"
_TEXT = re.compile(r"\s*#\s*text\s*=(.*)")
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
    tree, miscs = build_tree([_row(word) for word in words], report), [word[-1] for word in words]
    texts = [found[1] for found in map(_TEXT.fullmatch, table.comments) if found]
    unspaced = {id for id, misc in enumerate(miscs[:-1], 1) if _NO_SPACE in misc.split("|")}
    unspaced |= _unspaced_in(texts[-1], tree.forms) if texts else set()
    tree = replace(tree, unspaced=frozenset(unspaced))
    lines = [*map(str.strip, table.comments), *([] if texts else [f"# text = {tree.text}"])]
    return replace(tree, record="\n".join([*lines, *map("\t".join, table.rows), "\n"])), miscs


def _unspaced_in(text: str, forms: Sequence[str]) -> set[int]:
    """The ids of the words that no space follows in `text`. None, unless it holds those words."""
    eojeols, words = text.split(), ["".join(form.split()) for form in forms]
    if "".join(eojeols) != "".join(words):
        return set()
    spaces = set(accumulate(map(len, eojeols)))
    return {id for id, end in enumerate(accumulate(map(len, words)), 1) if end not in spaces}


def _row(cells: list[str]) -> Row:
    if len(cells) != COLUMNS:
        raise BadTree(f"a row without {COLUMNS} tab-separated columns")
    number, form, lemma, _, tags, _, head, label, _, _ = cells
    if tags == "_":
        return Row(number, form, [], [], head, label)
    return Row(number, form, _LEMMA.findall(lemma), tags.split("+"), head, label)


def format_conllu(tree: Tree, *, with_upos: bool = False) -> str:
    """One sentence, with the blank line that ends it."""
    miscs = [_NO_SPACE if id in tree.unspaced else "_" for id in range(1, len(tree) + 1)]
    words = zip(tree.forms, tree.morphemes, tree.heads, tree.labels, miscs, strict=True)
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
