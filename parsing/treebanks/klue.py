"""KLUE-DP's TSV: INDEX, WORD_FORM, LEMMA, POS, HEAD and DEPREL, under a `## id<TAB>text` line."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gumun.parsing.treebanks.tree import BadTree, Report, Tree, unknown_tags
from gumun.parsing.treebanks.tsv import Row, build_tree, read_tables

COLUMNS = 6
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_klue(lines: Iterable[str], name: str, report: Report) -> Iterator[Tree]:
    """Yield the trees of the file called `name`. The rows' forms count, not the header's."""
    for table in read_tables(lines):
        with report.record(f"{name}:{table.line}"):
            text = table.comments[-1].partition("\t")[2].strip() if table.comments else ""
            rows = [_row(cells) for cells in table.rows]
            if text and not _match_text(rows, text):
                # A spreadsheet quotes some cells. Only the header tells that from real quotes.
                unquoted = [_row(list(map(_unquote, cells))) for cells in table.rows]
                if _match_text(unquoted, _unquote(text)):
                    rows = unquoted
                else:
                    report.oddities["forms differ from the header's text"] += 1
            tree = build_tree(rows, report)
            report.oddities.update(unknown_tags(tree))
            yield tree


def _match_text(rows: Sequence[Row], text: str) -> bool:
    return " ".join(row.form for row in rows).split() == text.split()


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _row(cells: list[str]) -> Row:
    if len(cells) != COLUMNS:
        raise BadTree(f"a row without {COLUMNS} tab-separated columns")
    number, form, lemmas, tags, head, label = cells
    return Row(number, form, lemmas.split(), tags.split("+"), head, label)
