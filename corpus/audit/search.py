"""Finding documents, kept or not, by an id, a URL or a piece of their text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gumun.base.errors import require
from gumun.base.personal.identifiers import mask_identifier
from gumun.base.sentences import split_line
from gumun.base.text import normalize
from gumun.corpus.blocklist.matching import TITLE, Blocklist
from gumun.corpus.blocklist.requests import Request, read_requests
from gumun.corpus.blocklist.tombstones import find_tombstones
from gumun.corpus.blocklist.urls import addresses_of, masked_url
from gumun.corpus.pii.masks import conceal, mask_personal_data
from gumun.corpus.storage.columns import strings
from gumun.corpus.storage.decisions import (
    Decision,
    Reject,
    decision_files,
    read_decisions,
    read_rejects,
)
from gumun.corpus.storage.ngram_hashes import fingerprints, letters
from gumun.corpus.storage.shards import MANIFEST, read_manifest

# Each piece costs a pass over the corpus's text.
_MOST_PIECES, _PIECE_LETTERS = 5, 100
# `\pL` would be exact, but is so large that RE2 would give up its automaton.
_GAP = r"[^0-9a-zㄱ-ㆎ가-힣\x{3040}-\x{9fff}]*"


def find_by_id(given: str, clean: Path) -> list[str]:
    """`SOURCE/FILE#ID`; or the same without its source, or the record's own id."""
    require(given.strip(), "the id is empty; `gumun corpus export` shows the ids")
    is_meant = _id_test(given)
    found = {one for t in _tables(clean, "id") for one in filter(is_meant, t["id"].to_pylist())}
    return sorted(one for one in found if mask_identifier(one) == mask_identifier(given)) or sorted(
        found
    )


def find_by_url(url: str, clean: Path) -> list[str]:
    """A wiki page is found by its number, and by its title if the shards have that."""
    require(url.strip(), "the URL is empty; give a document's address")
    wanted, found = masked_url(url), set()
    for table in _tables(clean, "id", "url", TITLE):
        ids, urls, *titles = (column.to_pylist() for column in table.columns)
        pages = zip(ids, urls, *titles, strict=True)
        found |= {page[0] for page in pages if page[1] and wanted in addresses_of(*page)}
    return sorted(found)


def find_requests(query: str, blocklist: Path, cache: Path) -> dict[int, Request]:
    """The takedowns in force that name an id, a URL or a text, or that kept its document out."""
    keys = find_tombstones(query, cache)
    return {
        number: request
        for number, request in read_requests(blocklist).items()
        if not request.undone
        and (
            request.key in keys
            or any(map(_id_test(query), request.ids))
            or Blocklist.of([request]).names([""], [query], [normalize(query)])[0]
        )
    }


def find_by_text(text: str, clean: Path) -> list[str]:
    """The documents that had the text, spacing and punctuation apart, or half of its sentences.

    Cleaning may have cut or changed the others. Documents that are just this text come first.
    """
    pieces = _pieces(text)
    require(pieces, "the text has no letters to look for; give a few words of the document")
    held: dict[str, set[int]] = defaultdict(set)
    exact, whole = set(), letters(normalize(text))
    for table in _tables(clean, "id", "text"):
        for number, forms in enumerate(pieces):
            pattern = "|".join(_GAP.join(form[:_PIECE_LETTERS]) for form in forms)
            rows = table.filter(pc.match_substring_regex(table["text"], f"(?i){pattern}"))
            ids, texts = rows["id"].to_pylist(), rows["text"].to_pylist()
            for document_id, found in zip(ids, texts, strict=True):
                held[document_id].add(number)
                if len(found) <= 2 * len(text) and letters(found) == whole:
                    exact.add(document_id)
    for document_id in _fingerprinted(text, clean):
        held[document_id].update(range(len(pieces)))
    weights = [len(forms[0]) for forms in pieces]
    scores = {key: sum(weights[number] for number in own) for key, own in held.items()}
    best = max(scores.values(), default=0)
    found = (key for key, score in scores.items() if score >= max(sum(weights) / 2, best * 0.9))
    return sorted(found, key=lambda key: (key not in exact, key))


def _pieces(text: str) -> list[list[str]]:
    """The letters of the longest sentences, each as given and as it would be masked."""
    lines = (" ".join(line.split()) for line in normalize(text).split("\n"))
    sentences = dict.fromkeys(sentence for line in lines for sentence in split_line(line))
    longest = sorted(filter(letters, sentences), key=len, reverse=True)[:_MOST_PIECES]
    forms = ([one, mask_personal_data(one, Counter()), conceal(one)] for one in longest)
    return [list(dict.fromkeys(map(letters, some))) for some in forms]


def _fingerprinted(text: str, clean: Path) -> Iterator[str]:
    """Dropped documents and long cuts that had the text past the start that is kept of them."""
    wanted = fingerprints(conceal(normalize(text)))
    for path in _decision_files(clean) if len(wanted) else ():
        table = read_decisions(path)
        ids, stored = table["id"].to_pylist(), table["fingerprints"].to_pylist()
        for document_id, own in zip(ids, stored, strict=True):
            if own and np.isin(wanted, np.frombuffer(own, "<u4")).mean() >= 0.8:
                yield document_id


def _id_test(given: str) -> Callable[[str], bool]:
    ends = tuple(f"{mark}{mask_identifier(normalize(given).strip())}" for mark in "#/")
    return lambda document_id: f"/{mask_identifier(normalize(document_id))}".endswith(ends)


def _tables(clean: Path, *columns: str) -> Iterator[pa.Table]:
    """Those of the columns that they have, of shards, decisions, and samples that predate these."""
    for folder in _sources(clean):
        yield from (shard.table(*columns) for shard in read_manifest(folder))
        if not decision_files(folder) and (rejects := read_rejects(folder)):
            names = [name for name in columns if name in Reject._fields]
            values = ([getattr(reject, name) for reject in rejects] for name in names)
            yield pa.Table.from_arrays(list(map(strings, values)), names)
    names = [name for name in columns if name in Decision._fields]
    yield from (read_decisions(path).select(names) for path in _decision_files(clean))


def _decision_files(clean: Path) -> list[Path]:
    return [path for folder in sorted(clean.glob("*/")) for path in decision_files(folder)]


def _sources(clean: Path) -> Sequence[Path]:
    folders = sorted(path.parent for path in clean.glob(f"*/{MANIFEST}"))
    require(folders, f"{clean} holds no finished corpus; run `dvc repro`")
    return folders
