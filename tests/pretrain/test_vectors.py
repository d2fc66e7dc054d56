import random
from collections import Counter

import numpy as np
import pytest
import torch
from building import Builder, write_jsonl
from torch.nn.functional import normalize

from gumun.corpus.settings import Cleaning, Source
from gumun.corpus.storage.shards import read_manifest
from gumun.pretrain.settings import VectorSettings
from gumun.pretrain.vectors import build, glove
from gumun.pretrain.vectors.build import build_vectors, load_vectors
from gumun.pretrain.vectors.morphemes import choose_morphemes
from gumun.pretrain.vectors.ppmi import CooccurrenceCounts


def test_counts_on_disk_equal_a_plain_count(analyzed, tmp_path, monkeypatch):
    monkeypatch.setattr(glove, "BUCKET_PAIRS", 5000)
    monkeypatch.setattr(glove, "_MORPHEMES_AT_ONCE", 999)
    shards, expected = read_manifest(analyzed), Counter()
    morphemes = choose_morphemes(shards, VectorSettings())
    ids = {key: number for number, key in enumerate(morphemes)}
    for sentence in (s for shard in shards for d in shard.read("morphemes")[0] for s in d):
        row = [ids.get(key) for key in sentence.split(" ")]
        for distance in (1, 2, 3):
            for pair in zip(row, row[distance:], strict=False):
                if None not in pair:
                    expected[min(pair) << 32 | max(pair)] += 1 / distance
    paths = glove.count_pairs(shards, morphemes, 3, tmp_path)
    found = np.concatenate([np.fromfile(path, glove.PAIR) for path in paths])
    assert len(paths) > 1
    assert len(found) == len(expected)
    assert dict(found.tolist()) == pytest.approx(expected, rel=1e-4)


FRUITS = ["사과", "포도", "수박", "딸기", "참외", "자두"]
VEHICLES = ["버스", "택시", "기차", "트럭", "전철", "마차"]
COUNTED = {"method": "neighbours", "window": 1, "dimensions": 4}


def analyze(folder, texts):
    source = Source(str(write_jsonl(folder / "a.jsonl", texts)), cleaning=Cleaning(drop_junk=False))
    return Builder(folder).build({"a": source}, analyze=True).analyzed


def unit_vectors(analyzed, folder, **settings):
    build_vectors(analyzed, folder / "vectors", VectorSettings(**settings), scratch=folder / "s")
    keys, table = load_vectors(folder / "vectors")
    assert table.shape == (len(keys), settings["dimensions"])
    return dict(zip(keys, normalize(torch.tensor(table)).numpy(), strict=True))


def test_morphemes_in_like_contexts_get_like_vectors(tmp_path):
    rng = random.Random(0)
    texts = [" ".join(rng.choices([FRUITS, VEHICLES][n % 2], k=12)) for n in range(300)]
    unit = unit_vectors(analyze(tmp_path, texts), tmp_path, dimensions=8, epochs=60)
    assert unit["사과/NNG"] @ unit["수박/NNG"] > unit["사과/NNG"] @ unit["택시/NNG"] + 0.3


def test_counted_vectors_tell_which_side_a_neighbour_stands_on(tmp_path):
    """Fruits and vehicles have the same two neighbours, the other way round."""
    rng = random.Random(0)

    def phrase():
        return f"학교 {rng.choice(FRUITS)} 병원 {rng.choice(VEHICLES)}"

    texts = [" ".join(phrase() for _ in range(8)) + " 학교" for _ in range(60)]
    unit = unit_vectors(analyze(tmp_path, texts), tmp_path, **COUNTED)
    assert unit["사과/NNG"] @ unit["수박/NNG"] > 0.99
    assert unit["사과/NNG"] @ unit["택시/NNG"] < 0.5


def test_counted_vectors_do_not_depend_on_how_much_is_read_at_once(analyzed, tmp_path, monkeypatch):
    whole = unit_vectors(analyzed, tmp_path, **COUNTED)
    monkeypatch.setattr("gumun.pretrain.data.analyzed.DOCUMENTS_AT_ONCE", 7)
    monkeypatch.setattr(build, "_MORPHEMES_AT_ONCE", 500)
    np.testing.assert_equal(unit_vectors(analyzed, tmp_path, **COUNTED), whole)


def test_of_a_large_corpus_a_share_is_counted_and_reported(analyzed, tmp_path, monkeypatch):
    settings, seen = VectorSettings(**COUNTED), []
    total = sum(choose_morphemes(read_manifest(analyzed), settings).values())
    monkeypatch.setattr(build, "MAX_PAIRS", total / 4)
    add = CooccurrenceCounts.add
    monkeypatch.setattr(
        CooccurrenceCounts, "add", lambda own, rows: (seen.append(rows), add(own, rows))
    )
    scores = build_vectors(analyzed, tmp_path, settings, scratch=tmp_path / "s")
    counted_words = sum(((rows > 0) & (rows <= scores["morphemes"])).sum() for rows in seen)
    assert scores["share_counted"] == 0.25
    assert counted_words / total == pytest.approx(0.25, abs=0.07)


@pytest.mark.parametrize(("words", "text"), [(1, [0]), (3, [0, 1, 0, 1]), (3, []), (2, [5, 5])])
def test_a_word_with_no_neighbours_gets_zeros(words, text):
    neighbours = CooccurrenceCounts(words, window=2)
    neighbours.add(np.array([text], np.int64))
    vectors = neighbours.vectors(8)
    assert vectors.shape == (words, 8)
    assert vectors.isfinite().all()
    assert not vectors[-1].any()
