"""Searching stored files for blocked text by what they hold, whatever the records say of them.

A shard or a record of decisions has whole documents, which the blocklist judges. Their sentences
are then looked for in everything else: analysed shards, tokens, trees, the probe, the report.
"""

import codecs
import html
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gumun.base.digests import digest
from gumun.base.sentences import split_line
from gumun.corpus.blocklist import passages
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.decisions import CUT, DROPPED, Decision, rows_of
from gumun.corpus.storage.ngram_hashes import Hashes, code_points, extend_runs, hash_runs, letters

# A sentence is known by a hash of its first letters: as many of these as it has.
_WIDTHS = (8, 12, 16, 24)
_CHUNK_BYTES, _HEAD_BYTES, _OVERLAP = 1 << 20, 512, 4000
_PARQUET, _SAMPLE = b"PAR1", b'{"format": 1, "reason": '
# The starts of the probe's drawn sentences, of model-labelled trees and of the report.
_OUR_TEXTS = (b'{"format": 1, "notes": {"sentences"', b"# rivals =", b"<title>gumun report</title>")


@dataclass(frozen=True)
class StoredFile:
    """`decode` turns a stream of token ids into text. Another project's ids are not ours."""

    name: str
    open: Callable[[], IO[bytes]] = field(compare=False)
    decode: Callable[[IO[bytes]], Iterable[str]] | None = field(default=None, compare=False)
    has_our_ids: bool = field(default=True, compare=False)

    @classmethod
    def at(cls, path: Path) -> "StoredFile":
        return cls(str(path), lambda: path.open("rb"))


class _Document(NamedTuple):
    """`request` is the key of the one that blocks it, if any does."""

    id: str
    text: str
    request: str | None


def is_corpus_text(file: StoredFile) -> bool:
    """Whether its format is one in which gumun's stages store the corpus's text."""
    with file.open() as stream:
        if (head := stream.read(_HEAD_BYTES)).startswith(_PARQUET):
            return _columns(stream)[:2] in (["id", "source"], ["id", "url"])
    return bool(file.decode) or any(start in head for start in (_SAMPLE, *_OUR_TEXTS))


class Search:
    """A sentence that a document of the cleaned corpus has too is that one's, and no finding.

    Hashes of blocked sentences are kept in the cache, so that a later search finds them when no
    document is left to learn them from.
    """

    def __init__(self, screen: Screen, clean: Path, cache: Path) -> None:
        self.screen, self.clean, self.memory = screen, clean, Cache(cache / "purged-sentences")
        self._shared_for: dict[str, dict[str, set[int]]] = {}
        self.sentences: dict[str, set[int]] = {}
        for request in screen.blocklist.requests:
            entry = self.memory.get(request.key)
            self.sentences[request.key] = (
                {*np.fromfile(entry.path, "<u8").tolist()} if entry else set()
            )

    @property
    def key(self) -> str:
        """A file that one search passed needs no other with the same key."""
        return digest(self.screen.key, [len(known) for known in self.sentences.values()])

    def holding(self, folders: Iterable[Collection[StoredFile]]) -> set[StoredFile]:
        """The files that hold blocked text. Within a folder, an id means one document."""
        if not self.screen.blocklist:
            return set()
        folders = list(folders)
        files = {file for folder in folders for file in folder}
        blocked = {file: ids for file in files if (ids := self._learn(file)) is not None}
        for folder in folders:
            if ids := {i: key for file in folder for i, key in blocked.get(file, {}).items()}:
                for file in blocked.keys() & folder:
                    blocked[file] |= self._learn(file, ids, records_only=True) or {}
        for key, known in self.sentences.items():
            self.memory.put(key, np.array(sorted(known), "<u8").tobytes())

        wanted = self._finder()
        found = {file: self._find(file, wanted) for file in files - blocked.keys()}
        shared = set[int]().union(*self._shared().values()) if any(found.values()) else set()
        return {f for f, ids in blocked.items() if ids} | {f for f in found if found[f] - shared}

    def quoting(self) -> Counter[str]:
        """For documents that are not blocked, how many sentences of blocked ones they have."""
        return Counter({name: len(hashes) for name, hashes in self._shared().items() if hashes})

    def _finder(self) -> "_Finder":
        return _Finder(set[int]().union(*self.sentences.values()))

    def _learn(
        self, file: StoredFile, ids: dict[str, str] | None = None, *, records_only: bool = False
    ) -> dict[str, str] | None:
        """The request for each blocked id of a file. None if it is no file of documents."""
        if (documents := self._documents(file, records_only=records_only)) is None:
            return None
        found = {}
        for document_id, text, request in documents:
            if key := request or (ids or {}).get(document_id):
                found[document_id] = key
                self.sentences[key].update(_hash_sentences(text))
        return found

    def _documents(self, file: StoredFile, *, records_only: bool = False) -> list[_Document] | None:
        with file.open() as stream:
            head = stream.read(_HEAD_BYTES)
            columns = _columns(stream) if head.startswith(_PARQUET) else []
            if columns[:4] == ["id", "source", "url", "text"]:
                return [] if records_only else self._of_shard(pq.ParquetFile(stream).read(), file)
            if columns[:4] == ["id", "url", "action", "rule"]:
                return self._of_decisions(rows_of(pq.ParquetFile(stream).read()), file)
            if head.startswith(_SAMPLE):
                with suppress(ValueError, KeyError):  # One that was cut short is searched as text.
                    return self._of_decisions(list(_read_sample(head + stream.read())), file)
        return None

    def _of_shard(self, shard: pa.Table, file: StoredFile) -> list[_Document]:
        ids = shard["id"].to_pylist()
        if not file.has_our_ids:
            shard = shard.set_column(0, "id", pa.array([""] * len(ids), pa.string()))
        keys, texts = self.screen.blocked_rows(shard), shard["text"].to_pylist()
        return [_Document(ids[row], text, keys.get(row)) for row, text in enumerate(texts)]

    def _of_decisions(self, decisions: list[Decision], file: StoredFile) -> list[_Document]:
        if not file.has_our_ids:
            asked = [one._replace(id=f"?{one.id}") for one in decisions]
            keys = {i[1:]: key for i, key in self.screen.blocked_decisions(asked).items()}
        else:
            keys = self.screen.blocked_decisions(decisions)
        return [_Document(one.id, one.text, keys.get(one.id)) for one in decisions]

    def _find(self, file: StoredFile, wanted: "_Finder") -> set[int]:
        """The hashes of blocked sentences that it has, and -1 if it has a requested passage."""
        texts = (text for request in self.screen.blocklist.requests for text in request.texts)
        quoted = [text for text in texts if not (text.whole or text.beside)]
        found, tail = set[int](), ""
        for chunk in _read_text(file):
            text, tail = tail + chunk, chunk[-_OVERLAP:]
            found |= wanted.find(text)
            if quoted and any(passages.find(quoted, [text])):
                found.add(-1)
        return found

    def _shared(self) -> dict[str, set[int]]:
        """By document of the cleaned corpus that is not blocked."""
        if self.key not in self._shared_for:
            wanted, found, blocked = self._finder(), defaultdict[str, set[int]](set), set[str]()
            for path in sorted(self.clean.rglob("*.p*")) if wanted.hashes else ():
                documents = self._documents(StoredFile.at(path)) or []
                blocked |= {one.id for one in documents if one.request}
                for one in wanted.holders(documents):
                    found[one.id] |= wanted.find(one.text)
            self._shared_for[self.key] = {name: found[name] for name in found.keys() - blocked}
        return self._shared_for[self.key]


class _Finder:
    """Finds sentences by their hashes, whatever their spacing and punctuation."""

    _SHIFT = np.uint64(40)

    def __init__(self, hashes: set[int]) -> None:
        self.hashes = hashes
        self.may_be = np.zeros(1 << 24, bool)
        self.may_be[np.array([*hashes], np.uint64) >> self._SHIFT] = True

    def find(self, text: str) -> set[int]:
        codes, found = code_points(letters(text) if self.hashes else ""), set[int]()
        runs: Hashes = np.zeros(len(codes) + 1, np.uint64)
        for width in range(1, min(len(codes), _WIDTHS[-1]) + 1):
            runs = extend_runs(runs[:-1], codes[width - 1 :])
            if width in _WIDTHS:
                found.update(runs[self.may_be[runs >> self._SHIFT]].tolist())
        return found & self.hashes

    def holders(self, documents: list[_Document]) -> list[_Document]:
        """By halving, since one pass over many texts costs little more than one over a text."""
        if not self.find("\n".join(document.text for document in documents)):
            return []
        if (half := len(documents) // 2) == 0:
            return documents
        return self.holders(documents[:half]) + self.holders(documents[half:])


def _hash_sentences(text: str) -> Iterator[int]:
    for sentence in (sentence for line in text.split("\n") for sentence in split_line(line)):
        codes = code_points(letters(sentence))
        if width := max((width for width in _WIDTHS if width <= len(codes)), default=0):
            yield int(hash_runs(codes[:width], width)[0])


def _columns(stream: IO[bytes]) -> list[str]:
    """Nothing, of a file that was cut short."""
    try:
        return list(pq.read_schema(stream).names)
    except pa.ArrowInvalid:
        return []


def _read_sample(data: bytes) -> Iterator[Decision]:
    for row in map(json.loads, data.splitlines()):
        action = DROPPED if "survivor_id" in row else CUT
        for role in ("", "survivor_") if action == DROPPED else ("",):
            yield Decision(row[f"{role}id"], row[f"{role}url"], action, "", row[f"{role}text"])


def _read_text(file: StoredFile) -> Iterator[str]:
    """In chunks. A model's weights, and the like, give none."""
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES)
        stream.seek(0)
        if file.decode:
            yield from file.decode(stream)
        elif head.startswith(_PARQUET):
            yield from _read_parquet(stream)
        elif b"\0" not in head or head.startswith(b"SQLite"):
            chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
            yield from map(html.unescape, codecs.iterdecode(chunks, "utf-8", "ignore"))


def _read_parquet(stream: IO[bytes]) -> Iterator[str]:
    # Morphemes repeat their sentences, with tags between the letters.
    names: Sequence[str] = [name for name in _columns(stream) if name != "morphemes"]
    for batch in pq.ParquetFile(stream).iter_batches(1000, columns=names) if names else ():
        for column in batch.columns:
            values = column.flatten() if pa.types.is_list(column.type) else column
            yield "\n".join(value for value in values.to_pylist() if isinstance(value, str))
