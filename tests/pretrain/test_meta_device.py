"""A GPU's code path on the `meta` device, which has shapes and no numbers.

It finds a tensor left on the CPU, and a wait for the device. It skips autocast, cuDNN and NCCL.
"""

import traceback
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module

import pytest
import torch
from building import small_recipe
from hub_models import KINDS, hub_encoder
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gumun.base.errors import GumunError
from gumun.base.morphemes import analyze
from gumun.parsing.settings import ParserSettings
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.trainer import _Trainer
from gumun.pretrain import devices
from gumun.pretrain.continuing import fit_recipe
from gumun.pretrain.data import batches
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling import layers
from gumun.pretrain.modeling.models import build_objective, load_objective
from gumun.pretrain.modeling.objectives import passage_mask
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer

META, aten = torch.device("meta"), torch.ops.aten
COMPUTE = ComputeSettings(precision="bf16", compile=False, micro_batch_tokens=64)


class LikeAGpu(TorchDispatchMode):
    """Refuses mixed devices, and lists the host's waits. What the host reads is all ones."""

    def __init__(self):
        super().__init__()
        self.calls, self.waits = Counter(), []

    def __torch_dispatch__(self, op, _, args=(), kwargs=None):
        kwargs = kwargs or {}
        self.calls[op.overloadpacket] += 1
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        target = kwargs.get("device") if op is aten._to_copy.default else None
        if target and target != tensors[0].device:
            if not kwargs.get("non_blocking"):
                self._wait()
            return torch.ones(
                args[0].shape, dtype=kwargs.get("dtype", args[0].dtype), device=target
            )
        if op is aten._local_scalar_dense.default and args[0].is_meta:
            self._wait()
            return torch.ones((), dtype=args[0].dtype).item()
        assert len({one.device for one in tensors if one.ndim}) < 2, f"{op} mixes devices"
        return op(*args, **kwargs)

    def _wait(self):
        self.waits.append("".join(traceback.format_stack(limit=8)))


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(
        import_module("torch.optim.adam"), "_device_dtype_check_for_fused", lambda _: None
    )
    monkeypatch.setattr(layers, "has_flash_attention", lambda *_: True)
    monkeypatch.setitem(batches.PREFETCHED, "meta", 2)


@pytest.mark.parametrize(
    "kind", ["albert", "electra", "bert", "roberta", "deberta-v2", "modernbert"]
)
def test_a_step_of_pretraining_stays_on_the_device_and_never_waits(packed, tmp_path, kind):
    corpus = PackedCorpus(packed)
    recipe = small_recipe("albert", layers=2, batch=2, dropout=0.1, initialization="stock")
    if kind in KINDS:
        shape = {"num_hidden_layers": 2, "max_position_embeddings": 40}
        start = hub_encoder(kind, tmp_path, **KINDS[kind] | shape)
        recipe = fit_recipe(recipe, start)
        objective = load_objective(recipe, start, corpus.special)
    else:
        recipe = replace(recipe, objective=kind, rivals=50)
        objective = build_objective(recipe, corpus, None)
    with LikeAGpu():
        trainer = Trainer(objective, corpus, recipe, COMPUTE, META, Ranks())
    with LikeAGpu() as device:
        metrics = trainer.step(0)
        # transformers' DeBERTa copies a constant to the device.
        assert not [wait for wait in device.waits if "make_log_bucket_position" not in wait]
        assert "masked_loss" in trainer.outcome(0, metrics)[0]
    assert bool(device.calls[aten._flash_attention_backward]) == bool(layers.find_layers(objective))
    if kind == "electra":
        with device:
            assert trainer.evaluate("reviews")["unigram_loss"]
        assert device.waits


@pytest.mark.parametrize(
    ("scorer", "loss"), [("biaffine", "crf"), ("pointer", "hinge"), ("non-autoregressive", "ce")]
)
def test_a_step_of_a_parser_stays_on_the_device_and_never_waits(
    encoders, trees, tmp_path, scorer, loss
):
    sections = {
        "features": {"morpheme_width": 4, "character_width": 4},
        "network": {"scorer": scorer, "lstm_layers": 1, "transformer_layers": 1},
        "training": {"loss": loss, "averaging": 0.9},
    }
    settings = ParserSettings.from_json({"encoder": str(encoders / "electra"), **sections})
    trees = sorted(trees, key=len)[:2]
    predictor, network = new_parser(settings, trees, analyses := analyze([t.forms for t in trees]))
    network.move(META)
    dataset = Dataset.prepare(trees, analyses, predictor, network, tmp_path)
    trainer = _Trainer(predictor, network, dataset, [0, 1], dataset, COMPUTE)
    with LikeAGpu() as device:
        assert [loss.device for loss in trainer._steps(1)] == [META]
        assert not device.waits, device.waits[0]
        assert len(predictor.predict(dataset.examples)) == 2


def test_flash_attention_is_given_each_passage(packed, monkeypatch):
    def kernel(query, key, value, starts, *_, **__):
        parts = (part.split(starts.diff().tolist()) for part in (query, key, value))
        own = ([one.transpose(0, 1) for one in passage] for passage in zip(*parts, strict=True))
        return [torch.cat([layers.cpu_attention(*one, None, 0).transpose(0, 1) for one in own])]

    monkeypatch.setattr(aten, "_flash_attention_forward", kernel)
    batch = Batches(PackedCorpus(packed), small_recipe("albert"), 32).read(range(8))
    given = torch.randn(3, 8, 2, 32, 4)
    masked = layers.cpu_attention(*given, passage_mask(batch.position_ids), 0)
    torch.testing.assert_close(layers.flash_attention(*given, batch.starts, 0), masked)


def test_a_gpu_that_torch_cannot_use_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(GumunError, match="update the NVIDIA driver"):
        devices.choose_device(ComputeSettings())
    assert devices.describe_device(ComputeSettings(device="cpu")).startswith("the CPU")
