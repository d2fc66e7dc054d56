"""The parts of a parser's training, each without a whole one."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from building import FP32
from torch import nn

from gumun.base.errors import GumunError
from gumun.parsing.prediction import analyze_trees
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training import trainer
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.optimizer import Optimizer
from gumun.parsing.training.trainer import calibrate, train_parser

SETTINGS = ParserSettings(
    features=FeatureSettings(tag_width=64),
    network=NetworkSettings(arc_width=128, label_width=4),
    training=TrainingSettings(epochs=1, batch=4),
)


def descend(steps, **settings):
    """Down a constant slope, where Adam moves by its rate: the head's weight and the encoder's."""
    head, encoder = (nn.Parameter(torch.zeros(1)) for _ in range(2))
    network = nn.ParameterDict({"weight": encoder})
    for name in ("encoder", "encoder", "parts", "features"):
        network = nn.ModuleDict({name: network})
    network.head = head
    settings = TrainingSettings(learning_rate=1, encoder_learning_rate=0.01, **settings)
    optimizer, path = Optimizer(network, settings, steps), []
    for _ in range(steps):
        optimizer.step(-(head + encoder).sum())
        path.append([head.item(), encoder.item()])
    return optimizer, torch.tensor(path), head


def test_rates_rise_and_fall_and_the_encoder_has_its_own():
    rates = descend(39)[1].diff(dim=0, prepend=torch.zeros(1, 2))
    assert rates[[0, 1, 20, 38], 0].tolist() == pytest.approx([0.5, 1, 0.5, 1 / 38], abs=1e-4)
    torch.testing.assert_close(rates[:, 1], rates[:, 0] / 100)


def test_dev_sees_the_mean_weights_and_training_goes_on_from_the_latest():
    optimizer, _, head = descend(20, schedule="plateau", averaging=0.5)
    with optimizer.averaged():
        assert head.item() == pytest.approx(19, abs=0.01)  # It lags by 0.5 / (1 - 0.5) steps.
    assert head.item() == pytest.approx(20)


def test_an_epoch_repeats_the_gold_trees_and_not_the_silver(trees, tmp_path, monkeypatch):
    read, loss = [], Dataset.loss
    monkeypatch.setattr(Dataset, "loss", lambda g, n, *rest: read.extend(n) or loss(g, n, *rest))
    settings = replace(SETTINGS, training=replace(SETTINGS.training, gold_repeats=3))
    places = {"checkpoints": tmp_path, "cache": tmp_path}
    train_parser(settings, trees[:2], trees[4:5], silver=trees[2:4], compute=FP32, **places)
    assert sorted(read) == [0, 0, 0, 1, 1, 1, 2, 3]


def test_bf16_gives_nearly_the_loss_of_fp32_and_weights_in_fp32(trees, tmp_path):
    def train(precision):
        places = {"checkpoints": tmp_path / precision, "cache": tmp_path}
        compute = replace(FP32, precision=precision)
        return train_parser(SETTINGS, trees[:8], trees[8:9], compute=compute, **places)

    exact, rounded = train("fp32"), train("bf16")
    assert rounded.best["loss"] == pytest.approx(exact.best["loss"], rel=0.02)
    weights = [trained.network.arc_attention.weight for trained in (exact, rounded)]
    assert weights[1].dtype == torch.float32
    assert not torch.equal(*weights)


def test_scores_twice_as_sure_are_calibrated_by_twice_the_temperature(trees, tmp_path):
    parser, dev = load_predictor(BUNDLED), trees[::4]
    gold = Dataset.prepare(dev, analyze_trees(dev, parser.settings), parser, None, tmp_path)

    def score(batch):
        scores, label = parser.backend.score(batch)
        return 2 * scores, label

    surer = replace(parser, backend=SimpleNamespace(score=score, batch_cost=400))
    once, twice = (calibrate(one, gold).temperature for one in (parser, surer))
    assert twice == pytest.approx(2 * once, abs=0.02)


def test_an_export_is_smaller_and_keeps_the_temperature(trees, tmp_path):
    parser, network = new_parser(SETTINGS, trees[:8], analyze_trees(trees[:8], SETTINGS))
    sizes = []
    for folder, write in ((tmp_path / "torch", save_parser), (tmp_path / "onnx", export_parser)):
        write(replace(parser, temperature=1.5), network, folder)
        assert load_predictor(folder).temperature == 1.5
        assert len({file.stat().st_mode for file in folder.iterdir()}) == 1
        sizes.append(sum(file.stat().st_size for file in folder.iterdir()))
    assert sizes[1] < 0.6 * sizes[0]


def test_a_step_with_an_infinite_gradient_changes_no_weight():
    network = torch.nn.Linear(2, 1)
    optimizer = Optimizer(network, TrainingSettings(), 10)
    for scale, moves in ((1, True), (float("inf"), False), (1, True)):
        before = network.weight.clone()
        optimizer.step(scale * network(torch.ones(2)).sum())
        assert network.weight.isfinite().all()
        assert network.weight.equal(before) != moves


def test_a_parser_that_reads_no_gold_tree_is_calibrated_on_them_all(trees, tmp_path, monkeypatch):
    read, loss, held_out = [], Dataset.loss, []
    monkeypatch.setattr(Dataset, "loss", lambda g, n, *rest: read.extend(n) or loss(g, n, *rest))
    monkeypatch.setattr(trainer, "calibrate", lambda parser, *sets: held_out.extend(sets))
    training = replace(SETTINGS.training, gold_repeats=0)
    settings = replace(SETTINGS, silver="somewhere", training=training)
    places = {"checkpoints": tmp_path, "cache": tmp_path}
    train_parser(settings, trees[:2], trees[4:5], silver=trees[2:4], compute=FP32, **places)
    assert sorted(read) == [2, 3]
    assert [one.trees for one in held_out] == [trees[4:5], trees[:2]]
    with pytest.raises(GumunError, match="gold_repeats"):
        replace(SETTINGS, training=training)


@pytest.mark.parametrize(("kind", "reads_context"), [("features", False), ("states", True)])
def test_the_pointer_s_decoder_reads_features_or_states(trees, kind, reads_context):
    network = NetworkSettings(scorer="pointer", lstm_layers=1, lstm_width=8, decoder_input=kind)
    settings = replace(SETTINGS, network=network)
    pointer = new_parser(settings, trees[:2], analyze_trees(trees[:2], settings))[1].roles.eval()
    seen = []
    pointer.decoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0]))
    features, mask = torch.randn(1, 3, 128), torch.ones(1, 3, dtype=torch.bool)
    pointer(features, mask)
    pointer(torch.cat([features[:, :1], -features[:, 1:]], dim=1), mask)
    assert torch.equal(*seen) != reads_context
