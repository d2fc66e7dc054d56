"""Train a parser epoch by epoch, and keep the weights that did best on dev."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from tqdm import tqdm

from corpus.morphemes import Analysis
from parsing.evaluation.scores import attachment_scores
from parsing.inputs.batches import bounded_batches, shuffled_batches
from parsing.parser import TorchParser, analyze_tree
from parsing.settings import ParserSettings
from parsing.training.checkpoints import Checkpoint, fingerprint
from parsing.training.frozen import with_states
from parsing.training.optimizer import Optimizer
from parsing.training.preparation import Gold, new_parser
from parsing.treebanks.tree import Tree
from pretrain.devices import autocast, choose_device
from pretrain.settings import ComputeSettings

Epoch = dict[str, float]


@dataclass(frozen=True)
class Trained:
    """`left_out` counts the training trees that the decoder could never give."""

    parser: TorchParser
    history: list[Epoch]
    best_epoch: int
    left_out: int


def train_parser(
    settings: ParserSettings,
    train: Sequence[Tree],
    dev: Sequence[Tree],
    *,
    compute: ComputeSettings,
    checkpoints: Path,
    cache: Path,
) -> Trained:
    """Train until `patience` epochs bring no gain. A second call resumes one that was killed.

    `checkpoints` is this parser's own folder; `cache` holds frozen encoders' states for all.
    """
    analyses = [analyze_tree(tree, settings) for tree in train]
    parser = new_parser(settings, train, analyses)
    parser.network.to(choose_device(compute))
    usable = [number for number, tree in enumerate(train) if _reachable(tree, parser)]
    train_gold = _gold(parser, [train[n] for n in usable], [analyses[n] for n in usable], cache)
    dev_gold = _gold(parser, dev, [analyze_tree(tree, settings) for tree in dev], cache)
    checkpoint = Checkpoint(
        checkpoints, fingerprint(repr((settings, train, dev)), parser.network, [])
    )
    history = _fit(parser, train_gold, dev_gold, compute, checkpoint)
    checkpoint.clear()
    return Trained(parser, history, _best_epoch(history, parser), len(train) - len(usable))


def _reachable(tree: Tree, parser: TorchParser) -> bool:
    return parser.settings.decoder == "spanning" or tree.is_head_final


def _gold(
    parser: TorchParser, trees: Sequence[Tree], analyses: Sequence[list[Analysis]], cache: Path
) -> Gold:
    examples = [parser.indexer(sentence) for sentence in analyses]
    encoder = parser.network.features.encoder
    if encoder and parser.settings.features.freeze == "encoder":
        examples = with_states(examples, encoder, cache)
    return Gold(trees, examples)


def _fit(
    parser: TorchParser, train: Gold, dev: Gold, compute: ComputeSettings, checkpoint: Checkpoint
) -> list[Epoch]:
    settings = parser.settings.training
    steps = math.ceil(len(train.trees) / settings.batch)
    optimizer = Optimizer(parser.network, settings, settings.epochs * steps)
    history: list[Epoch] = []
    best: list[torch.Tensor] = []
    if saved := checkpoint.load():
        optimizer.load_state_dict(saved["optimizer"])
        history, best = saved["history"], saved["best"]
    with tqdm(
        total=optimizer.steps, initial=optimizer.step_count, unit="step", disable=None
    ) as bar:
        for epoch in range(len(history) + 1, settings.epochs + 1):
            loss = _train_epoch(parser, train, optimizer, compute, epoch, bar)
            with optimizer.averaged():
                history.append({"epoch": epoch, "loss": loss, **_score_dev(parser, dev)})
                stale = epoch - _best_epoch(history, parser)
                best = best if stale else optimizer.snapshot()
            bar.set_postfix(epoch=epoch, dev_las=history[-1]["dev_las"])
            if stale >= settings.patience:
                break
            optimizer.plateaus += bool(stale)
            state = {"optimizer": optimizer.state_dict(), "history": history, "best": best}
            checkpoint.save_if_due(state)
    optimizer.restore(best)
    return history


def _train_epoch(
    parser: TorchParser,
    train: Gold,
    optimizer: Optimizer,
    compute: ComputeSettings,
    epoch: int,
    bar: "tqdm[None]",
) -> float:
    """One pass, the same whether or not the run was resumed. Returns the loss of an eojeol."""
    settings = parser.settings.training
    torch.manual_seed(settings.seed * 100_003 + epoch)
    parser.network.train()
    lengths = [len(tree) for tree in train.trees]
    # Dividing by the batch's own eojeols would weigh those of short sentences more.
    mean_eojeols = settings.batch * sum(lengths) / len(lengths)
    total = 0.0
    for numbers in shuffled_batches(lengths, settings.batch, (settings.seed, epoch)):
        with autocast(compute, parser.device):
            loss = parser.network.loss(*train.batch(numbers, parser), settings)
        optimizer.step(loss / mean_eojeols)
        total += loss.item()
        bar.update()
    return round(total / sum(lengths), 4)


@torch.no_grad()
def _score_dev(parser: TorchParser, dev: Gold) -> Epoch:
    predicted = [
        replace(tree, heads=heads, labels=labels)
        for tree, (heads, labels) in zip(dev.trees, parser.predict(dev.examples), strict=True)
    ]
    uas, las = attachment_scores(dev.trees, predicted)
    scores = {"dev_uas": uas, "dev_las": las}
    if parser.settings.training.stop_on == "loss":
        total = sum(
            parser.network.loss(*dev.batch(usable, parser), parser.settings.training).item()
            for numbers in bounded_batches(dev.examples)
            if (usable := [n for n in numbers if _reachable(dev.trees[n], parser)])
        )
        scores["dev_loss"] = round(total / sum(map(len, dev.trees)), 4)
    return scores


def _best_epoch(history: Sequence[Epoch], parser: TorchParser) -> int:
    if parser.settings.training.stop_on == "loss":
        return int(min(history, key=lambda epoch: epoch["dev_loss"])["epoch"])
    return int(max(history, key=lambda epoch: epoch["dev_las"])["epoch"])
