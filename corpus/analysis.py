"""The analyze stage: deduplicated documents in, sentences and morphemes out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.digests import digest
from gumun.base.morphemes import SENTENCES_AT_ONCE, SEPARATOR, tag_sentences
from gumun.base.progress import track
from gumun.base.revisions import revision_digest
from gumun.base.sentences import split_line
from gumun.corpus.executors import Pool
from gumun.corpus.storage.cache import Cache, Entry
from gumun.corpus.storage.columns import string_lists, strings
from gumun.corpus.storage.incremental import TEXTS, LastRun, hash_texts
from gumun.corpus.storage.shards import Shard, encode, publish, read_manifest, read_table

# Text without stops, or even spaces, is cut so that no later step meets an endless sentence.
_MAX_SENTENCE = 1000
_PIECE = re.compile(rf"[^ ].{{0,{_MAX_SENTENCE - 1}}}(?= |$)|[^ ]{{{_MAX_SENTENCE}}}")


def analyze_corpus(
    corpus: Path, output: Path, *, cache: Path, pool: Pool, dictionary: UserDictionary = NO_WORDS
) -> dict[str, int]:
    """Analyse each shard of `corpus` that the cache lacks. Returns counts."""
    shards = read_manifest(corpus.absolute())
    code = revision_digest("analyze")
    last = LastRun.of(cache.absolute(), digest(code, dictionary.to_json()) if dictionary else code)
    work = pool.map(partial(_analyze_shard, last=last, dictionary=dictionary), shards)
    results = list(track(work, "analyze", unit="shards", total=len(shards)))
    entries = [entry for entry, _ in results]
    last.replace_with([texts for _, texts in results])
    publish([Shard.of(e, shard.source) for e, shard in zip(entries, shards, strict=True)], output)
    return dict(sum((Counter(entry.facts) for entry in entries), Counter[str]()))


def analyze_documents(
    texts: Sequence[str], dictionary: UserDictionary = NO_WORDS
) -> tuple[list[list[str]], list[list[str]]]:
    """Each cleaned document's segmented sentences, and the `form/TAG` items of each of those."""
    documents = [list(_sentences(text)) for text in texts]
    sentences = chain.from_iterable(documents)
    segmented, tagged = [], []
    while some := list(islice(sentences, SENTENCES_AT_ONCE)):
        surfaces, items = tag_sentences(some, dictionary)
        segmented += surfaces
        tagged += [line.replace(SEPARATOR, " ") for line in items]
    spans = list(pairwise(accumulate(map(len, documents), initial=0)))
    return [segmented[a:b] for a, b in spans], [tagged[a:b] for a, b in spans]


def _sentences(text: str) -> Iterator[str]:
    for line in filter(str.strip, text.split("\n")):
        is_spaced = line[0] == " " or line[-1] == " " or "  " in line or "\t" in line
        for sentence in split_line(" ".join(line.split()) if is_spaced else line):
            yield from _PIECE.findall(sentence) if len(sentence) > _MAX_SENTENCE else [sentence]


def _analyze_shard(
    shard: Shard, *, last: LastRun, dictionary: UserDictionary
) -> tuple[Entry, Entry]:
    """The analysed shard, and the hashes of its texts."""
    key = digest(shard.digest, last.code)
    cache, texts = Cache(last.cache / "analyze"), Cache(last.cache / TEXTS)
    hashes = texts.get(key) or texts.put(key, hash_texts(shard.read("text")[0]).tobytes())
    known = np.fromfile(hashes.path, "<u8")
    return cache.get(key) or _put(shard, last.find(known), cache, key, dictionary), hashes


def _put(
    shard: Shard,
    earlier: Iterable[tuple[Entry, dict[int, int]]],
    cache: Cache,
    key: str,
    dictionary: UserDictionary,
) -> Entry:
    ids, sources, texts = shard.read("id", "source", "text")
    done: dict[int, tuple[list[str], list[str]]] = {}
    for entry, rows in earlier:
        segmented, tagged = read_table(entry.path, "sentences", "morphemes").columns
        for row, theirs in rows.items():
            done[row] = segmented[theirs].as_py(), tagged[theirs].as_py()
    new = [row for row in range(len(texts)) if row not in done]
    analyses = zip(*analyze_documents([texts[row] for row in new], dictionary), strict=True)
    done.update(zip(new, analyses, strict=True))
    sentences, morphemes = ([done[row][part] for row in range(len(texts))] for part in (0, 1))
    columns = [strings(ids), strings(sources), string_lists(sentences), string_lists(morphemes)]
    return cache.put(
        key,
        encode(pa.Table.from_arrays(columns, ["id", "source", "sentences", "morphemes"])),
        documents=shard.documents,
        text_bytes=shard.text_bytes,
        sentences=sum(map(len, sentences)),
        eojeols=sum(line.count(" ") + 1 for lines in sentences for line in lines),
        morphemes=sum(line.count(" ") + 1 for lines in morphemes for line in lines),
    )
