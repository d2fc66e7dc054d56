"""Three gloo ranks, forked from this process. With two, the order of a sum could not matter."""

import multiprocessing
import os
from dataclasses import replace

import pytest
import torch
import torch.distributed as dist
from building import FP32, small_recipe

from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.training.distributed import Ranks, join_ranks
from gumun.pretrain.training.trainer import Trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
CPU = torch.device("cpu")
RECIPES = [
    small_recipe("electra", batch=7, initialization="stock"),
    small_recipe("albert", batch=2, initialization="stock"),  # The first rank has no row.
]


def gradients(packed, recipe, ranks, steps):
    corpus, compute = PackedCorpus(packed), replace(FP32, micro_batch_tokens=64)
    trainer = Trainer(build_objective(recipe, corpus, None), corpus, recipe, compute, CPU, ranks)
    for step in steps:
        trainer.optimizer.gradient.zero_()
        trainer.accumulate(step)
    return trainer.optimizer.gradient


def run_rank(packed, folder, rank):
    os.environ |= {"LOCAL_RANK": str(rank), "RANK": str(rank), "WORLD_SIZE": "3"}
    os.environ |= {"GUMUN_RANKS": str(folder / "ranks"), "GLOO_SOCKET_IFNAME": "lo"}
    with join_ranks(CPU) as ranks:
        found = [[gradients(packed, r, ranks, steps) for steps in ([2, 3], [3])] for r in RECIPES]
    torch.save(found, folder / str(rank))


def test_ranks_sum_the_gradient_of_one_and_resume_bit_for_bit(packed, tmp_path):
    alone = [gradients(packed, recipe, Ranks(), [3]) for recipe in RECIPES]
    start = multiprocessing.get_context("fork").Process
    ranks = [start(target=run_rank, args=(packed, tmp_path, n), daemon=True) for n in range(3)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(120)
    first, *others = (torch.load(tmp_path / str(rank)) for rank in range(3))
    for own in others:
        torch.testing.assert_close(own, first, atol=0, rtol=0)
    for (unbroken, resumed), expected in zip(first, alone, strict=True):
        assert unbroken.equal(resumed)
        torch.testing.assert_close(unbroken, expected, atol=1e-5, rtol=1e-4)


def test_a_rank_that_fails_does_not_wait_for_the_others(monkeypatch):
    for name in ("LOCAL_RANK", "RANK", "WORLD_SIZE"):
        monkeypatch.setenv(name, "1")
    for name in ("init_process_group", "get_rank", "get_world_size"):
        monkeypatch.setattr(dist, name, lambda *_, **__: 1)
    monkeypatch.setattr(dist, "destroy_process_group", lambda: pytest.fail("this can hang"))
    with pytest.raises(ZeroDivisionError), join_ranks(CPU):
        raise ZeroDivisionError
