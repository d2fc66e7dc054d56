"""CSV and TSV, as programs and spreadsheets save them, and Parquet."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.errors import GumunError
from gumun.base.files import BAD_BYTE, MAX_LINE_CHARACTERS
from gumun.corpus.formats.content import Content, Document
from gumun.corpus.formats.fields import TEXT_NAMES, body_field, find_key, first_names, no_text_field

_DELIMITERS = ",\t;|"
_TITLE_LINES, _SAMPLE_ROWS = 20, 200
# MySQL and PHP write \" inside a quoted cell. Elsewhere, a backslash there is followed by "".
_ESCAPED_QUOTE = re.compile(r'(?<!\\)\\"[^",\t;|]')
_ESCAPE = re.compile(r'\\(["\\])')

csv.field_size_limit(MAX_LINE_CHARACTERS)


def read_table(content: Content) -> Iterator[Document]:
    """A document from each row under the header, which is the line that names the text column."""
    path = content.source.text_field
    lines = content.lines()
    top = list(islice(lines, _TITLE_LINES))
    if not (found := find_header(top, path)):
        first = max((_cells(line)[1] for line in top[:5]), key=len, default=[])
        if any(first):
            raise no_text_field(content.name, path, first)
        return
    start, delimiter, header = found
    rows = _rows(deque(top[start + 1 :]), lines, delimiter, len(header), start + 1)
    sample = list(islice(rows, _SAMPLE_ROWS))
    path = path or body_field(
        dict(zip(header, row, strict=False)) for _, row in sample if len(row) == len(header)
    )
    for number, row in chain(sample, rows):
        if row == header or not (cells := "".join(row)).strip() or BAD_BYTE in cells:
            continue
        if len(header) == 1:
            row = [delimiter.join(row)]
        # Reversed, so that the first of two columns with one name is the one kept.
        record = dict(reversed(list(zip(header, row, strict=False))))
        document = content.document(record, path)
        if document and not "".join(row[len(header) :]).strip():
            yield document
        else:
            content.reject(
                f"line {number} has {len(row)} cells under a header of {len(header)}; "
                f"quote the cells that hold {delimiter!r} or a line break"
            )


def find_header(lines: list[str], path: str | None) -> tuple[int, str, list[str]] | None:
    """The header's index, delimiter and cells. A lone cell may be a title, so it comes last."""
    names = first_names(path) if path else TEXT_NAMES
    headers = [
        (index, delimiter, cells)
        for index, (delimiter, cells) in enumerate(map(_cells, lines))
        if find_key(tuple(cells), names)
    ]
    return min(headers, key=lambda header: sum(map(bool, header[2])) == 1, default=None)


def read_parquet(content: Content) -> Iterator[Document]:
    path = content.source.text_field
    try:
        file = pq.ParquetFile(content.stream, buffer_size=1 << 20, pre_buffer=False)
        for number, batch in enumerate(file.iter_batches(256, use_threads=False)):
            records = batch.to_pylist()
            path = path if number or path else body_field(records)
            for record in records:
                if not (document := content.document(record, path)):
                    raise no_text_field(content.name, path, record)
                yield document
    except (pa.ArrowException, UnicodeError) as error:
        raise GumunError(f"{content.name} is not whole Parquet; get a whole copy") from error


def _cells(line: str) -> tuple[str, list[str]]:
    """The delimiter that cuts a line into the most cells, and those cells."""
    line = re.sub(r"^#\s*", "", line)
    splits = [
        (d, next(csv.reader([line], delimiter=d, skipinitialspace=True))) for d in _DELIMITERS
    ]
    return max(splits, key=lambda split: len(split[1]))


def _rows(
    ahead: deque[str], lines: Iterator[str], delimiter: str, width: int, number: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line.

    Many TSV files quote nothing, so a review that starts with `"` would swallow the rows after it.
    A row whose quotes do not parse is therefore taken as one line of plain cells, and so is one
    whose quotes only happen to pair with those of a later cell.
    """
    taken: list[str] = []
    escapes = False

    def feed() -> Iterator[str]:
        nonlocal escapes
        while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
            taken.append(line)
            if "\\" in line and (len(taken) > 1 or f'{delimiter}"' in delimiter + line):
                escapes = escapes or bool(_ESCAPED_QUOTE.search(line))
                line = _ESCAPE.sub(_unescaped, line) if escapes else line
            yield line + "\n"

    while True:
        try:
            for row in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                paired = len(taken) > 1 or len(row) < width
                if paired and delimiter == "\t" and _are_rows(taken, width):
                    yield from enumerate((line.split("\t") for line in taken), number + 1)
                else:
                    yield number + 1, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            number += 1
            yield number, taken[0].split(delimiter)
            ahead.extendleft(reversed(taken[1:]))
            taken.clear()


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else escape[1]


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether lines are rows of a TSV by themselves, as the lines of one cell hardly ever are."""
    rows = [line.split("\t") for line in lines if line.strip()]
    whole = [len(row) == width and row[0].isdigit() == rows[0][0].isdigit() for row in rows]
    return width > 1 and bool(whole) and whole[0] and whole[-1] and sum(whole) > len(whole) / 2
