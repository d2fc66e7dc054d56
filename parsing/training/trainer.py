"""Train a parser epoch by epoch, and keep the weights that did best on dev."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from gumun.base.checkpoints import Checkpoints, State, read_state
from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.progress import Progress
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.inputs.batches import pad, shuffled_batches
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor, analyze_trees
from gumun.parsing.settings import ParserSettings, TrainingSettings
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.finetune import BaseParser
from gumun.parsing.training.identity import identify, v1_checkpoint_name
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.optimizer import Optimizer, restore
from gumun.parsing.treebanks.tree import Tree
from gumun.pretrain.devices import autocast, choose_device, choose_kernels
from gumun.pretrain.settings import ComputeSettings

Epoch = dict[str, float]

# Saving after every short epoch would cost more than the epochs that a kill loses.
SECONDS_BETWEEN_SAVES = 60.0
MIN_DEV_SENTENCES = 50
RERANKER_REVISION = 3

log = logging.getLogger(__name__)
TEMPERATURES = (2 ** (np.arange(-16, 25) / 8)).round(2).tolist()


@dataclass(frozen=True)
class Trained:
    """`left_out` counts the training trees that the decoder cannot produce."""

    predictor: Predictor
    network: Network
    history: list[Epoch]
    best: Epoch
    left_out: int
    learnt_dev: bool = False


def train_parser(
    settings: ParserSettings,
    train: Sequence[Tree],
    dev: Sequence[Tree],
    *,
    silver: Sequence[Tree] = (),
    dictionary: UserDictionary = NO_WORDS,
    compute: ComputeSettings,
    checkpoints: Path,
    cache: Path,
    adopted: int = 1,
) -> Trained:
    """Train until `patience` epochs bring no gain. A second call resumes, or reloads the result.

    `checkpoints` is this parser's own folder; `cache` holds frozen encoders' states for all.
    `adopted` is the stage's revision in the workspace.
    """
    start = BaseParser.load(settings)
    if start and not settings.training.epochs:
        return _without_training(start, dev)
    if start:
        settings, dictionary = start.settings, start.predictor.dictionary | dictionary
    # A few dev sentences would choose an epoch by chance, and each is a correction to learn.
    learns_dev = bool(start and settings.training.gold_repeats) and len(dev) < MIN_DEV_SENTENCES
    sides = {"training": train, "silver": silver, "dev": dev}
    if adopted < RERANKER_REVISION and _began_before(
        settings, sides, dictionary, checkpoints, adopted
    ):
        settings, learns_dev = _without_reranker(settings), False
    if learns_dev:
        train = [*train, *dev]
        settings = replace(settings, training=replace(settings.training, stop_on="never"))
    trees = [*train, *silver]
    analyses, dev_analyses = (analyze_trees(some, settings, dictionary) for some in (trees, dev))
    predictor, network = (
        start.extend(settings, trees, analyses) if start else new_parser(settings, trees, analyses)
    )
    predictor = replace(predictor, dictionary=dictionary)
    identity = identify(settings, sides, [*analyses, *dev_analyses], adopted)
    run = Checkpoints(
        checkpoints, identity, kept=compute.checkpoints_kept, set_aside_gb=compute.set_aside_gb
    )
    if adopted == 1 and any(checkpoints.glob("*.v1.pt")):
        file = checkpoints / v1_checkpoint_name(settings, trees, len(train), dev, network)
        if file.exists() and (state := read_state(file)):
            run.import_file(file, state["optimizer"]["counts"][0])
    state = run.resume()

    network.move(choose_device(compute))
    held_out = Dataset.prepare(dev, dev_analyses, predictor, network, cache)
    if not state or "optimizer" in state:  # A finished run's checkpoint has no optimiser.
        gold = Dataset.prepare(trees, analyses, predictor, network, cache)
        repeats = settings.training.gold_repeats
        epoch = [n for n in gold.decodable for _ in range(repeats if n < len(train) else 1)]
        with choose_kernels(compute):
            state = _Trainer(predictor, network, gold, epoch, held_out, compute).fit(run, state)
    run.finish()
    restore(network.eval(), state["kept"])
    history, best = state["history"], _best(state["history"], settings.training)
    unseen = [held_out]
    if not settings.training.gold_repeats:
        # These are many, but a teacher may have learnt them, and passed some of that on.
        unseen.append(Dataset.prepare(train, analyses[: len(train)], predictor, network, cache))
    if not learns_dev:
        predictor = calibrate(predictor, *unseen)
    return Trained(predictor, network, history, best, state["left_out"], learns_dev)


def _began_before(
    settings: ParserSettings,
    sides: dict[str, Sequence[Tree]],
    dictionary: UserDictionary,
    checkpoints: Path,
    adopted: int,
) -> bool:
    """Whether a release without the reranker left a checkpoint of this run, which is to resume."""
    if not any(checkpoints.glob("*")):
        return False
    earlier = _without_reranker(settings)
    analyses = [
        one for trees in sides.values() for one in analyze_trees(trees, earlier, dictionary)
    ]
    key = identify(earlier, sides, analyses, adopted).key
    return (checkpoints / key).is_dir() or (adopted == 1 and any(checkpoints.glob("*.v1.pt")))


def _without_reranker(settings: ParserSettings) -> ParserSettings:
    return replace(settings, features=replace(settings.features, reranker=False))


def _without_training(start: BaseParser, dev: Sequence[Tree]) -> Trained:
    """The parser unchanged, as a baseline for those that are fine-tuned from it."""
    uas, las = attachment_scores(dev, start.predictor.reparse(dev))
    scores: Epoch = {"epoch": 0, "dev_uas": uas, "dev_las": las}
    return Trained(start.predictor, start.network, [scores], scores, 0)


def _best(history: Sequence[Epoch], settings: TrainingSettings) -> Epoch:
    if settings.stop_on == "never":
        return history[-1]
    if settings.stop_on == "loss":
        return min(history, key=lambda epoch: epoch["dev_loss"])
    return max(history, key=lambda epoch: epoch["dev_las"])


class _Trainer:
    """`epoch` lists the indices in `train` of the sentences that one epoch reads."""

    def __init__(
        self,
        predictor: Predictor,
        network: Network,
        train: Dataset,
        epoch: Sequence[int],
        dev: Dataset,
        compute: ComputeSettings,
    ) -> None:
        self.predictor, self.network = predictor, network
        self.settings = predictor.settings.training
        self.train, self.epoch, self.dev = train, epoch, dev
        self.autocast = autocast(compute, choose_device(compute))
        steps = math.ceil(len(epoch) / self.settings.batch)
        affordable = (self.settings.most_steps or self.settings.epochs * steps) // steps
        self.epochs = max(1, min(self.settings.epochs, affordable))
        self.optimizer = Optimizer(network, self.settings, self.epochs * steps)

    def fit(self, run: Checkpoints, saved: State | None) -> State:
        """Train on from `saved`. Returns the last checkpoint, which holds only the result."""
        optimizer, history, best, saved_at = self.optimizer, [], [], time.monotonic()
        if saved:
            optimizer.load_state_dict(saved["optimizer"])
            history, best = saved["history"], saved["kept"]
        progress = Progress("train", optimizer.steps, done=optimizer.step_count)
        for epoch in range(len(history) + 1, self.epochs + 1):
            losses = []
            for step_loss in self._steps(epoch):
                losses.append(step_loss)
                progress.advance()
            loss = round(fmean(torch.stack(losses).tolist()), 4)
            with optimizer.averaged():
                history.append({"epoch": epoch, "loss": loss, **self._dev()})
                since_best = epoch - _best(history, self.settings)["epoch"]
                best = best if since_best else optimizer.snapshot()
            progress.advance(0, epoch=epoch, loss=loss, dev_las=history[-1]["dev_las"])
            log.info("epoch %(epoch)d: loss %(loss)s, dev LAS %(dev_las)s", history[-1])
            if since_best >= self.settings.patience:
                break
            if since_best:
                optimizer.plateaus += 1
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES and epoch < self.epochs:
                state = {"optimizer": optimizer.state_dict(), "history": history, "kept": best}
                run.save(optimizer.step_count, state)
                saved_at = time.monotonic()
        progress.close()
        left_out = len(self.train.trees) - len(self.train.decodable)
        result = {"history": history, "kept": best, "left_out": left_out}
        run.save(optimizer.step_count, result)
        return result

    def _steps(self, epoch: int) -> Iterator[torch.Tensor]:
        """One pass, the same whether or not the run was resumed. Yields the loss of an eojeol."""
        settings = self.settings
        torch.manual_seed(settings.seed * 100_003 + epoch)
        self.network.train()
        examples = [self.train.examples[number] for number in self.epoch]
        costs = [example.cost for example in examples]
        # Dividing by a batch's own eojeols would weigh those of short sentences more.
        eojeols = settings.batch * fmean(map(len, examples))
        for places in shuffled_batches(costs, settings.batch, (settings.seed, epoch)):
            numbers = [self.epoch[place] for place in places]
            with self.autocast:
                loss = self.train.loss(numbers, self.network, self._loss_settings())
            self.optimizer.step(loss / eojeols)
            yield loss.detach().nan_to_num(0, 0, 0) / eojeols

    def _loss_settings(self) -> TrainingSettings:
        """Warm up with MGP: early on, the hinge is smallest for equal scores, and can stall."""
        early = self.optimizer.step_count < self.settings.mgp_steps
        return replace(self.settings, loss="mgp") if early else self.settings

    @torch.no_grad()
    def _dev(self) -> Epoch:
        self.network.eval()
        dev, size = self.dev, self.settings.batch
        predicted = [
            replace(tree, heads=tuple(arcs.heads), labels=tuple(arcs.labels))
            for tree, arcs in zip(dev.trees, self.predictor.predict(dev.examples), strict=True)
        ]
        uas, las = attachment_scores(dev.trees, predicted)
        scores = {"dev_uas": uas, "dev_las": las}
        if self.settings.stop_on == "loss":
            batches = (dev.decodable[at : at + size] for at in range(0, len(dev.decodable), size))
            loss = sum(dev.loss(numbers, self.network, self.settings).item() for numbers in batches)
            scores["dev_loss"] = round(loss / sum(map(len, dev.trees)), 4)
        return scores


def calibrate(predictor: Predictor, *unseen: Dataset) -> Predictor:
    """The predictor with the temperature of least log loss. Its trees stay the same.

    Each set of trees counts equally, whatever its size.
    """
    candidates = [replace(predictor, temperature=temperature) for temperature in TEMPERATURES]
    losses = np.zeros(len(candidates))
    for trees in unseen:
        share = 1 / sum(map(len, trees.examples))
        for numbers, scores, lengths, _ in predictor.scored(trees.examples):
            heads = predictor.decode(scores, lengths)
            right = heads == pad([trees.heads[number] for number in numbers])
            probs = np.stack([one.confidences(scores, lengths, heads) for one in candidates])
            words = np.arange(heads.shape[1]) < lengths[:, None]
            losses -= share * np.log(np.where(right, probs, 1 - probs).clip(1e-6))[:, words].sum(1)
    return candidates[losses.argmin()]
