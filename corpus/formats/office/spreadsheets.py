"""XLSX: each sheet is a table, and each of its rows a document."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

import openpyxl

from gumun.corpus.formats.content import Content, Document, Unreadable
from gumun.corpus.formats.fields import TEXT_NAMES, body_field, find_key, first_names
from gumun.corpus.formats.office.container import checked_zip, file_bytes, parsing

_SAMPLE_ROWS, _TITLE_ROWS = 200, 20
_PROSE = re.compile(r"[가-힣](?: \S++ \S|[.?!])")


class _Table(NamedTuple):
    """The first row of data, the header, and the text's column if that has no usual name."""

    start: int
    header: list[str]
    path: str | None


def read_xlsx(content: Content) -> Iterator[Document]:
    """Sheets without a column of text, such as a key to codes, are counted."""
    data, path = file_bytes(content), content.source.text_field
    with parsing(), warnings.catch_warnings(action="ignore"):  # Of styles that it does not know.
        book = openpyxl.load_workbook(checked_zip(data), read_only=True, data_only=True)
    tops = {
        sheet: top for sheet in book.worksheets if (top := list(islice(_rows(sheet), _SAMPLE_ROWS)))
    }
    tables = {sheet: table for sheet, top in tops.items() if (table := _by_name(top, path))}
    if not tables and not path:
        tables = {sheet: table for sheet, top in tops.items() if (table := _by_prose(top))}
    if not tables:
        raise Unreadable("no_text_column" if tops else "no_text")
    if passed_over := len(tops) - len(tables):
        content.counts["skipped_sheets"] += passed_over
    for sheet, (start, header, column) in tables.items():
        for row in islice(_rows(sheet), start, None):
            if row != header and (document := content.document(_record(header, row), column)):
                yield document


def _rows(sheet: Any) -> Iterator[list[str]]:
    """Those that are not empty. The size that a sheet declares is often wrong."""
    sheet.reset_dimensions()
    with parsing():
        for values in sheet.iter_rows(values_only=True):
            if any(row := list(map(_cell_text, values))):
                yield row


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _record(header: list[str], row: list[str]) -> dict[str, str]:
    cells = zip(header, chain(row, [""] * len(header)), strict=False)
    return dict(reversed(list(cells)))


def _by_name(rows: list[list[str]], path: str | None) -> _Table | None:
    """A lone cell may be a title, so it comes last."""
    names = first_names(path) if path else TEXT_NAMES
    named = [index for index, row in enumerate(rows[:_TITLE_ROWS]) if find_key(tuple(row), names)]
    if not named:
        return None
    index = min(named, key=lambda index: sum(map(bool, rows[index])) == 1)
    records = (_record(rows[index], row) for row in rows[index + 1 :])
    return _Table(index + 1, rows[index], path or body_field(records))


def _by_prose(rows: list[list[str]]) -> _Table | None:
    """The column that has most of the sheet's Korean sentences, with or without a header."""
    prose = Counter[int]()
    for row in rows:
        prose.update({column: len(cell) for column, cell in enumerate(row) if _PROSE.search(cell)})
    if not prose or prose.most_common(1)[0][1] < 0.7 * prose.total():
        return None
    column = prose.most_common(1)[0][0]
    index = max(range(len(rows[:_TITLE_ROWS])), key=lambda index: sum(map(bool, rows[index])))
    name = "".join(rows[index][column : column + 1])
    if name and not _PROSE.search(name) and rows[index].count(name) == 1:
        return _Table(index + 1, rows[index], name)
    return _Table(0, [*[""] * column, "text"], "text")
