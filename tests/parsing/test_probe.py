import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
import torch
from building import FP32, Builder, prose, write_jsonl
from hub_models import hub_encoder
from hypothesis import given, settings
from hypothesis import strategies as st

from gumun.base.dictionary import NO_WORDS
from gumun.base.errors import GumunError
from gumun.base.morphemes import SEPARATOR
from gumun.corpus.settings import Source
from gumun.parsing.models.pretrained import load_encoder
from gumun.parsing.probe import corpus_task
from gumun.parsing.probe.decontamination import OverlapFilter
from gumun.parsing.probe.results import Outcome, Results, compare
from gumun.parsing.probe.scoring import encode_items, probe_encoder, read_states, score_states
from gumun.parsing.probe.tasks import Item, Task
from gumun.pretrain.data import packed
from gumun.pretrain.data.packing import pack
from gumun.pretrain.settings import PackSettings
from gumun.pretrain.tokenization import load_tokenizer


class Weeks:
    """A corpus of made-up documents, by their seeds, and its task."""

    def __init__(self, root):
        self.root, self.builder, self.path = root, Builder(root), root / "probe/corpus.json"

    def build(self, **seeds):
        for name, own in seeds.items():
            write_jsonl(self.root / f"{name}.jsonl", map(prose, own))
        sources = {name: Source(str(self.root / f"{name}.jsonl")) for name in seeds}
        self.builder.build(sources, analyze=True)
        return self

    def keep(self, sentences=12, restricted=()):
        options = {"blocklist": self.builder.blocklist, "restricted": restricted}
        self.counts = corpus_task.update_corpus_task(
            self.builder.analyzed, self.path, sentences=sentences, **options
        )
        return Task.read(self.path).items


@pytest.fixture
def weeks(tmp_path):
    return Weeks(tmp_path).build(news=range(30), blogs=range(100, 105))


def seed_of(item):
    return next(seed for seed in range(200) if item.text in prose(seed))


def test_the_task_outlasts_the_corpus_and_the_parser(weeks, monkeypatch):
    first = weeks.keep()
    assert weeks.counts == {"train": 8, "test": 4, "dropped": 0, "added": 12}
    assert all(len(item.heads) == len(item.labels) == len(item.forms) for item in first)
    saved = weeks.path.read_bytes()
    monkeypatch.setattr(corpus_task, "load_predictor", None)
    weeks.build(news=range(20, 90), blogs=range(100, 105)).keep()
    assert weeks.path.read_bytes() == saved


def test_a_new_source_gets_its_share_of_the_task_once(weeks):
    first = weeks.keep()
    later = weeks.build(news=range(30), blogs=range(100, 105), law=range(150, 170)).keep()
    assert (weeks.counts["added"], weeks.counts["dropped"]) == (4, 4)
    law = [item for item in later if item not in first]
    assert {item.source for item in law} == {"law"}
    assert {item.tested for item in law} == {False, True}
    assert weeks.keep() == later


@pytest.mark.parametrize("purged", [False, True])
def test_a_takedown_takes_its_items_and_no_others(weeks, purged):
    first = weeks.keep()
    gone = seed_of(next(item for item in first if item.source == "news"))
    weeks.build(news=set(range(30)) - {gone}, blogs=range(100, 105))
    if purged:
        corpus_task.purge_absent_items(weeks.builder.analyzed, weeks.path)
    else:
        weeks.builder.blocklist.write_text("\n")
        weeks.keep()
    assert Task.read(weeks.path).items == [item for item in first if seed_of(item) != gone]


def test_a_source_s_items_go_with_it_or_with_its_restriction(weeks):
    first = weeks.keep(restricted=["blogs"])
    news = [item for item in first if item.source == "news"]
    assert len(news) < len(first)
    assert weeks.build(news=range(30), blogs=[150]).keep(restricted=["blogs"]) == first
    assert weeks.keep() == news
    assert weeks.build(press=range(30)).keep() == [i._replace(source="press") for i in news]
    others = weeks.build(other=range(30, 60)).keep()
    assert len(others) == 12
    assert {item.source for item in others} == {"other"}


def test_a_small_corpus_s_task_grows_only_once_it_can_double(tmp_path):
    weeks = Weeks(tmp_path)
    first = weeks.build(news=range(20)).keep(100)
    assert weeks.build(news=range(30)).keep(100) == first
    later = weeks.build(news=range(60)).keep(100)
    assert len(later) >= 2 * len(first)
    assert later[: len(first)] == first
    assert weeks.keep(6) == first[:6]


def test_packing_leaves_out_the_task_s_sentences(weeks, vocabulary, tmp_path):
    texts = {item.text for item in weeks.keep()}
    sentence_filter = pickle.loads(pickle.dumps(OverlapFilter.of(weeks.path)))
    with ThreadPoolExecutor(1) as pool:
        pack(
            weeks.builder.analyzed,
            vocabulary,
            tmp_path / "p",
            PackSettings(),
            pool,
            sentence_filter=sentence_filter,
        )
    ids = np.fromfile(tmp_path / "p" / packed.TOKENS_FILE, packed.token_dtype(600))
    trained_on = load_tokenizer(vocabulary).decode(ids.tolist())
    every = [s + "." for n in (*range(30), *range(100, 105)) for s in prose(n)[:-1].split(". ")]
    assert {sentence for sentence in every if sentence not in trained_on} == texts


@settings(max_examples=30)
@given(st.sets(st.integers(1, 39), max_size=20), st.integers(0, 2))
def test_a_sentence_is_kept_out_however_it_is_cut(cuts, skipped):
    words = prose(1).replace("했다", f"{SEPARATOR}했다").split(" ")
    ends = sorted(cuts)
    spans = list(zip([0, *ends], [*ends, 40], strict=True))
    documents = [[prose(2)], [], [" ".join(words[a:b]) for a, b in spans], [prose(3)]]
    left = [" ".join(words[a:b]) for a, b in spans if b <= 8 or a >= 16]
    sentence_filter = OverlapFilter.of_texts(["“" + "".join(prose(1).split()[8:16])])
    found = sentence_filter(pa.array(documents)[skipped:]).to_pylist()
    assert found == [[prose(2)], [], left, [prose(3)]][skipped:]
    assert OverlapFilter.of_texts([])(pa.array(documents)).to_pylist() == documents


def tree_task(trees):
    items = [Item(t.forms, t.labels, t.heads, n % 3 == 0) for n, t in enumerate(trees)]
    return Task(items, {})


def test_any_encoder_is_scored_on_the_same_items_and_alike_each_time(encoders, trees, tmp_path):
    tasks = {name: tmp_path / f"{name}.json" for name in ("trees", "labels")}
    tree_task(trees[:12]).write(tasks["trees"])
    labelled = [Item(t.forms, [str(n % 2)], (), n < 4) for n, t in enumerate(trees[:12])]
    Task(labelled, {}).write(tasks["labels"])

    state = torch.get_rng_state()
    ours = probe_encoder(encoders / "albert", tasks, compute=FP32)
    untrained = [probe_encoder(encoders / "albert", tasks, random_weights=True) for _ in "ab"]
    assert torch.equal(torch.get_rng_state(), state)
    assert untrained[0] == untrained[1] != ours
    assert ours.tasks["trees"].asked == [len(tree) for tree in trees[:12:3]]
    theirs = probe_encoder(hub_encoder("bert", tmp_path / "hub"), tasks)
    assert compare(ours, theirs, samples=9).mean.lead == pytest.approx(
        ours.score - theirs.score, abs=0.02
    )
    ours.write(tmp_path / "results.json")
    assert Results.read(tmp_path / "results.json") == ours


@pytest.mark.parametrize("pooled", [False, True])
def test_an_item_s_states_do_not_hang_on_its_batch(trees, tmp_path, pooled):
    encoder, reader = load_encoder(hub_encoder("bert", tmp_path))
    items = [*tree_task(trees[:30]).items, Item(["가"], ["x"]), Item(trees[0].forms * 9, ["x"])]
    pieces = encode_items(items, reader, NO_WORDS)
    assert len(pieces[31].ids) > 1
    together = read_states(encoder, pieces, pooled=pooled)
    for number in (0, 30, 31):
        [alone] = read_states(encoder, [pieces[number]], pooled=pooled)
        assert alone.shape == ((1, 8) if pooled else (len(items[number].forms), 16))
        assert torch.allclose(together[number], alone, atol=1e-5)


def test_the_heads_find_what_states_hold_and_nothing_else(trees):
    torch.manual_seed(0)
    task = tree_task(trees[:90])
    labels = sorted({label for tree in trees for label in tree.labels})
    places, names = torch.randn(60, 32), torch.randn(len(labels), 32)
    telling = [
        torch.hstack(
            [
                places[1 : len(item.heads) + 1],
                places[list(item.heads)],
                names[[labels.index(label) for label in item.labels]],
            ]
        )
        for item in task.items
    ]
    assert score_states(task, telling, 0).score > 90
    assert score_states(task, [torch.randn_like(own) for own in telling], 0).score < 30

    task = Task([Item(["가"], [str(n % 3)], (), n < 90) for n in range(300)], {})
    noise = list(torch.randn(300, 1, 3))
    assert score_states(task, noise, 0).score < 50
    telling = [own + 9 * torch.eye(3)[n % 3] for n, own in enumerate(noise)]
    assert score_states(task, telling, 0).score == 100


def test_the_interval_is_paired_and_needs_the_same_items():
    right = random.Random(0).choices(range(9), k=400)
    better = [count + (n % 10 == 0) for n, count in enumerate(right)]
    old, new = (
        Results({"trees": Outcome("a", own, [10] * 400), "labels": Outcome("b", [1, 0], [1, 1])})
        for own in (right, better)
    )
    mean, tasks = compare(new, old, samples=1000)
    # 1.96 standard errors of a gain of 10 points in a tenth of 400 items are 0.29.
    assert tasks["trees"][:3] == pytest.approx((1, 0.71, 1.29), abs=0.05)
    assert tasks["labels"] == (0, 0, 0, 1)
    assert mean[:3] == pytest.approx((0.5, 0.35, 0.65), abs=0.03)
    with pytest.raises(GumunError, match="different items"):
        compare(new, Results(old.tasks | {"trees": old.tasks["trees"]._replace(key="c")}))


@pytest.mark.parametrize("kind", [Task, Results])
def test_a_later_format_or_a_damaged_file_is_refused(tmp_path, kind):
    for text, fault in ((json.dumps({"format": 2}), "later gumun"), ('{"format": 1', "damaged")):
        (tmp_path / "file").write_text(text)
        with pytest.raises(GumunError, match=fault):
            kind.read(tmp_path / "file")
