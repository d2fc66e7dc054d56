"""The vectors that the reranker's embeddings start from, counted in the corpus.

One half says where a morpheme stands. The other says which verbs take a noun, so what the network
learns of one noun carries over to others.
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from gumun.pretrain.data.analyzed import read_sentences, shards_by_source
from gumun.pretrain.settings import VectorSettings
from gumun.pretrain.vectors.build import ppmi_vectors
from gumun.pretrain.vectors.morphemes import choose_morphemes

WIDTH, MORPHEMES, CONTEXTS = 32, 50_000, 6_000
_NOUN = r"(\S+/NN[GP])"
_VERB = r"(?:\S+/MAG )*(\S+/V[VA]|\S+ 하/XS[VA])"
# Each finds a noun and one of its contexts.
_ARGUMENT = re.compile(rf" {_NOUN}(?=(?: 들/XSN)? (?:\S+/(J\w+) )?{_VERB})")
_MODIFIED = re.compile(rf" (\S+/V[VA]) \S+/ETM {_NOUN}")
_NEXT_NOUN = re.compile(rf" {_NOUN}(?= (?:\S+/(?:JC|SC) )?{_NOUN})")


def count_vectors(analyzed: Path) -> dict[str, Tensor]:
    """Each `form/TAG`'s vector of 2 × WIDTH, with a variance of 1 in each half that is known."""
    shards = [shard for some in shards_by_source(analyzed).values() for shard in some]
    settings = VectorSettings(dimensions=WIDTH, window=2, max_morphemes=MORPHEMES)
    morphemes = choose_morphemes(shards, settings)
    pairs = Counter()
    for batch in read_sentences(shards, "morphemes"):
        text = " " + "\n ".join(batch.to_pylist())
        pairs.update((noun, f"{case} {verb}") for noun, case, verb in _ARGUMENT.findall(text))
        pairs.update((noun, verb) for verb, noun in _MODIFIED.findall(text))
        for left, right in _NEXT_NOUN.findall(text):
            pairs.update([(left, right), (right, left)])
    halves = ppmi_vectors(shards, morphemes, settings)[0], _factored(pairs, list(morphemes))
    return dict(zip(morphemes, torch.cat(halves, dim=1), strict=True))


def _factored(pairs: Counter, morphemes: list[str]) -> Tensor:
    """The SVD of the pairs' positive PMI. A common noun weighs more in it than a rare one."""
    rows = {morpheme: row for row, morpheme in enumerate(morphemes)}
    common = Counter(context for _, context in pairs).most_common(CONTEXTS)
    columns = {context: column for column, (context, _) in enumerate(common)}
    cells = [(rows[a], columns[b], n) for (a, b), n in pairs.items() if a in rows and b in columns]
    row, column, seen = np.array(cells).T
    shares = np.bincount(column, seen) ** 0.75
    expected = np.bincount(row, seen)[row] * shares[column] / shares.sum()
    pmi = np.log(seen / expected).clip(0)
    pmi /= np.bincount(row, pmi**2)[row].clip(1e-6) ** 0.4
    size = len(rows), len(columns)
    matrix = torch.sparse_coo_tensor(np.stack([row, column]), pmi, size, check_invariants=True)
    left, sizes, _ = torch.svd_lowrank(matrix.float().coalesce(), WIDTH + 16, niter=4)
    known = torch.from_numpy(np.bincount(row, minlength=len(rows)) > 0)[:, None]
    return F.normalize((left * sizes.sqrt())[:, 1 : WIDTH + 1]) * known * WIDTH**0.5
