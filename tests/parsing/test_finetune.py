"""A parser that starts from another."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from building import FP32

from gumun import Parser
from gumun.base.dictionary import UserDictionary
from gumun.base.errors import GumunError
from gumun.base.morphemes import Analysis, Morpheme
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.inputs.batches import collate
from gumun.parsing.prediction import analyze_trees
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.storage.weights import load_parser, save_parser
from gumun.parsing.training.finetune import BaseParser
from gumun.parsing.training.identity import identify
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.tree import Tree

NEW = Tree(("뷁쉛을", "꿿뜗했다"), (2, 0), ("THING", "DEED"), ((), ()))


@pytest.fixture
def teach(tmp_path):
    def teach(trees, start=BUNDLED, dictionary=(), **training):
        pace = {"loss": "auto", "batch": 4, "stop_on": "never", **training}
        settings = ParserSettings(start_from=str(start), training=TrainingSettings(**pace))
        places = {"checkpoints": tmp_path / "checkpoints", "cache": tmp_path}
        words = UserDictionary.of(dictionary)
        return train_parser(settings, trees, trees, dictionary=words, compute=FP32, **places)

    return teach


def test_new_morphemes_and_labels_change_no_arc_until_they_are_learnt(trees):
    start, seen = BaseParser.load(ParserSettings(start_from=str(BUNDLED))), [NEW, *trees[:30]]
    before = start.predictor.reparse(seen)
    predictor, network = start.extend(start.settings, seen, analyze_trees(seen, start.settings))
    network.eval()
    old, new = (one.indexer.lexicon for one in (start.predictor, predictor))
    assert new.labels[: len(old.labels)] == old.labels
    assert {"THING", "DEED"} <= set(new.labels)
    assert len(new.morphemes) > len(old.morphemes)
    assert predictor.reparse(seen) == before


def test_a_correction_is_learnt_and_the_rest_is_not_forgotten(teach, trees, tmp_path):
    taught = teach([NEW] * 8 + trees[:8], epochs=12, learning_rate=0.004)
    assert taught.predictor.settings.training.loss == "crf"
    export_parser(taught.predictor, taught.network, tmp_path / "export")
    exported, others = load_predictor(tmp_path / "export"), trees[8:48]
    assert exported.reparse([NEW])[0].labels == NEW.labels
    before = load_predictor(BUNDLED).reparse(others)
    assert attachment_scores(before, exported.reparse(others))[0] > 85


def test_trees_of_another_shape_change_the_decoder_and_the_loss(teach, trees):
    leftward = [replace(tree, heads=tuple(range(len(tree)))) for tree in trees[:12]]
    taught = teach(leftward, epochs=12, learning_rate=0.01)
    assert taught.predictor.settings.decoder == "spanning"
    assert taught.best["dev_uas"] > 80


def test_no_epochs_leave_the_parser_as_it_was(teach, trees):
    same, bundled = teach([NEW], epochs=0).predictor, load_predictor(BUNDLED)
    assert same.reparse(trees[:30]) == bundled.reparse(trees[:30])
    assert same.temperature == bundled.temperature
    with pytest.raises(GumunError, match="epochs must be 1 or more"):
        ParserSettings(encoder="x", training=TrainingSettings(epochs=0))


def test_a_dictionary_is_carried_through_saving_exporting_and_teaching(teach, trees, tmp_path):
    first = teach(trees[:2], dictionary=["쿠팡이츠"], epochs=1)
    save_parser(first.predictor, first.network, tmp_path / "first")
    second = teach(trees[:2], tmp_path / "first", ["에어팟프로"], epochs=1)
    export_parser(second.predictor, second.network, tmp_path / "second")
    [tree] = load_predictor(tmp_path / "second").parse([["쿠팡이츠로", "에어팟프로를", "샀다"]])
    assert [own[0] for own in tree.morphemes[:2]] == [("쿠팡이츠", "NNP"), ("에어팟프로", "NNP")]
    assert str(tmp_path) not in (tmp_path / "second/parser.json").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("scorer", ["pointer", "non-autoregressive"])
def test_an_export_gives_back_every_weight(trees, encoders, tmp_path, scorer):
    shape = NetworkSettings(scorer=scorer, lstm_layers=1, lstm_width=32, transformer_layers=1)
    settings = ParserSettings(encoder=str(encoders / "albert"), network=shape)
    predictor, network = new_parser(settings, trees[:4], analyze_trees(trees[:4], settings))
    export_parser(predictor, network, tmp_path)
    found = load_parser(tmp_path)[1].state_dict()
    for name, weight in network.state_dict().items():
        if ".pooler." not in name:
            torch.testing.assert_close(found[name], weight, rtol=0, atol=weight.abs().max() / 250)


@pytest.fixture
def first_export(tmp_path):
    """A pointer network with random weights, as commit 1e9ba86 exported it."""
    shutil.unpack_archive(Path(__file__).parents[1] / "released/first-export.tar.xz", tmp_path)
    return tmp_path / "pointer"


def test_the_first_release_s_export_parses_as_it_did_and_gives_back_its_network(first_export):
    graphs, network = load_predictor(first_export), load_parser(first_export)[1]
    tagged = (
        "나/NP+는/JX 어제/MAG 친구/NNG+와/JKB 함께/MAG 도서관/NNG+에서/JKB 책/NNG+을/JKO "
        "읽/VV+었/EP+다/EC"
    )
    words = [tuple(Morpheme(*m.split("/")) for m in word.split("+")) for word in tagged.split()]
    examples = graphs.indexer([[Analysis("".join(m.form for m in w), w) for w in words]])
    assert graphs.predict(examples) == [([4, 4, 4, 7, 7, 7, 0], ["NP_AJT"] * 7, [])]
    scores = (backend.score(collate(examples))[0] for backend in (graphs.backend, network))
    torch.testing.assert_close(*scores)


def test_a_stored_parser_reads_the_morphemes_that_it_learnt_and_shows_today_s(first_export):
    eojeols = ["어제", "산", "책이", "마음에", "들어요"]
    [read] = load_predictor(first_export).parse([eojeols])
    assert [read.morphemes[1][0], read.morphemes[4][0]] == [("산", "NNG"), ("들", "VV")]
    [shown] = Parser.load(first_export).parse(" ".join(eojeols))
    assert shown.words[1].morphemes[0] == ("사", "VV")
    assert tuple(word.head for word in shown.words) == read.heads


def test_what_cannot_be_started_from_is_refused(first_export):
    with pytest.raises(GumunError, match="takes its features from start_from"):
        BaseParser.load(
            ParserSettings(start_from=str(BUNDLED), features=FeatureSettings(tag_width=3))
        )
    saved = json.loads((first_export / "parser.json").read_bytes())
    saved["settings"]["encoder"] = "bert"
    (first_export / "parser.json").write_text(json.dumps(saved))
    with pytest.raises(GumunError, match="name the parser that it was exported from"):
        BaseParser.load(ParserSettings(start_from=str(first_export)))


def test_a_key_follows_the_parser_that_is_started_from(tmp_path):
    def key(start):
        return identify(ParserSettings(start_from=str(start)), {}, [], 1).key

    copy = shutil.copytree(BUNDLED, tmp_path / "copy")
    assert key(copy) == key(BUNDLED)
    (copy / "labels.onnx").write_bytes(b"other")
    assert key(copy) != key(BUNDLED)


def test_a_few_dozen_corrections_are_all_learnt_even_those_in_dev(trees, tmp_path):
    given = [tree for tree in trees if len(tree) < 9 and tree.is_head_final][:120]
    pairs = list(zip(given, load_predictor(BUNDLED).reparse(given), strict=True))
    corrected = [tree for tree, parsed in pairs if tree.heads != parsed.heads][:8]
    train = [*corrected[3:], *[tree for tree, parsed in pairs if tree.heads == parsed.heads][:24]]
    assert len(corrected) == 8
    training = TrainingSettings(
        loss="auto", epochs=20, batch=8, learning_rate=0.003, averaging=0.95
    )
    settings = ParserSettings(start_from=str(BUNDLED), training=training)
    places = {"checkpoints": tmp_path, "cache": tmp_path}
    taught = train_parser(settings, train, corrected[:3], compute=FP32, **places)
    assert taught.best["epoch"] == 20
    assert attachment_scores(corrected, taught.predictor.reparse(corrected)) == (100, 100)
    assert taught.predictor.temperature == load_predictor(BUNDLED).temperature
