"""What CoNLL-U and KLUE-DP share: a row a word, tabs between columns, `#` for comments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gumun.base.morphemes import Morpheme
from gumun.parsing.treebanks.tree import BadTree, Report, Tree


class Row(NamedTuple):
    """One word, as the file spells it."""

    number: str
    form: str
    lemmas: Sequence[str]
    tags: Sequence[str]
    head: str
    label: str


@dataclass
class Table:
    """One sentence: the line where its rows start, the comments above, and the cells."""

    line: int = 0
    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


def cells(line: str) -> list[str]:
    """Split a row, less the padding that spreadsheets and editors add."""
    return [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]


def read_tables(lines: Iterable[str]) -> Iterator[Table]:
    """Group lines into sentences. One ends at a blank line, or where the numbers start again."""
    table = Table()
    for number, line in enumerate(lines, start=1):
        row = cells(line)
        restarts = row[0] == "1" and any(earlier[0] == "1" for earlier in table.rows)
        if table.rows and (restarts or not line.strip()):
            yield table
            table = Table()
        if line.lstrip().startswith("#"):
            table.comments.append(line)
        elif line.strip():
            table.line = table.line or number
            table.rows.append(row)
    if table.rows:
        yield table


def build_tree(rows: Sequence[Row], report: Report) -> Tree:
    """Make a tree of a sentence's rows."""
    if not rows or [row.number for row in rows] != [str(n + 1) for n in range(len(rows))]:
        raise BadTree("words are not numbered 1, 2, 3 ...")
    try:
        heads = tuple(int(row.head) for row in rows)
    except ValueError:
        raise BadTree("a head that is not a number") from None
    return Tree(
        forms=tuple(row.form for row in rows),
        heads=heads,
        labels=tuple(row.label for row in rows),
        morphemes=tuple(_morphemes(row, report) for row in rows),
    )


def _morphemes(row: Row, report: Report) -> tuple[Morpheme, ...]:
    if len(row.lemmas) != len(row.tags):
        report.oddities["lemma and tag counts differ"] += 1
        return ()
    return tuple(map(Morpheme, row.lemmas, row.tags))
