"""What starting from the bundled parser gains on 200 trees, beside the same network from nothing.

    python benchmarks/parser_teaching.py TRAIN DEV SCORED [MODEL]

200 trees are drawn from TRAIN, and 100 from DEV choose the epoch. Both are then scored on SCORED.
The one from nothing gets three times the epochs, and the rate that suits it on dev.
"""

import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.settings import ParserSettings, TrainingSettings
from gumun.parsing.storage.description import read_description
from gumun.parsing.storage.loading import BUNDLED
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.reading import read_trees
from gumun.pretrain.settings import ComputeSettings

TAUGHT = TrainingSettings(loss="auto", epochs=20, batch=8, learning_rate=0.003, averaging=0.95)
FROM_NOTHING = replace(TAUGHT, epochs=60, patience=20, learning_rate=0.006)


def main(train: str, dev: str, scored: str, model: str = str(BUNDLED)) -> None:
    draw, gold = random.Random(0).sample, read_trees(Path(scored))
    sides = draw(read_trees(Path(train)), 200), draw(read_trees(Path(dev)), 100)
    shape = read_description(Path(model)).settings
    for name, settings in {
        "taught": ParserSettings(start_from=model, training=TAUGHT),
        "from nothing": replace(shape, start_from="none", decoder="auto", training=FROM_NOTHING),
    }.items():
        started = time.process_time()
        with tempfile.TemporaryDirectory() as scratch:
            folders = {"checkpoints": Path(scratch, "checkpoints"), "cache": Path(scratch)}
            trained = train_parser(settings, *sides, compute=ComputeSettings(), **folders)
        seconds = time.process_time() - started
        uas, las = attachment_scores(gold, trained.predictor.reparse(gold))
        print(f"{name}: {uas} UAS / {las} LAS in {seconds:.0f} CPU seconds; {trained.best}")


if __name__ == "__main__":
    main(*sys.argv[1:])
