"""The doctor's check of parser training: a small parser on the device, beside the CPU's."""

from pathlib import Path

import torch
from torch import Tensor

from gumun.base.morphemes import analyze
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.optimizer import Optimizer
from gumun.pretrain.devices import autocast, choose_device
from gumun.pretrain.doctor.checks import CheckResult, compare_with_cpu
from gumun.pretrain.settings import ComputeSettings

_SENTENCES = ("나는 친구가 추천한 책을 읽었다.", "비가 많이 온다.", "내일 아침에 다시 만나요.")
_STEPS = 3


def check_parser(encoder: Path, compute: ComputeSettings) -> CheckResult:
    """Train a parser on `encoder` for a few steps, parse, and compare its next gradient."""
    settings = ParserSettings(
        encoder=str(encoder),
        features=FeatureSettings(tag_width=8, character_width=8, morpheme_dropout=0),
        network=NetworkSettings(
            lstm_layers=1, lstm_width=16, arc_width=16, label_width=8, dropout=0
        ),
        training=TrainingSettings(loss="crf", averaging=0.9),
    )
    trees = load_predictor(BUNDLED).parse([sentence.split() for sentence in _SENTENCES])
    analyses = analyze([tree.forms for tree in trees])
    predictor, network = new_parser(settings, trees, analyses)
    dataset = Dataset.prepare(trees, analyses, predictor, network, encoder)

    def loss_on(own: ComputeSettings) -> Tensor:
        network.move(device := choose_device(own))
        with autocast(own, device):
            return dataset.loss(dataset.decodable, network.train(), settings.training)

    network.move(choose_device(compute))
    optimizer = Optimizer(network, settings.training, _STEPS)
    for _ in range(_STEPS):
        optimizer.step(loss_on(compute))
    with torch.no_grad():
        predictor.predict(dataset.examples)
    # By default, cuDNN rounds fp32 by more than the check allows.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return compare_with_cpu(network, loss_on, compute)
