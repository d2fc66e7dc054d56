from functools import cache
from itertools import product

import numpy as np
import pytest
import torch

from gumun.parsing.decoders.head_final import decode_beam, decode_head_final
from gumun.parsing.decoders.marginals import head_final_marginals, spanning_marginals
from gumun.parsing.decoders.spanning import decode_spanning
from gumun.parsing.models.losses import tree_crf
from gumun.parsing.treebanks.tree import BadTree, Tree

LENGTHS = np.array([1, 2, 3, 4, 5, 5, 5])


@cache
def all_trees(words, head_final):
    """By brute force: [trees, words], with the root pointing at itself."""
    found = []
    for heads in product(range(words), repeat=words):
        numbered = tuple(0 if head == word else head + 1 for word, head in enumerate(heads))
        try:
            Tree(("w",) * words, numbered, ("X",) * words, ((),) * words)
        except BadTree:
            continue
        arcs = list(enumerate(heads))[:-1]
        crosses = any(a < c < b < d for a, b in arcs for c, d in arcs)
        if not head_final or (all(a < b for a, b in arcs) and not crosses):
            found.append(heads)
    return np.array(found)


def totals(scores, words, head_final):
    trees = all_trees(words, head_final)
    return trees, scores[np.arange(words), trees].sum(1)


@pytest.fixture(params=range(10))
def scores(request):
    return 3 * np.random.default_rng(request.param).normal(size=(len(LENGTHS), 5, 5))


def test_brute_force_counts_catalan_and_cayley():
    assert (len(all_trees(5, True)), len(all_trees(5, False))) == (14, 5**4)


@pytest.mark.parametrize(
    ("decode", "head_final"),
    [
        (decode_head_final, True),
        (lambda *batch: decode_beam(*batch, beam=14), True),
        (decode_spanning, False),
    ],
)
def test_decoders_find_the_best_tree(scores, decode, head_final):
    for row, heads, words in zip(scores, decode(scores, LENGTHS), LENGTHS, strict=True):
        trees, weights = totals(row, words, head_final)
        assert heads[:words].tolist() == trees[weights.argmax()].tolist()


def test_a_beam_of_one_still_gives_a_tree(scores):
    for heads, words in zip(decode_beam(scores, LENGTHS, beam=1), LENGTHS, strict=True):
        assert heads[:words].tolist() in all_trees(words, True).tolist()


@pytest.mark.parametrize(
    ("marginals", "head_final"), [(head_final_marginals, True), (spanning_marginals, False)]
)
def test_marginals_are_shares_of_all_trees(scores, marginals, head_final):
    for row, found, words in zip(scores, marginals(scores, LENGTHS), LENGTHS, strict=True):
        trees, weights = totals(row, words, head_final)
        expected = np.einsum("t,twh->wh", np.exp(weights), np.eye(words)[trees])
        assert found[:words, :words] == pytest.approx(expected / np.exp(weights).sum(), abs=1e-4)


def test_the_crf_loss_is_the_gold_tree_s_share(scores):
    gold = decode_beam(-scores, LENGTHS)
    losses = tree_crf(*map(torch.tensor, (scores, gold, np.arange(5) < LENGTHS[:, None])))
    for row, heads, words, loss in zip(scores, gold, LENGTHS, losses.tolist(), strict=True):
        own = row[np.arange(words), heads[:words]].sum()
        assert loss == pytest.approx(np.logaddexp.reduce(totals(row, words, True)[1]) - own)


def by_spans(scores, combine):
    """The score of all trees by their roots' leftmost dependents, which the decoders do not use."""
    spans = np.zeros_like(scores)
    for last in range(len(scores)):
        for first in reversed(range(last)):
            left, right = spans[first, first:last], spans[first + 1 : last + 1, last]
            spans[first, last] = combine(left + scores[first:last, last] + right)
    return spans[0, -1]


@pytest.mark.parametrize("spread", [0.1, 3, 12])
def test_long_sentences_are_decoded_and_weighed_exactly(spread, monkeypatch):
    random, lengths = np.random.default_rng(0), np.array([90, 41, 1])
    scores = spread * random.normal(size=(3, 90, 90))
    found = head_final_marginals(scores, lengths)
    for row, heads, shares, words in zip(
        scores, decode_head_final(scores, lengths), found, lengths, strict=True
    ):
        own, step = row[:words, :words], 1e-6 * random.normal(size=(words, words))
        assert own[np.arange(words - 1), heads[: words - 1]].sum() == pytest.approx(
            by_spans(own, np.max)
        )
        before, after = (by_spans(some, np.logaddexp.reduce) for some in (own, own + step))
        gain = np.triu(shares[:words, :words] * step, 1).sum()
        assert gain == pytest.approx(after - before, abs=1e-9)
    monkeypatch.setattr("gumun.parsing.decoders.marginals.TILE", 13)
    assert np.allclose(head_final_marginals(scores, lengths), found)


@pytest.mark.parametrize("words", [100, 300])
def test_scores_of_any_size_give_probabilities(words):
    scores = 1e4 * np.random.default_rng(0).normal(size=(1, words, words)).astype(np.float32)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert np.allclose(head_final_marginals(scores, np.array([words])).sum(2), 1, atol=1e-3)


def test_a_tie_goes_to_the_farthest_head():
    assert decode_head_final(np.zeros((1, 4, 4)), np.array([4])).tolist() == [[3, 3, 3, 3]]
