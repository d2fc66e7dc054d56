"""The items of a benchmark's files. Which field will be tested is not known, so all are taken."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.errors import GumunError, require
from gumun.base.files import BAD_BYTE, ENCODING_FIX, decode, find_encoding, reading, unpack
from gumun.corpus.dedup.settings import Benchmark
from gumun.corpus.formats.markup import main_text
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

_FIELDED = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".conllu", ".conll")
_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?')
_CONLLU_TEXT = re.compile(r"(?m)^# ?text ?= ?(.*)")


def read_items(path: Path, benchmark: Benchmark) -> Iterator[str]:
    """Each string of each record; or, of other formats, each document that a source would give."""
    require(
        find_encoding(benchmark.encoding),
        f"unknown encoding {benchmark.encoding!r}; use utf-8, cp949 or utf-16",
    )
    with reading(str(path)), path.open("rb") as stream:
        fielded = False
        for name, member in () if benchmark.text_field else unpack(stream, path.name):
            if (suffix := PurePosixPath(name).suffix.lower()) in _FIELDED:
                fielded = True
                yield from _fields(member.read(), suffix, name, benchmark.encoding)
    if not fielded:
        source = Source(str(path), encoding=benchmark.encoding, text_field=benchmark.text_field)
        origin = find_origin(source)
        with TemporaryDirectory() as downloads:
            for document in read_documents(origin, origin.peek(), Path(downloads), Counter()):
                yield main_text(document)


def _fields(data: bytes, suffix: str, name: str, encoding: str) -> Iterator[str]:
    try:
        if suffix == ".parquet":
            yield from _strings(pq.ParquetFile(pa.BufferReader(data)).read().to_pydict())
            return
        text = "".join(decode([data], encoding))
        require(BAD_BYTE not in text, f"{name} is not {encoding} text; {ENCODING_FIX}")
        if "json" in suffix:
            values = (value for value, is_key in _JSON_STRING.findall(text) if not is_key)
            yield from (json.loads(value, strict=False) for value in values)
        elif "conll" in suffix:
            yield from _CONLLU_TEXT.findall(text)
        elif suffix == ".tsv":  # Quotes are no letters, so it matters not whether they are escapes.
            yield from re.split(r"[\t\n]", text)
        else:
            csv.field_size_limit(max(csv.field_size_limit(), len(text)))
            head = text.partition("\n")[0]
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=head.count))
            yield from (cell for row in rows for cell in row)
    except (ValueError, csv.Error) as error:
        raise GumunError(f"{name} is no sound {suffix} file; mend it", quote=str(error)) from error


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
