"""A probe's results, item by item, and the significance of a difference between encoders."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gumun.base.atomic import write_atomically
from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.parsing.evaluation.significance import Difference

FORMAT = 1


class Outcome(NamedTuple):
    """For each tested item of a task, how many answers were `right`, of those `asked`.

    Two outcomes have one `key` if they come from the same items, seed and method.
    """

    key: str
    right: list[int]
    asked: list[int]

    @property
    def score(self) -> float:
        """LAS for trees, and accuracy for labels, in points."""
        return 100 * sum(self.right) / sum(self.asked)


@dataclass(frozen=True)
class Results:
    """One encoder's outcome on each task. They hold no text."""

    tasks: dict[str, Outcome]

    @property
    def score(self) -> float:
        """The mean over the tasks."""
        return round(fmean(outcome.score for outcome in self.tasks.values()), 2)

    @property
    def scores(self) -> dict[str, float]:
        return {name: round(outcome.score, 2) for name, outcome in self.tasks.items()}

    @property
    def key(self) -> str:
        """Only results of one key can be compared."""
        return digest(sorted((name, outcome.key) for name, outcome in self.tasks.items()))[:16]

    def write(self, path: Path) -> None:
        tasks = {name: outcome._asdict() for name, outcome in self.tasks.items()}
        write_atomically(path, json.dumps({"format": FORMAT, "tasks": tasks}).encode() + b"\n")

    @classmethod
    def read(cls, path: Path) -> "Results":
        try:
            saved = json.loads(path.read_bytes())
            require(saved["format"] <= FORMAT, f"{path} was saved by a later gumun; upgrade")
            return cls({name: Outcome(**outcome) for name, outcome in saved["tasks"].items()})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GumunError(f"{path} is missing or damaged; run `dvc repro`") from error


class Comparison(NamedTuple):
    mean: Difference
    tasks: dict[str, Difference]


def compare(first: Results, second: Results, *, samples: int = 10_000) -> Comparison:
    """The lead of `first` over `second`, by a paired bootstrap over each task's items."""
    require(
        first.key == second.key,
        "the two encoders were probed on different items or seeds; probe both on today's",
    )
    random, leads = np.random.default_rng(0), {}
    for name, outcome in sorted(first.tasks.items()):
        gains, asked = np.subtract(outcome.right, second.tasks[name].right), np.array(outcome.asked)
        draws = (random.integers(len(asked), size=len(asked)) for _ in range(samples))
        drawn = [gains[draw].sum() / asked[draw].sum() for draw in draws]
        leads[name] = 100 * np.array([gains.sum() / asked.sum(), *drawn])
    mean = np.mean(list(leads.values()), axis=0)
    tasks = {name: Difference.of(own[0], own[1:]) for name, own in leads.items()}
    return Comparison(Difference.of(mean[0], mean[1:]), tasks)
