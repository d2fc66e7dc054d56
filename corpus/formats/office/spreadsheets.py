"""XLSX: each sheet is a table, and each of its rows a document."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any

import openpyxl

from gumun.corpus.formats.content import Content, Document, Unreadable
from gumun.corpus.formats.fields import TEXT_NAMES, body_field, find_key, first_names
from gumun.corpus.formats.office.container import checked_zip, file_bytes, parsing

_SAMPLE_ROWS, _TITLE_ROWS = 200, 20
_PROSE = re.compile(r"\S+ \S+ \S|[가-힣][.?!]")


def read_xlsx(content: Content) -> Iterator[Document]:
    """Sheets without a column of text, such as a key to codes, are counted."""
    data, passed_over, has_text = file_bytes(content), 0, False
    with parsing(), warnings.catch_warnings(action="ignore"):  # Of styles that it does not know.
        book = openpyxl.load_workbook(checked_zip(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        rows = _rows(sheet)
        top = list(islice(rows, _SAMPLE_ROWS))
        if not (found := _find_text(top, content.source.text_field)):
            passed_over += bool(top)
            continue
        (start, header, path), has_text = found, True
        for row in chain(top[start:], rows):
            if row != header and (document := content.document(_record(header, row), path)):
                yield document
    if not has_text:
        raise Unreadable("no_text_column" if passed_over else "no_text")
    if passed_over:
        content.counts["skipped_sheets"] += passed_over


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


def _find_text(rows: list[list[str]], path: str | None) -> tuple[int, list[str], str | None] | None:
    """The first row of data, the header, and the text's column: by name, or else by its prose."""
    top, names = rows[:_TITLE_ROWS], first_names(path) if path else TEXT_NAMES
    named = [index for index, row in enumerate(top) if find_key(tuple(row), names)]
    if named:
        index = min(named, key=lambda index: sum(map(bool, top[index])) == 1)
        records = (_record(top[index], row) for row in rows[index + 1 :])
        return index + 1, top[index], path or body_field(records)
    prose = Counter[int]()
    for row in () if path else rows:
        prose.update({column: len(cell) for column, cell in enumerate(row) if _PROSE.search(cell)})
    if not prose or prose.most_common(1)[0][1] < 0.7 * prose.total():
        return None
    column = prose.most_common(1)[0][0]
    index = max(range(len(top)), key=lambda index: sum(map(bool, top[index])))
    name = "".join(top[index][column : column + 1])
    if name and not _PROSE.search(name) and top[index].count(name) == 1:
        return index + 1, top[index], name
    return 0, [*[""] * column, "text"], "text"
