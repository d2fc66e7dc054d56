"""Finding the documents that overlap a benchmark, by their letters alone.

A document overlaps an item if they share `benchmark_overlap` letters in a row, or if it holds all
of a shorter item. An item under SHORTEST_OVERLAP counts only where it is the whole document.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gumun.base.digests import digest, file_digest
from gumun.base.errors import GumunError, require
from gumun.base.files import (
    BAD_BYTE,
    ENCODING_FIX,
    decode,
    find_encoding,
    list_files,
    reading,
    unpack,
)
from gumun.base.revisions import revision_digest
from gumun.base.text import normalize
from gumun.corpus.formats.markup import main_text
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import SHORTEST_OVERLAP, Benchmark, DedupSettings, Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.ngram_hashes import Hashes, code_points, extend_runs, hash_runs, letters

# A file's index holds the hashes of its runs, sorted, and then their starts. A start is the top of
# the hash of a run's first SHORTEST_OVERLAP letters.
_HASH_BYTES, _START_BYTES = 8, 4
_START_BITS = 26
_FORMAT = 1
# A shorter item ("좋아요") is common property, and leaks nothing.
_SHORTEST_ITEM = 6
_MOST_LETTERS = 20_000_000
# Not a record's id, label or address.
_WORDS = re.compile(r"[가-힣]|[^\W\d] [^\W\d]")
_FIELDED = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".conllu", ".conll")
_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?')
_CONLLU_TEXT = re.compile(r"(?m)^# ?text ?= ?(.*)")


class Overlap(NamedTuple):
    """The benchmark files that a document overlaps, and the first letters that it shares."""

    files: list[str]
    letters: str


@dataclass(frozen=True)
class Index:
    """The sorted runs of each benchmark file, by its name, in files that workers map."""

    runs: tuple[tuple[str, Path], ...]
    overlap: int

    @classmethod
    def of(cls, settings: DedupSettings, cache: Cache) -> "Index":
        runs: dict[str, Path] = {}
        for benchmark in settings.named_benchmarks():
            own = {
                file.as_posix(): _index(file, benchmark, settings.benchmark_overlap, cache)
                for file in list_files(Path(benchmark.location).expanduser())
            }
            require(
                any(path.stat().st_size for path in own.values()),
                f"the benchmark {benchmark.location} holds no text; check its files",
            )
            runs |= own
        return cls(tuple(runs.items()), settings.benchmark_overlap)

    @property
    def keys(self) -> dict[str, str]:
        return {name: path.stem for name, path in self.runs}

    def search(self, texts: Sequence[str]) -> dict[int, Overlap]:
        """By the places of the texts that overlap."""
        starts, files = _load(self)
        padded = [letters(text).ljust(SHORTEST_OVERLAP) for text in texts]
        joined = "\n".join([*padded, "\n" * self.overlap])
        codes, ends = code_points(joined), np.cumsum([len(text) + 1 for text in padded])
        hashes = hash_runs(codes, SHORTEST_OVERLAP)[: len(codes) - self.overlap]
        places = np.flatnonzero(starts[_start(hashes)])
        hashes = hashes[places]
        found: dict[int, Overlap] = {}
        for length in range(SHORTEST_OVERLAP, self.overlap + 1):
            for name, runs in files:
                hits = places[runs[np.minimum(runs.searchsorted(hashes), len(runs) - 1)] == hashes]
                rows, firsts = np.unique(ends.searchsorted(hits, "right"), return_index=True)
                for row, place in zip(rows.tolist(), hits[firsts].tolist(), strict=True):
                    new = Overlap([], joined[place : place + length].strip())
                    if name not in found.setdefault(row, new).files:
                        found[row].files.append(name)
            hashes = extend_runs(hashes, codes[places + length])
        return found


@lru_cache(maxsize=1)
def _load(index: Index) -> tuple[NDArray[np.bool_], list[tuple[str, Hashes]]]:
    """A table of the starts of all runs, which few places of a corpus pass, and the runs."""
    starts, files = np.zeros(1 << _START_BITS, bool), []
    for name, path in index.runs:
        if count := path.stat().st_size // (_HASH_BYTES + _START_BYTES):
            starts[np.fromfile(path, "<u4", offset=_HASH_BYTES * count)] = True
            files.append((name, np.asarray(np.memmap(path, "<u8", "r", shape=count))))
    return starts, files


def _index(file: Path, benchmark: Benchmark, overlap: int, cache: Cache) -> Path:
    how = file.suffixes, benchmark.encoding, benchmark.text_field, overlap
    key = digest(file_digest(file), how, _FORMAT, revision_digest("dedup"))
    if entry := cache.get(key):
        return entry.path
    try:
        items = set(_items(file, benchmark, overlap))
    except GumunError as error:
        raise GumunError(f"benchmark {benchmark.location}: {error}") from error
    require(
        sum(map(len, items)) <= _MOST_LETTERS,
        f"the benchmark {file} has over {_MOST_LETTERS:,} letters; split it, or set its text_field",
    )
    by_length: dict[int, list[str]] = {overlap: []}
    for item in items:
        by_length.setdefault(min(len(item), overlap), []).append(item)
    hashes, starts = map(np.concatenate, zip(*map(_runs, by_length.items()), strict=True))
    hashes, firsts = np.unique(hashes, return_index=True)
    return cache.put(key, hashes.astype("<u8").tobytes() + starts[firsts].tobytes()).path


def _items(file: Path, benchmark: Benchmark, overlap: int) -> Iterator[str]:
    """As they are written, and as cleaning would leave them; whole, and line by line."""
    from gumun.corpus.pii.masks import mask_personal_data

    for text in filter(_WORDS.search, map(normalize, read_items(file, benchmark))):
        for form in {text, mask_personal_data(text, Counter())}:
            lines = list(map(letters, form.split("\n")))
            for item in ["".join(lines), *(line for line in lines if len(line) < overlap)]:
                if len(item) >= _SHORTEST_ITEM:
                    yield item.ljust(SHORTEST_OVERLAP)


def _runs(group: tuple[int, list[str]]) -> tuple[Hashes, NDArray[np.uint32]]:
    """The hash and the start of every run of one length inside these items."""
    length, items = group
    codes = code_points("\n".join(items))
    hashes = hash_runs(codes, length)
    breaks = np.cumsum(np.append(0, codes == ord("\n")), dtype=np.uint32)
    inside = breaks[length:] == breaks[: len(hashes)]
    return hashes[inside], _start(hash_runs(codes, SHORTEST_OVERLAP)[: len(hashes)][inside])


def _start(hashes: Hashes) -> NDArray[np.uint32]:
    return (hashes >> (64 - _START_BITS)).astype("<u4")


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
        origin = find_origin(replace(source, document_break="blank_line"))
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
