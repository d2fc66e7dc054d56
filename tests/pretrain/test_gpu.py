"""These need a GPU, and no MeCab or corpus, so that they run on a bare training image."""

from dataclasses import replace

import pytest
import torch

from gumun.pretrain.devices import choose_device
from gumun.pretrain.doctor import checks
from gumun.pretrain.doctor.checks import synthetic_corpus
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks, join_ranks
from gumun.pretrain.training.run import pretrain
from gumun.pretrain.training.trainer import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GPU = ComputeSettings(device="cuda")
EXACT = replace(GPU, precision="fp32", compile=False)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return synthetic_corpus(tmp_path_factory.mktemp("made-up"), 500)


def trainer(corpus, recipe, compute, ranks):
    objective = build_objective(recipe, corpus, None)
    return Trainer(objective, corpus, recipe, compute, choose_device(compute), ranks)


@pytest.mark.parametrize("name", ["albert", "electra", "bert"])
@pytest.mark.parametrize(
    "compute",
    [EXACT, GPU, replace(GPU, activation_checkpointing=True)],
    ids=["fp32", "auto", "lean"],
)
def test_the_loss_and_the_gradient_are_the_cpu_s_and_a_step_never_waits(corpus, name, compute):
    for check in (checks.check_against_cpu, checks.check_host_syncs):
        result = check(name, corpus, compute)
        assert result.passed, result.text


def test_a_wait_is_found(corpus, monkeypatch):
    accumulate = Trainer.accumulate
    monkeypatch.setattr(Trainer, "accumulate", lambda *given: accumulate(*given).cpu().cuda())
    result = checks.check_host_syncs("albert", corpus, EXACT)
    assert not result.passed
    assert "test_gpu.py" in result.text


@pytest.mark.parametrize("compute", [EXACT, GPU], ids=["fp32", "auto"])
def test_with_deterministic_kernels_a_resumed_run_ends_the_same(corpus, compute):
    result = checks.check_resuming(corpus, compute)
    assert result.passed, result.text


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_a_whole_training_follows_the_cpu_s(corpus, tmp_path, name):
    recipe = replace(checks.small_recipe(name), learning_rate=1e-4, long_share=0.5, long_length=128)
    curves = {"cpu": [], "cuda": []}
    for device, points in curves.items():
        pretrain(
            *(corpus.folder, tmp_path / device, tmp_path / f"{device}-steps", recipe),
            replace(EXACT, device=device, micro_batch_tokens=128),
            start_curves=lambda own=points: lambda _, point: own.append(point["masked_loss"]),
        )
    assert len(curves["cuda"]) == recipe.steps
    assert curves["cuda"] == pytest.approx(curves["cpu"], abs=2e-3)


def test_ddp_over_nccl_takes_a_step_without_a_wait(corpus, tmp_path, monkeypatch):
    """One GPU makes a group of one, which this rank is told is the second of two."""
    meeting = {"GUMUN_RANKS": str(tmp_path / "ranks"), "NCCL_SOCKET_IFNAME": "lo"}
    for name, value in {"LOCAL_RANK": "0", "RANK": "0", "WORLD_SIZE": "1", **meeting}.items():
        monkeypatch.setenv(name, value)
    recipe = replace(checks.small_recipe("electra"), batch=1)
    with join_ranks(choose_device(EXACT)):
        alone, second = (trainer(corpus, recipe, EXACT, ranks) for ranks in (Ranks(), Ranks(1, 2)))
        alone.accumulate(0)
        second.accumulate(0)
        torch.testing.assert_close(second.optimizer.gradient, 2 * alone.optimizer.gradient)
        torch.cuda.set_sync_debug_mode("error")
        try:
            reading = second.step(1)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        assert reading.receive()[0].isfinite().all()
