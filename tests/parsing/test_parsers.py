import json
import shutil
from dataclasses import replace

import pytest
from building import FP32, contents
from hub_models import hub_encoder

from gumun.base.errors import GumunError
from gumun.base.morphemes import analyze
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.inputs.examples import fill_slots
from gumun.parsing.inputs.pieces import PieceReader
from gumun.parsing.models.features import EncoderFeature
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    SilverSettings,
    TrainingSettings,
)
from gumun.parsing.silver import labelling
from gumun.parsing.storage.description import FORMAT
from gumun.parsing.storage.loading import load_predictor
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.reading import read_trees
from gumun.pretrain.tokenization import load_tokenizer

WIDTHS = {"lstm_layers": 1, "lstm_width": 16, "arc_width": 32, "label_width": 16}


def small(scorer="biaffine", features=None, encoder="none", **training):
    return ParserSettings(
        encoder=str(encoder),
        features=FeatureSettings(**{"tag_width": 32, **(features or {})}),
        network=NetworkSettings(
            scorer=scorer, transformer_layers=1, dropout=0.1, distances=True, **WIDTHS
        ),
        training=TrainingSettings(**{"epochs": 4, "batch": 8, "learning_rate": 0.01, **training}),
    )


@pytest.fixture
def train(trees, tmp_path):
    def train(settings, train=trees[1::4], dev=trees[::16]):
        shutil.rmtree(tmp_path / "checkpoints", ignore_errors=True)
        folders = {"checkpoints": tmp_path / "checkpoints", "cache": tmp_path / "cache"}
        return train_parser(settings, train, dev, compute=FP32, **folders)

    return train


def test_slots():
    morphemes, [places] = fill_slots(analyze([['"먹었다고도,']])[0])
    assert [morphemes[place].form for place in places] == ["먹", "도", "먹", "다고", '"', ","]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scorer", "loss", "epochs", "batch", "rate"),
    [
        ("biaffine", "crf", 6, 12, 0.03),
        ("bilinear", "mgp", 6, 12, 0.03),
        ("specific-abstraction", "hinge", 8, 6, 0.015),
        ("non-autoregressive", "ce", 8, 6, 0.015),
        ("pointer", "crf", 12, 4, 0.01),
    ],
)
def test_each_scorer_learns_and_is_saved_and_exported(
    train, trees, tmp_path, scorer, loss, epochs, batch, rate
):
    pace = {"epochs": epochs, "batch": batch, "learning_rate": rate}
    settings = small(scorer, {"character_width": 8}, loss=loss, **pace)
    trained, dev = train(settings), trees[::16]
    parsed = trained.predictor.reparse(dev)
    assert attachment_scores(dev, parsed)[1] == trained.best["dev_las"] > 40
    assert all(tree.is_head_final for tree in parsed)
    assert [trained.predictor.reparse([tree])[0] for tree in dev] == parsed

    save_parser(trained.predictor, trained.network, tmp_path / "torch")
    export_parser(trained.predictor, trained.network, tmp_path / "onnx")
    assert load_predictor(tmp_path / "torch").reparse(dev) == parsed
    assert attachment_scores(parsed, load_predictor(tmp_path / "onnx").reparse(dev))[1] > 97


def test_the_first_steps_may_use_mgp_whatever_the_loss(train, trees):
    def losses(**training):
        trained = train(small(epochs=2, **training), trees[:16], trees[16:20])
        return [epoch["loss"] for epoch in trained.history]

    mgp, hinge = losses(loss="mgp"), losses(loss="hinge", mgp_steps=2)
    assert hinge[0] == mgp[0]
    assert hinge[1] != mgp[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "electra", "albert"])
def test_hub_encoders_read_sentences_longer_than_their_window(train, trees, tmp_path, kind):
    trained = train(small(encoder=hub_encoder(kind, tmp_path / "hub"), epochs=1), trees[:16])
    save_parser(trained.predictor, trained.network, tmp_path / "saved")
    long = [["그는"] * 60 + ["간다"]]
    assert load_predictor(tmp_path / "saved").parse(long) == trained.predictor.parse(long)


def test_windows_point_at_each_eojeol_s_own_pieces(vocabulary):
    [sentence] = analyze([["사과와", "뷁", "배를"] * 30])
    short, whole = (PieceReader(load_tokenizer(vocabulary), n).read(sentence) for n in (16, 999))
    assert len(short.ids) > len(whole.ids) == 1
    assert (short.ids[*short.ends.T] == whole.ids[*whole.ends.T]).all()


def test_a_frozen_encoder_reads_each_sentence_once(train, encoders, monkeypatch):
    features = {"freeze": "encoder", "encoder_layers": 2}
    settings = small("pointer", features, encoders / "electra", epochs=1, stop_on="loss")
    first = train(settings)
    monkeypatch.setattr(EncoderFeature, "read", None)
    assert train(settings).history == first.history


def test_gold_morphemes_are_a_setting(train):
    lexicon = train(small(features={"analysis": "gold"}, epochs=1)).predictor.indexer.lexicon
    assert "SS" in lexicon.tags.entries  # MeCab has SSO and SSC in its place.


def test_training_stops_early_or_at_its_cap(train, trees):
    assert len(train(small(epochs=50, patience=2, learning_rate=1e-30), trees[:8]).history) < 20
    assert len(train(small(epochs=50, most_steps=25)).history) == 2
    endless = small(patience=1, learning_rate=1e-30, stop_on="never")
    assert train(endless, trees[:8]).best["epoch"] == 4


def test_a_treebank_that_is_not_head_final_gets_the_spanning_decoder(train, trees):
    leftward = [replace(tree, heads=tuple(range(len(tree)))) for tree in trees[:60]]
    trained = train(small(), leftward[10:], leftward[:10])
    assert trained.predictor.settings.decoder == "spanning"
    assert trained.best["dev_uas"] > 90
    with pytest.raises(GumunError, match="head-final"):
        train(small(loss="crf"), leftward)


def test_labelling_resumes_from_its_shards(train, analyzed, tmp_path, monkeypatch):
    trained = train(small(epochs=1))
    save_parser(trained.predictor, trained.network, tmp_path / "teacher")
    monkeypatch.setattr(labelling, "SHARD_SENTENCES", 10)

    def label(name, count):
        settings = SilverSettings(teacher=str(tmp_path / "teacher"), sentences={"articles": count})
        labelling.label_corpus(
            analyzed, tmp_path / name, settings, compute=FP32, cache=tmp_path / "c"
        )
        return contents(tmp_path / name)

    many = label("many", 30)
    assert len(read_trees(tmp_path / "many")) == 30
    monkeypatch.setattr(labelling, "Teacher", None)
    assert label("few", 20).items() < many.items()


def test_a_damaged_or_later_model_says_so(train, tmp_path):
    trained, folder = train(small(epochs=1)), tmp_path / "saved"
    save_parser(trained.predictor, trained.network, folder)
    (folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(GumunError, match="damaged"):
        load_predictor(folder)
    (folder / "parser.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(GumunError, match="later gumun"):
        load_predictor(folder)
