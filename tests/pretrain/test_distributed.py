"""Two gloo ranks, as threads of this process."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from building import FP32, small_recipe

from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.training import distributed
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer


@pytest.mark.parametrize(("name", "batch"), [("electra", 7), ("albert", 7), ("electra", 1)])
def test_two_ranks_sum_the_gradient_during_the_backward_pass(packed, monkeypatch, name, batch):
    """With a batch of 1, the first rank has no row."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setattr(distributed, "BUCKET_BYTES", 2000)
    corpus, recipe = PackedCorpus(packed), small_recipe(name, batch=batch, layers=2)
    compute = replace(FP32, micro_batch_tokens=64)
    alone, *pair = (
        Trainer(
            build_objective(recipe, corpus, None), corpus, recipe, compute, torch.device("cpu"), r
        )
        for r in (Ranks(), Ranks(0, 2), Ranks(1, 2))
    )
    store, own = dist.HashStore(), threading.local()

    def all_reduce(tensor, async_op):
        own.events.append("sent")
        return own.group.allreduce([tensor])

    def work(trainer):
        own.group = dist.ProcessGroupGloo(store, trainer.ranks.index, 2, timedelta(seconds=120))
        own.events = []
        words = trainer.objective.encoder.get_input_embeddings().weight
        words.register_hook(lambda _: own.events.append("reached the embeddings"))
        trainer.accumulate(3)
        return own.events

    monkeypatch.setattr(dist, "all_reduce", all_reduce)
    with ThreadPoolExecutor(2) as pool:
        _, events = pool.map(work, pair)
    alone.accumulate(3)
    first, second = (trainer.optimizer.gradient for trainer in pair)
    assert first.equal(second)
    torch.testing.assert_close(first, alone.optimizer.gradient, atol=1e-5, rtol=1e-4)
    sent_after_the_pass = events[::-1].index("reached the embeddings")
    assert sent_after_the_pass < events.count("sent") / 2
