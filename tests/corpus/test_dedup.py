import random

import pytest
from building import Builder, contents, prose, write_jsonl

from gumun.base.errors import GumunError
from gumun.corpus.audit.diff import changed_share, sketch_corpus
from gumun.corpus.held_out import write_held_out
from gumun.corpus.minhash import BANDS, minhash
from gumun.corpus.settings import DedupSettings, ExecutorSettings, Source
from gumun.corpus.takedown.block import Corpus, block
from gumun.corpus.takedown.matches import read_matches
from gumun.corpus.takedown.purge import purge


def near_copy(text, seed=0):
    """With 1% of its characters changed, and one shorter."""
    characters = list(text[:-1])
    visible = [place for place, character in enumerate(characters) if character != " "]
    for place in random.Random(seed).sample(visible, len(text) // 100):
        characters[place] = "뷁"
    return "".join(characters)


def source(path, texts, **fields):
    return Source(str(write_jsonl(path, texts, **fields)), shard_bytes=5000)


def test_copies_go_across_sources_and_the_longest_stays(tmp_path):
    originals = [prose(n, 100) for n in range(60)]
    copies = [near_copy(text, n) for n, text in enumerate(originals)] + originals[:5]
    sources = {"a": source(tmp_path / "a.jsonl", copies), "b": source(tmp_path / "b", originals)}
    built = Builder(tmp_path).build(sources)
    assert built.texts == sorted(originals)
    assert (built.counts["exact_copies"], built.counts["near_copies"]) == (5, 60)


@pytest.mark.slow
def test_the_survivor_depends_on_neither_order_nor_workers(tmp_path):
    texts = [prose(n % 20) for n in range(80)]
    sources = {name: source(tmp_path / f"{name}.jsonl", texts) for name in "ab"}
    one = Builder(tmp_path / "one").build(sources)
    two = Builder(tmp_path / "two", ExecutorSettings(workers=2)).build(
        dict(reversed(sources.items()))
    )
    assert contents(one.dedup) == contents(two.dedup)


def test_renaming_a_file_changes_no_survivor_s_text(tmp_path):
    texts = [prose(n, 100) + ending for n in range(20) for ending in (" 가", " 나")]
    kept = [
        Builder(tmp_path / name)
        .build({"a": Source(str(write_jsonl(tmp_path / name / f"{name}.jsonl", texts)))})
        .texts
        for name in ("may", "june")
    ]
    assert len(kept[0]) == 20
    assert kept[0] == kept[1]


@pytest.mark.slow
def test_50_000_copies_of_a_short_document_leave_one(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", ["최고의 영화"] * 50_000 + ["최악의 영화"])
    assert Builder(tmp_path).build({"a": Source(str(path))}).texts == ["최고의 영화", "최악의 영화"]


def test_treebank_sentences_are_cut_out_however_they_are_spaced(tmp_path):
    builder = Builder(tmp_path)
    builder.held_out = tmp_path / "held-out.npy"
    write_held_out(["비가 많이 온다"], builder.held_out)
    texts = ["아침이다. 비가 많이온다. 춥다.", "비가 많이 온다!"]
    assert builder.build({"a": source(tmp_path / "a.jsonl", texts)}).texts == ["아침이다. 춥다."]


@pytest.mark.parametrize(
    "named",
    [{"ids": ["a/a.jsonl#0"]}, {"urls": ["HTTP://www.example.org/글"]}, {"texts": [prose(1)[:60]]}],
)
def test_a_takedown_outlives_the_original_and_leaves_no_trace(tmp_path, named):
    secret, others = prose(1, 100), [prose(n) for n in range(2, 12)]
    sources = {
        "a": source(tmp_path / "in/a.jsonl", [secret], url="https://example.org/%EA%B8%80"),
        "b": source(tmp_path / "in/b.jsonl", others),
    }
    built = Builder(tmp_path / "work").build(sources, analyze=True)
    places = {"clean": built.clean, "cache": built.cache}
    corpus = Corpus(
        **places, downloads=built.downloads, sources=sources, lock=built.lock, similarity=0.75
    )
    (result,) = block(built.blocklist, corpus, **named)
    assert read_matches(result.matches, "id") == ["a/a.jsonl#0"]
    purged = purge(
        *(built.blocklist, DedupSettings(), built.lock),
        derived=[built.dedup, built.analyzed],
        downloads=built.downloads,
        **places,
    )
    assert purged.documents == 1
    assert built.texts == sorted(others)
    assert "a/a.jsonl#0" not in ids_in_any_shard(tmp_path / "work")
    assert secret[:20] not in built.blocklist.read_text("utf-8")

    later = {"b": source(tmp_path / "in/b.jsonl", [*others, near_copy(secret)])}
    assert built.build(later).texts == sorted(others)


def ids_in_any_shard(folder):
    import pyarrow as pa
    import pyarrow.parquet as pq

    shards = (data for data in contents(folder).values() if data.startswith(b"PAR1"))
    return {i for data in shards for i in pq.read_table(pa.BufferReader(data))["id"].to_pylist()}


def test_a_mistyped_blocklist_line_is_refused(tmp_path):
    (tmp_path / "blocklist.jsonl").write_text("https://example.org\n")
    with pytest.raises(GumunError, match="line 1"):
        Builder(tmp_path).build({"a": source(tmp_path / "a.jsonl", [prose(0)])})


@pytest.mark.parametrize(("documents", "error"), [(100, 1e-9), (5000, 0.03)])
@pytest.mark.slow
def test_a_sketch_tells_the_share_of_bytes_that_changed(tmp_path, documents, error):
    texts = [prose(n, 8) for n in range(documents)]
    added = [prose(-n - 10**6, 80) for n in range(documents // 50)]
    before, after = (
        sketch_corpus(Builder(tmp_path).build({"a": source(tmp_path / "a.jsonl", some)}).dedup)
        for some in (texts, texts + added)
    )
    share = len("".join(added).encode()) / len("".join(texts + added).encode())
    assert changed_share(before, before) == 0
    assert changed_share(before, after) == pytest.approx(share, abs=error)


def test_unrelated_texts_of_a_few_syllables_share_no_band():
    texts = [f"{chr(0xAC00 + number)}다" for number in range(3000)]
    assert len(set(minhash(texts).ravel().tolist())) == 3000 * BANDS
