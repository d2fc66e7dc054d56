"""Whether the probe ranks encoders as they are listed, worst first, for each of several seeds.

python benchmarks/probe_ranking.py TASK ENCODER... [--seeds 3]

TASK is a task's file, or an analysed corpus to draw one from. Random weights of the first
encoder's shape lead the list. A trained encoder's states are read once, for all seeds.
"""

import argparse
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.base.dictionary import NO_WORDS
from gumun.parsing.models.pretrained import load_encoder, random_like
from gumun.parsing.probe.corpus_task import update_corpus_task
from gumun.parsing.probe.results import Results, compare
from gumun.parsing.probe.scoring import encode_items, read_states, score_states
from gumun.parsing.probe.settings import ProbeSettings
from gumun.parsing.probe.tasks import Task


def find_task(path: Path) -> Task:
    if path.is_file():
        return Task.read(path)
    with TemporaryDirectory() as scratch:
        file, sentences = Path(scratch, "task.json"), ProbeSettings().sentences
        update_corpus_task(path, file, sentences=sentences, blocklist=Path(scratch, "none"))
        return Task.read(file)


def probe(task: Task, folder: Path, seeds: int, *, untrained: bool) -> list[Results]:
    """Prints the encoder's row: its scores, and the CPU seconds up to the first of them."""
    start, results, seconds = time.process_time(), [], 0.0
    encoder, reader = load_encoder(folder)
    pieces = encode_items(task.items, reader, NO_WORDS)
    for seed in range(seeds):
        if untrained or not seed:
            model = random_like(encoder, seed) if untrained else encoder
            states = read_states(model, pieces, pooled=not task.items[0].heads)
        results.append(Results({"task": score_states(task, states, seed)}))
        seconds = seconds or time.process_time() - start
    name = "random weights" if untrained else folder.name
    scores = " | ".join(f"{result.score:.2f}" for result in results)
    print(f"| {name} | {scores} | {seconds:.0f} |", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("encoders", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    task, seeds = find_task(options.task), options.seeds

    print("| encoder |", *(f"seed {seed} |" for seed in range(seeds)), "CPU seconds |")
    rows = [probe(task, options.encoders[0], seeds, untrained=True)]
    rows += [probe(task, folder, seeds, untrained=False) for folder in options.encoders]
    ranked = True
    for folder, (worse, better) in zip(options.encoders, pairwise(rows), strict=True):
        leads = [compare(*pair).mean for pair in zip(better, worse, strict=True)]
        ranked &= all(one.lead > 0 for one in leads)
        spelt = "; ".join(f"{one.lead:+.2f} ({one.low:+.2f} to {one.high:+.2f})" for one in leads)
        print(f"{folder.name} over the row above: {spelt}")
    sys.exit(0 if ranked else "The probe does not rank them in this order.")


if __name__ == "__main__":
    main()
