"""KLUE-DP's TSV: INDEX, WORD_FORM, LEMMA, POS, HEAD and DEPREL, under a `## id<TAB>text` line."""

from collections.abc import Iterable, Iterator

from parsing.treebanks.report import Report
from parsing.treebanks.tables import Row, build_tree, read_tables
from parsing.treebanks.tagsets import unknown_tags
from parsing.treebanks.tree import BadTree, Tree

COLUMNS = 6


def read_klue(lines: Iterable[str], name: str, report: Report) -> Iterator[Tree]:
    """Yield the trees of the file called `name`. The rows' forms count, not the header's."""
    for table in read_tables(lines):
        with report.record(f"{name}:{table.line}"):
            tree = build_tree([_row(cells) for cells in table.rows], report)
            header = table.comments[-1].partition("\t")[2].split() if table.comments else []
            if header and header != tree.text.split():
                report.oddities["forms differ from the header's text"] += 1
            report.oddities.update(unknown_tags(tree))
            yield tree


def _row(cells: list[str]) -> Row:
    if len(cells) != COLUMNS:
        raise BadTree(f"a row without {COLUMNS} tab-separated columns")
    number, form, lemmas, tags, head, label = cells
    return Row(number, form, lemmas.split(), tags.split("+"), head, label)
