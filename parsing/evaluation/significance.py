"""Significance of the difference between two parsers, by a paired bootstrap."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from gumun.parsing.evaluation.scores import pair_arcs
from gumun.parsing.treebanks.tree import Tree


class Difference(NamedTuple):
    """A difference in points, its 95% confidence interval, and its two-sided p-value."""

    lead: float
    low: float
    high: float
    p: float

    @classmethod
    def of(cls, lead: float, resampled: np.ndarray) -> "Difference":
        """From the lead that was measured, and those of the bootstrap's samples."""
        lead, low, high = np.round([lead, *np.percentile(resampled, [2.5, 97.5])], 2).tolist()
        against = int(min((resampled <= 0).sum(), (resampled >= 0).sum()))
        return cls(lead, low, high, round(min(1.0, 2 * (against + 1) / (len(resampled) + 1)), 4))


def paired_bootstrap(
    gold: Sequence[Tree],
    first: Sequence[Sequence[Tree]],
    second: Sequence[Sequence[Tree]],
    *,
    samples: int = 10_000,
    seed: int = 0,
) -> dict[str, Difference]:
    """The lead of `first` over `second` in `uas` and `las`, over resampled sentences.

    Each is one run or several, such as seeds, whose right arcs are averaged.
    """
    ours, theirs = (
        np.mean([_correct_arcs(gold, run) for run in runs], 0) for runs in (first, second)
    )
    random = np.random.default_rng(seed)
    draws = (random.integers(len(gold), size=len(gold)) for _ in range(samples))
    leads = np.array([_scores(ours[draw]) - _scores(theirs[draw]) for draw in draws])
    uas, las = map(Difference.of, _scores(ours) - _scores(theirs), leads.T)
    return {"uas": uas, "las": las}


def mean_and_spread(scores: Sequence[float]) -> str:
    """The mean over seeds, with the sample standard deviation where there are several."""
    return f"{fmean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if len(scores) > 1 else "")


def _scores(counts: np.ndarray) -> np.ndarray:
    *right, words = counts.sum(0)
    return 100 * np.array(right) / words


def _correct_arcs(gold: Sequence[Tree], predicted: Sequence[Tree]) -> np.ndarray:
    """[sentences, 3]: the right heads, those with the right label, and the words of a side."""
    return np.array(
        [
            np.sum([(arc.attached, arc.labelled, arc.sides / 2) for arc in arcs], 0)
            for arcs in pair_arcs(gold, predicted)
        ]
    )
