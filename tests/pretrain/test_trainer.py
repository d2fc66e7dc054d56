"""What keeps a GPU busy, tried on the CPU: it must change no weight."""

import signal
import threading
from dataclasses import replace
from functools import partial

import pytest
import torch
from building import FP32, small_recipe

from gumun.base import checkpoints, progress
from gumun.base.checkpoints import Checkpoints, list_runs, read_state
from gumun.base.errors import GumunError, Interrupted
from gumun.pretrain.data import batches
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.devices import tokens_that_fit
from gumun.pretrain.modeling.layers import use_fast_layers
from gumun.pretrain.modeling.models import build_objective, new_objective
from gumun.pretrain.optim.lamb import Lamb
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.tokenization import SpecialIds
from gumun.pretrain.training import loop
from gumun.pretrain.training.checkpointing import AsyncCheckpointer, identify
from gumun.pretrain.training.run import pretrain
from gumun.pretrain.training.trainer import Trainer

CPU = torch.device("cpu")
RECIPE = small_recipe("electra", steps=8, dropout=0.1, long_share=0.25, long_length=64)


def train(packed, folder, recipe=RECIPE, *, stop=None, **compute):
    """The weights and the curves. A signal comes as step `stop` is logged."""
    points, compute = {}, replace(FP32, **{"checkpoint_steps": 2, **compute})

    def log(step, point):
        points[step] = point | {"tokens_per_second": 0}
        if step == stop:
            signal.raise_signal(signal.SIGTERM)

    pretrain(packed, folder / "model", folder / "steps", recipe, compute, start_curves=lambda: log)
    return (folder / "model/model.safetensors").read_bytes(), points


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_our_layers_give_transformers_own_loss_and_gradient(packed, name):
    corpus, recipe = PackedCorpus(packed), small_recipe(name, layers=2, dropout=0.5)
    batch, found = Batches(corpus, recipe, 32).read(range(4)), []
    stock, ours = (build_objective(recipe, corpus, None).eval() for _ in range(2))
    use_fast_layers(ours, FP32, CPU)
    for objective in (stock, ours):
        loss = objective(batch)[0]
        found.append((loss, torch.autograd.grad(loss, list(objective.parameters()))))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_our_layers_drop_where_transformers_own_do(packed, name, monkeypatch):
    corpus, recipe, dropped = PackedCorpus(packed), small_recipe(name, dropout=0.25), []

    def drop(states, p, *_, **__):
        dropped.extend([(states.shape, p)] * bool(p))
        return states

    monkeypatch.setattr("torch.nn.functional.dropout", drop)
    monkeypatch.setattr("gumun.pretrain.modeling.layers.cpu_dropout", drop)
    objective = build_objective(recipe, corpus, None)
    objective.encoder.set_attn_implementation("eager")
    tokens = Batches(corpus, recipe, 32).read(range(2)).tokens
    objective.encoder.base_model(tokens)
    stock, dropped[:] = dropped.copy(), []
    use_fast_layers(objective, FP32, CPU)
    objective.encoder.base_model(tokens)
    assert dropped == stock != []


@pytest.mark.parametrize("poison", [float("inf"), float("nan")])
def test_a_skipped_step_leaves_the_weights_and_the_moments_bit_for_bit(poison):
    weights = [torch.nn.Parameter(torch.randn(3, 3)), torch.nn.Parameter(torch.randn(3))]
    lamb = Lamb(weights)
    lamb.gradient.normal_()
    lamb.step(0.1)
    before = [tensor.clone() for tensor in (*weights, *lamb.state_dict().values())]
    lamb.gradient.normal_()[4] = poison
    assert not lamb.step(0.1).isfinite()
    assert all(map(torch.equal, before, (*weights, *lamb.state_dict().values())))
    assert not lamb.gradient.any()


def test_running_ahead_as_on_a_gpu_changes_no_weight_or_point(packed, tmp_path, monkeypatch):
    run = partial(train, packed, checkpoint_steps=7, micro_batch_tokens=128)
    plain, readers, read = run(tmp_path / "plain"), [], Batches.read
    monkeypatch.setitem(loop.STEPS_AHEAD, "cpu", 1)
    monkeypatch.setitem(batches.PREFETCHED, "cpu", 3)
    monkeypatch.setattr(Trainer, "losses_by_source", lambda _: {})
    monkeypatch.setattr(
        Batches, "read", lambda *given: readers.append(threading.current_thread()) or read(*given)
    )
    with pytest.raises(Interrupted, match="step 5"):
        run(tmp_path / "ahead", stop=2)
    assert [run.step for run in list_runs(tmp_path / "ahead/steps")] == [5]
    assert readers.count(threading.main_thread()) == 1 < len(readers)
    assert run(tmp_path / "ahead") == plain


def test_a_checkpoint_is_written_later_as_the_state_was(tmp_path, monkeypatch):
    go, write = threading.Event(), checkpoints._write
    monkeypatch.setattr(checkpoints, "_write", lambda *given: go.wait(60) and write(*given))
    run = Checkpoints(tmp_path, identify(RECIPE, "", None, 1), kept=2, set_aside_gb=1)
    weight, curves = torch.zeros(2), [1]
    with AsyncCheckpointer(run) as checkpointer:
        checkpointer.save(1, {"model": {"a": weight, "tied": weight.detach()}, "curves": curves})
        weight += 1
        curves.append(2)
        assert not list_runs(tmp_path)
        go.set()
    state = read_state(next(tmp_path.glob("*/step-*")))
    assert (state["model"]["a"].tolist(), state["curves"]) == ([0, 0], [1])
    assert state["model"]["a"].data_ptr() == state["model"]["tied"].data_ptr()


@pytest.mark.parametrize(("failing", "stop"), [(2, None), (8, None), (3, 2)])
def test_a_failed_write_ends_training_with_its_error(packed, tmp_path, monkeypatch, failing, stop):
    def save(state, file, save=torch.save):
        if state["progress"]["step"] == failing:
            raise OSError("No space left on device")
        save(state, file)

    monkeypatch.setattr(torch, "save", save)
    with pytest.raises(GumunError, match="free some disk space"):
        train(packed, tmp_path, stop=stop)
    assert list_runs(tmp_path / "steps")[0].step < failing
    assert not (tmp_path / "model").exists()


def test_deterministic_kernels_hold_for_the_training_alone(packed, tmp_path, monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    seen, compute = [], replace(FP32, deterministic=True)
    pretrain(
        *(packed, tmp_path, tmp_path, replace(RECIPE, steps=1), compute),
        start_curves=lambda: lambda *_: seen.append(torch.are_deterministic_algorithms_enabled()),
    )
    assert (seen, torch.are_deterministic_algorithms_enabled()) == ([True], False)


def test_a_log_shows_step_loss_speed_and_time_left(packed, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level("INFO", "gumun"):
        train(packed, tmp_path, replace(RECIPE, steps=2))
    line = next(line for line in caplog.messages if line.startswith("pretrain: 1 of 2 steps"))
    assert all(part in line for part in (", loss ", ", tokens/s ", " left"))


def test_a_full_gpu_is_one_line_that_names_the_setting(packed, tmp_path, monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "accumulate", overflow)
    with pytest.raises(GumunError, match=r"lower compute\.micro_batch_tokens"):
        train(packed, tmp_path)


@pytest.mark.parametrize(("gigabytes", "tokens"), [(1, 1), (16, 8192), (85, 65_536)])
def test_a_pass_grows_with_the_gpu(gigabytes, tokens):
    recipe = PRESETS["electra-base"]
    with torch.device("meta"):
        objective = new_objective(recipe, 32_001, SpecialIds(*range(5)))
    assert tokens_that_fit(objective, recipe, torch.bfloat16, gigabytes * 10**9) == tokens
