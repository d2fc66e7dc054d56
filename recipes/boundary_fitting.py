"""Logistic regression over string features, for the sentence and spacing models."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.base.boundaries.logistic import WEIGHT_SCALE, Model

BATCH, RATE, CAUTION = 8192, 0.3, 1.0


class Examples(NamedTuple):
    """`ids` is [examples, tables], and `names` has the features of each table by their ids."""

    ids: NDArray[np.int32]
    names: list[dict[str, int]]

    @classmethod
    def of(cls, rows: Iterable[tuple[str, ...]], width: int) -> "Examples":
        fresh, ids = count().__next__, array("i")
        names: list[dict[str, int]] = [defaultdict(fresh) for _ in range(width)]
        for row in rows:
            ids.extend(map(dict.__getitem__, names, row))
        return cls(np.frombuffer(ids, np.int32).reshape(-1, width), names)

    def fit(self, labels: NDArray, shares: NDArray, omitted: NDArray, features: int) -> Model:
        """A model of the strongest `features`, by their weight and how often they are seen.

        An example counts `shares` times. `omitted` is the chance that its writer leaves a true
        boundary unmarked, which makes a label of false less than sure.
        """
        counts = np.bincount(self.ids.ravel())
        weights = self._descend(labels, shares, omitted, counts >= 3, epochs=1)[1]
        worth = np.abs(weights) * np.minimum(counts, 1000) ** 0.3
        kept = worth >= np.sort(worth)[-min(features, len(worth))]
        return self._model(*self._descend(labels, shares, omitted, kept, epochs=3))

    def _descend(
        self, labels: NDArray, shares: NDArray, omitted: NDArray, allowed: NDArray, epochs: int
    ) -> tuple[float, NDArray]:
        """A bias and weights, by AdaGrad."""
        rng = np.random.default_rng(0)
        bias = float(np.log(shares[labels].sum() / shares[~labels].sum()))
        # Every feature that is not allowed goes to slot 0, whose weight stays at zero.
        slots = (np.cumsum(allowed) * allowed).astype(np.int32)
        weights, squares = np.zeros(allowed.sum() + 1), np.full(allowed.sum() + 1, CAUTION)
        for _ in range(epochs):
            for rows in np.array_split(rng.permutation(len(labels)), len(labels) // BATCH + 1):
                ids = slots[self.ids[rows]]
                chances = 1 / (1 + np.exp(-bias - weights[ids].sum(axis=1)))
                unmarked = chances * omitted[rows]
                truths = np.where(labels[rows], 1, unmarked / (unmarked + 1 - chances + 1e-12))
                errors = np.repeat((truths - chances) * shares[rows], ids.shape[1])
                gradient = np.bincount(ids.ravel(), errors, len(weights))
                gradient[0] = 0
                squares += gradient**2
                weights += RATE * gradient / np.sqrt(squares)
        return bias, weights[slots]

    def _model(self, bias: float, weights: NDArray) -> Model:
        steps = np.round(weights * WEIGHT_SCALE).astype(int).tolist()
        tables = [{key: steps[i] for key, i in own.items() if steps[i]} for own in self.names]
        return Model(round(bias * WEIGHT_SCALE), tables)
