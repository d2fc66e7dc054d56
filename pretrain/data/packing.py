"""Tokenising the analysed corpus, shard by shard, into a packed folder."""

import hashlib
import shutil
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tokenizers import Tokenizer
from xxhash import xxh3_64_intdigest

from gumun.base.errors import require
from gumun.base.progress import track
from gumun.corpus.storage.shards import Shard
from gumun.pretrain.data import packed
from gumun.pretrain.data.analyzed import read_documents, shards_by_source
from gumun.pretrain.settings import PackSettings
from gumun.pretrain.tokenization import (
    CONFIG_FILE,
    SEPARATOR,
    TOKENIZER_FILE,
    copy_tokenizer,
    load_special_ids,
    load_tokenizer,
    reads_morphemes,
)

SentenceFilter = Callable[[pa.ListArray], pa.ListArray]
TEXTS_AT_ONCE = 20_000
MEMORY_BYTES = 400_000_000
# What Python spends on an entry of a dict, beside the bytes of its key and value.
_ENTRY_BYTES = 130
_MOST_BYTES_PER_TOKEN, _SPARE_DOCUMENTS = 10, 20


def pack(
    analyzed: Path,
    vocabulary: Path,
    folder: Path,
    settings: PackSettings,
    executor: Executor,
    sentence_filter: SentenceFilter | None = None,
) -> dict[str, object]:
    """Write the packed corpus to `folder`, and return its counts.

    `sentence_filter` removes sentences from a batch of documents. It runs in the workers.
    """
    sources = shards_by_source(analyzed)
    shards = [shard for group in sources.values() for shard in group]
    pieces = load_tokenizer(vocabulary).get_vocab_size()
    (folder / packed.MANIFEST_FILE).unlink(missing_ok=True)
    copy_tokenizer(vocabulary, folder)
    scratch = folder / "parts"
    scratch.mkdir(exist_ok=True)

    # Absolute, because a cluster's workers have working directories of their own.
    parts = [scratch.resolve() / f"{index}.npz" for index in range(len(shards))]
    paths = [shard.path.resolve() for shard in shards]
    digest = hashlib.sha256((folder / TOKENIZER_FILE).read_bytes())
    version = digest.digest() + (folder / CONFIG_FILE).read_bytes()
    task = partial(_pack_shard, vocabulary.resolve(), version, sentence_filter)
    bounds = {source: _rank_bound(group, settings) for source, group in sources.items()}
    done = iter(executor.map(task, paths, [bounds[shard.source] for shard in shards], parts))
    finished = (next(done) for _ in track(shards, "pack", unit="shards"))

    counts = np.zeros(pieces, np.int64)
    ends = {}
    with (
        (folder / packed.TOKENS_FILE).open("wb") as token_file,
        (folder / packed.BOUNDARIES_FILE).open("wb") as boundary_file,
    ):
        for source, group in sources.items():
            for tokens, boundaries in _lowest_ranks_last(islice(finished, len(group))):
                for file, stream in ((token_file, tokens), (boundary_file, boundaries)):
                    file.write(stream.data)
                    digest.update(stream.data)
                counts += np.bincount(tokens, minlength=pieces)
            ends[source] = boundary_file.tell()
    shutil.rmtree(scratch)
    require(counts.any(), f"the corpus in {analyzed} holds no sentence: add a source")

    boundaries = np.memmap(folder / packed.BOUNDARIES_FILE, np.uint8, mode="r")
    extents, start = {}, 0
    for source, end in ends.items():
        held_out = start + _held_out_start(boundaries[start:end], settings)
        extents[source] = packed.Extent(
            start, held_out, end, documents=sum(shard.documents for shard in sources[source])
        )
        start = end
    digest.update(repr(extents).encode())
    np.save(folder / packed.COUNTS_FILE, counts)
    packed.write_manifest(folder, pieces, extents, digest.hexdigest())
    return _summarize(extents, counts)


def _rank_bound(shards: Sequence[Shard], settings: PackSettings) -> float:
    """The share of a source's documents among which its held-out text is all but sure to be."""
    fewest_tokens = max(1, sum(shard.text_bytes for shard in shards) / _MOST_BYTES_PER_TOKEN)
    share = min(settings.held_out_share, settings.held_out_tokens / fewest_tokens)
    return 2 * share + _SPARE_DOCUMENTS / sum(shard.documents for shard in shards)


def _lowest_ranks_last(parts: Iterable[Path]) -> Iterator[tuple[NDArray[Any], NDArray[np.uint8]]]:
    """A source's tokens and boundaries, ending with the documents whose ids have the least hashes.

    Its end is held out, so the same documents are, however the source grows.
    """
    deferred = []
    for path in parts:
        with np.load(path) as part:
            tokens, boundaries, low = part["tokens"], part["boundaries"], part["low"]
            deferred.append((tokens[low], boundaries[low], part["ranks"]))
        path.unlink()
        yield tokens[~low], boundaries[~low]
    tokens, boundaries, ranks = map(np.concatenate, zip(*deferred, strict=True))
    order = np.argsort(-ranks, kind="stable")
    yield tokens[order], boundaries[order]


class CachedTokenizer:
    """Tokenises eojeols through a cache of about `memory` bytes, since most of them recur.

    The cache has two generations: when the newer is full, the older is dropped.
    """

    def __init__(self, tokenizer: Tokenizer, memory: int = MEMORY_BYTES) -> None:
        self._tokenizer, self._capacity, self._used = tokenizer, memory // 2, 0
        self._joint = SEPARATOR if reads_morphemes(tokenizer) else ""
        # RoBERTa's marks a word by the space before it, and adds none to a word that stands alone.
        one, two = tokenizer.encode_batch(["가", "가 가"], add_special_tokens=False)
        self._prefix = "" if two.ids == 2 * one.ids else " "
        self._newer: dict[bytes, bytes] = {}
        self._older: dict[bytes, bytes] = {}

    def encode(self, eojeols: pa.StringArray) -> pa.ListArray:
        """The ids, as in running text, of eojeols that have SEPARATOR between their morphemes."""
        texts = pc.replace_substring(eojeols, SEPARATOR, self._joint)
        distinct = texts.cast(pa.binary()).dictionary_encode()
        ids = self._cached_ids(distinct.dictionary.to_numpy(zero_copy_only=False).tolist())
        offsets = np.cumsum([0, *map(len, ids)]) // np.uint32().nbytes
        lists = pa.ListArray.from_arrays(offsets, np.frombuffer(b"".join(ids), np.uint32))
        return lists.take(distinct.indices)

    def _cached_ids(self, texts: Sequence[bytes]) -> list[bytes]:
        """The ids of each text, as the bytes of uint32s: a list would take several times more."""
        if self._used > self._capacity:
            self._newer, self._older, self._used = {}, self._newer, 0
        newer, older = self._newer, self._older
        absent = [text for text in texts if text not in newer]
        encoded = self._tokenize([text.decode() for text in absent if text not in older])
        ids = [older[text] if text in older else next(encoded) for text in absent]
        newer.update(zip(absent, ids, strict=True))
        self._used += _ENTRY_BYTES * len(absent) + sum(map(len, absent + ids))
        return list(map(newer.__getitem__, texts))

    def _tokenize(self, texts: Sequence[str]) -> Iterator[bytes]:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = [self._prefix + text for text in texts[start : start + TEXTS_AT_ONCE]]
            for encoding in self._tokenizer.encode_batch_fast(some, add_special_tokens=False):
                yield array("I", encoding.ids).tobytes()


def encode_documents(
    documents: pa.ListArray, tokenizer: CachedTokenizer, sep: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.int64]]:
    """The token ids of documents, each closed by `sep`; their boundaries; each document's size."""
    eojeols = pc.split_pattern(documents.flatten(), " ")
    tokens = tokenizer.encode(eojeols.flatten())

    # Where each unit starts, in tokens, with the end of the last one at the end.
    eojeol_starts = _starts(tokens)
    sentence_starts = eojeol_starts[_starts(eojeols)]
    sizes = np.diff(sentence_starts[_starts(documents)])
    document_ends = sizes.cumsum()[sizes > 0]

    boundaries = np.full(eojeol_starts[-1] + 1, packed.INSIDE, np.uint8)
    boundaries[eojeol_starts] = packed.EOJEOL
    boundaries[sentence_starts] = packed.SENTENCE
    return (
        np.insert(tokens.flatten().to_numpy(), document_ends, sep),
        np.insert(boundaries[:-1], document_ends, packed.DOCUMENT),
        sizes + (sizes > 0),
    )


def _starts(lists: pa.ListArray) -> NDArray[np.int64]:
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return offsets - offsets[0]


@lru_cache(maxsize=1)
def _open_vocabulary(folder: Path, _version: bytes) -> tuple[CachedTokenizer, int, str]:
    """Cached in each worker. `_version` renews it, since a Dask worker can outlive the files."""
    tokenizer = load_tokenizer(folder)
    # It adds nothing here, yet copies each encoding.
    tokenizer.post_processor = None
    dtype = packed.token_dtype(tokenizer.get_vocab_size())
    return CachedTokenizer(tokenizer), load_special_ids(folder).sep, dtype


def _pack_shard(
    vocabulary: Path,
    version: bytes,
    sentence_filter: SentenceFilter | None,
    shard: Path,
    rank_bound: float,
    part: Path,
) -> Path:
    tokenizer, sep, dtype = _open_vocabulary(vocabulary, version)
    documents = read_documents(shard, "sentences")
    if sentence_filter:
        documents = map(sentence_filter, documents)
    batches = (encode_documents(batch, tokenizer, sep) for batch in documents)
    tokens, boundaries, sizes = map(np.concatenate, zip(*batches, strict=True))
    ids = (name.encode() for batch in read_documents(shard, "id") for name in batch.to_pylist())
    ranks = np.fromiter(map(xxh3_64_intdigest, ids), np.uint64) / 2**64
    low = ranks < rank_bound
    deferred: dict[str, Any] = {"low": low.repeat(sizes), "ranks": ranks[low].repeat(sizes[low])}
    np.savez(part, tokens=tokens.astype(dtype), boundaries=boundaries, **deferred)
    return part


def _held_out_start(boundaries: NDArray[np.uint8], settings: PackSettings) -> int:
    """Where a source's held-out tail starts: at a document if one is near, else at a sentence."""
    wanted = min(int(len(boundaries) * settings.held_out_share), settings.held_out_tokens)
    start = len(boundaries) - wanted
    near = boundaries[start : len(boundaries) - wanted // 2]
    if len(closes := np.flatnonzero(near == packed.DOCUMENT)):
        return start + int(closes[0]) + 1
    sentences = np.flatnonzero(near == packed.SENTENCE)
    return start + int(sentences[0]) if len(sentences) else start


def _summarize(extents: dict[str, packed.Extent], counts: NDArray[np.int64]) -> dict[str, object]:
    shares = counts[counts > 0] / counts.sum()
    return {
        "tokens": int(counts.sum()),
        "held_out_tokens": sum(extent.end - extent.held_out for extent in extents.values()),
        "unigram_entropy": round(float(-(shares * np.log(shares)).sum()), 4),
        "sources": {name: {"tokens": e.end - e.start} for name, e in extents.items()},
    }
