from types import SimpleNamespace

import numpy as np
import pytest
import torch
from building import FP32, small_recipe

from gumun.base.errors import GumunError
from gumun.pretrain.data.packed import DOCUMENT, INSIDE, SENTENCE, Extent
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.tokenization import SpecialIds
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer

SPECIAL, PIECES, WORDS = SpecialIds(*range(5)), 45, 30


def corpus_with_an_order(documents=3000):
    """Two sentences each. Half of the pieces are commoner in the first, but not at its ends."""
    random = np.random.default_rng(0)
    shares = np.pad([[0.75] * (WORDS - 8), [0.25] * (WORDS - 8)], [(0, 0), (4, 4)], "constant")
    early = random.random((documents, 2 * WORDS)) < np.where(shares, shares, 0.5).flatten()
    words = 5 + 20 * early + random.integers(20, size=early.shape)
    tokens = np.pad(words, [(0, 0), (0, 1)], constant_values=SPECIAL.sep).flatten()
    boundaries = np.tile([*[SENTENCE, *[INSIDE] * (WORDS - 1)] * 2, DOCUMENT], documents)
    return SimpleNamespace(
        tokens=tokens,
        boundaries=boundaries.astype(np.uint8),
        sources={"a": Extent(0, len(tokens) * 9 // 10, len(tokens), documents)},
        special=SPECIAL,
        pieces=PIECES,
        unigram_log_probs=lambda: np.full(PIECES, -np.log(PIECES)),
    )


@pytest.mark.parametrize("layer_groups", [1, 2])
def test_a_small_albert_learns_an_order_that_only_whole_segments_show(layer_groups):
    shape = {"embedding_width": 32, "hidden_width": 32, "heads": 4, "layers": 2, "length": 64}
    recipe = small_recipe(
        "albert", initialization="segments", layer_groups=layer_groups, steps=60, batch=16, **shape
    )
    corpus = corpus_with_an_order()
    objective = build_objective(recipe, corpus, None)
    trainer = Trainer(objective, corpus, recipe, FP32, torch.device("cpu"), Ranks())
    for step in range(recipe.steps):
        trainer.step(step)
    assert trainer.evaluate()["order_accuracy"] > 0.85


@pytest.mark.parametrize(("objective", "heads"), [("electra", 4), ("albert", 2)])
def test_a_model_with_no_use_or_no_heads_for_it_is_refused(objective, heads):
    with pytest.raises(GumunError, match="an ALBERT with 3 or more heads"):
        small_recipe(objective, initialization="segments", heads=heads)
