"""Word vectors by SVD of positive PMI. They take seconds, and save thousands of steps.

Each side and distance has contexts of its own, so words are alike if they fill the same place in a
sentence, and not if they share a topic (Levy et al. 2015).
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

CONTEXTS = 4096
# PMI overrates rare contexts, unless their counts are flattened by such a power.
_CONTEXT_SMOOTHING = 0.75


class CooccurrenceCounts:
    """How often each word has each of the commonest beside it. A word's number is its rank."""

    def __init__(self, words: int, window: int) -> None:
        self._shape = words, min(words, CONTEXTS)
        self._offsets = [side * far for far in range(1, window + 1) for side in (-1, 1)]
        self._counts = [self._count_cells(np.empty(0, np.int64)) for _ in self._offsets]

    def add(self, rows: NDArray[np.int64]) -> None:
        """rows: [rows, length] of running text. A number past the last word's is not counted."""
        words, contexts = self._shape
        for number, offset in enumerate(self._offsets):
            text = rows if offset > 0 else rows[:, ::-1]
            own, beside = text[:, : -abs(offset)], text[:, abs(offset) :]
            cells = (own * contexts + beside)[(own < words) & (beside < contexts)]
            self._counts[number] = (self._counts[number] + self._count_cells(cells)).coalesce()

    def vectors(self, width: int) -> Tensor:
        """The truncated SVD of the words' positive PMI with their contexts.

        Returns [words, width], with variance 1 in each row, or 0 for a word that was not seen.
        """
        sides = zip(self._counts, self._offsets, strict=True)
        pmi = torch.cat([_pmi(counts) / abs(offset) ** 0.5 for counts, offset in sides], 1)
        pmi = pmi.coalesce()
        words, values = pmi.indices()[0], pmi.values()
        norms = torch.bincount(words, values.square(), minlength=len(pmi)).sqrt()
        values /= norms[words]
        left, sizes, _ = torch.svd_lowrank(pmi, min(width + 16, *pmi.shape), niter=3)
        # The first direction is only frequency.
        vectors = (left * sizes.sqrt())[:, 1 : width + 1] * (norms > 0)[:, None]
        return F.normalize(F.pad(vectors, (0, width - vectors.size(1))), dim=1) * width**0.5

    def _count_cells(self, cells: NDArray[np.int64]) -> Tensor:
        distinct, counts = np.unique(cells, return_counts=True)
        places = torch.from_numpy(np.stack(np.divmod(distinct, self._shape[1])))
        return _sparse(places, torch.from_numpy(counts), self._shape)


def _pmi(counts: Tensor) -> Tensor:
    """Pointwise mutual information, where it is above 0. Both are sparse: [words, contexts]."""
    (words, contexts), seen = counts.indices(), counts.values().double()
    shares = torch.bincount(contexts, seen) ** _CONTEXT_SMOOTHING
    expected = torch.bincount(words, seen)[words] * shares[contexts] / shares.sum()
    pmi = (seen / expected).log().float()
    return _sparse(counts.indices()[:, pmi > 0], pmi[pmi > 0], counts.shape)


def _sparse(places: Tensor, values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """places: [2, n], distinct and in order."""
    return torch.sparse_coo_tensor(places, values, shape, is_coalesced=True, check_invariants=False)
