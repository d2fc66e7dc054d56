"""The papers' claims, and whether pretraining helps: shrunken parsers, three seeds each.

    python benchmarks/parser_claims.py TRAIN TEST losses HUB_ENCODER
    python benchmarks/parser_claims.py TRAIN TEST scorers ENCODER [--frozen]
    python benchmarks/parser_claims.py TRAIN TEST pretraining ENCODER UNTRAINED_ENCODER

A tenth of TRAIN is dev, and picks each run's epoch. Every row is compared with the first by a
paired bootstrap over TEST, with each sentence's right arcs averaged over the seeds.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.base.digests import digest
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.evaluation.significance import mean_and_spread, paired_bootstrap
from gumun.parsing.prediction import analyze_trees
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.split import Split, split_treebank
from gumun.parsing.treebanks.tree import Tree
from gumun.pretrain.settings import ComputeSettings

SEEDS = (0, 1, 2)
NETWORK = NetworkSettings(
    lstm_width=96, arc_width=128, label_width=64, transformer_layers=2, attention_heads=4
)
# Leftward heads are not masked in training, as in the papers' rows.
TRAINING = TrainingSettings(
    mask_leftward=False, epochs=10, batch=16, learning_rate=0.003, encoder_learning_rate=0.001
)
FROZEN = FeatureSettings(encoder_layers=4, freeze="encoder")


def losses(encoder: str) -> dict[str, ParserSettings]:
    """The BERT+PoS column of Lee et al. (2020)."""
    pointer = ParserSettings(
        encoder=encoder,
        features=replace(FROZEN, tag_width=50),
        network=replace(NETWORK, scorer="pointer", lstm_layers=1),
        decoder="beam",
    )
    rows = {name: replace(TRAINING, loss=name, epochs=20) for name in ("mgp", "ce", "crf", "hinge")}
    rows["hinge after 300 steps of mgp"] = replace(rows["hinge"], mgp_steps=300)
    rows["hinge alone"] = replace(rows["hinge"], mgp_steps=1)
    parsers = {name: replace(pointer, training=training) for name, training in rows.items()}
    knowing = replace(pointer.network, distances=True)
    return parsers | {"hinge with distances": replace(parsers["hinge alone"], network=knowing)}


def scorers(encoder: str, frozen: bool) -> dict[str, ParserSettings]:
    """The columns of Kim et al. (2020): an encoder's states, and no BiLSTM."""
    features = FROZEN if frozen else FeatureSettings()
    parser = ParserSettings(encoder=encoder, features=features, training=TRAINING)
    names = ("biaffine", "specific-abstraction", "non-autoregressive")
    return {name: replace(parser, network=replace(NETWORK, scorer=name)) for name in names}


def pretraining(trained: str, untrained: str) -> dict[str, ParserSettings]:
    """One parser whose only feature is the encoder, fine-tuned."""
    network, training = replace(NETWORK, lstm_layers=1), replace(TRAINING, mask_leftward=True)
    encoders = {"random weights": untrained, "pretrained": trained}
    return {
        name: ParserSettings(encoder=encoder, network=network, training=training)
        for name, encoder in encoders.items()
    }


def parse_test(settings: ParserSettings, split: Split, scratch: Path) -> list[Tree]:
    folders = {"checkpoints": scratch / digest(settings), "cache": scratch}
    trained = train_parser(settings, split.train, split.dev, compute=ComputeSettings(), **folders)
    # As for dev, so that a frozen encoder reads the sentences once for all runs.
    analyses = analyze_trees(split.test, settings)
    test = Dataset.prepare(split.test, analyses, trained.predictor, trained.network, scratch)
    return [
        replace(tree, heads=tuple(arcs.heads), labels=tuple(arcs.labels))
        for tree, arcs in zip(split.test, trained.predictor.predict(test.examples), strict=True)
    ]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebanks", type=Path, nargs=2)
    arguments.add_argument("claim", choices=["losses", "scorers", "pretraining"])
    arguments.add_argument("encoders", nargs="+")
    arguments.add_argument("--frozen", action="store_true")
    options = arguments.parse_args()
    train, test = map(read_trees, options.treebanks)
    split = split_treebank(Split(train, [], test), dev_share=0.1, test_share=0, seed=0)
    if options.claim == "scorers":
        rows = scorers(*options.encoders, options.frozen)
    else:
        rows = (losses if options.claim == "losses" else pretraining)(*options.encoders)

    baseline = None
    with TemporaryDirectory() as scratch:
        for name, settings in rows.items():
            seeded = (replace(settings, training=replace(settings.training, seed=s)) for s in SEEDS)
            runs = [parse_test(one, split, Path(scratch)) for one in seeded]
            uas, las = zip(*(attachment_scores(test, run) for run in runs), strict=True)
            baseline = baseline or runs
            leads = (
                f"{lead:+} ({low:+} to {high:+})"
                for lead, low, high, _ in paired_bootstrap(test, runs, baseline).values()
            )
            print("", name, *map(mean_and_spread, (uas, las)), *leads, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
