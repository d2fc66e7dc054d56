import os
import shutil
import signal
from dataclasses import fields, replace
from unittest.mock import Mock

import pytest
import torch
from building import FP32, small_recipe
from safetensors.torch import load_file

from gumun.base.checkpoints import list_runs
from gumun.base.errors import Interrupted
from gumun.base.revisions import made_with
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.training.checkpointing import KEYED, identify
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.run import pretrain
from gumun.pretrain.training.trainer import Trainer

RECIPE = small_recipe("electra", steps=8, dropout=0.1, long_share=0.25, long_length=64)
COMPUTE = replace(FP32, checkpoint_steps=2)


def train(packed, folder, recipe=RECIPE, *, log=lambda step, point: None, **options):
    places = (packed, folder / "model", folder / "steps")
    pretrain(*places, recipe, COMPUTE, start_curves=lambda: log, **options)
    return (folder / "model/model.safetensors").read_bytes()


def stop_at(stop):
    return lambda step, point: step == stop and os.kill(os.getpid(), signal.SIGTERM)


@pytest.fixture(scope="module")
def unbroken(packed, tmp_path_factory):
    return train(packed, tmp_path_factory.mktemp("unbroken"))


@pytest.fixture
def stopped(packed, tmp_path):
    with pytest.raises(Interrupted, match="step 5"):
        train(packed, tmp_path, log=stop_at(4))
    return sorted(tmp_path.glob("steps/*/step-*"))


def test_sigterm_saves_and_the_next_run_ends_the_same(packed, tmp_path, stopped, unbroken):
    assert [path.stem[-1] for path in stopped] == ["4", "5"]
    steps = []
    assert train(packed, tmp_path, log=lambda step, point: steps.append(step)) == unbroken
    assert steps == list(range(1, 9))


def test_a_damaged_checkpoint_falls_back(packed, tmp_path, stopped, unbroken, caplog):
    data = bytearray(stopped[-1].read_bytes())
    data[len(data) // 2 : len(data) // 2 + 999] = bytes(range(1, 112)) * 9
    stopped[-1].write_bytes(data)
    assert train(packed, tmp_path) == unbroken
    assert "damaged" in caplog.text


def test_a_file_stops_training_as_a_signal_does(packed, tmp_path):
    stop = tmp_path / "stop"
    with pytest.raises(Interrupted, match="step 3"):
        train(packed, tmp_path, log=lambda step, _: step == 2 and stop.touch(), stop_file=stop)
    assert [run.step for run in list_runs(tmp_path / "steps")] == [3]


def test_no_rank_leaves_before_the_first_has_saved(packed, tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr(
        Ranks, "wait_for_all", lambda _: saved.extend(list_runs(tmp_path / "steps"))
    )
    with pytest.raises(Interrupted):
        train(packed, tmp_path, log=stop_at(2))
    assert [run.step for run in saved] == [3]


def test_a_changed_setting_starts_afresh_and_going_back_resumes(
    packed, tmp_path, stopped, unbroken, caplog
):
    changed = replace(RECIPE, learning_rate=0.002)
    assert train(packed, tmp_path, changed) == train(packed, tmp_path / "fresh", changed)
    assert "learning_rate was 0.003 and is now 0.002" in caplog.text
    with caplog.at_level("INFO", "gumun"):
        assert train(packed, tmp_path) == unbroken
    assert "resuming from step 5" in caplog.text


def test_a_finished_run_is_exported_again_until_a_revision_is_adopted(
    packed, tmp_path, stopped, unbroken, monkeypatch, caplog
):
    train(packed, tmp_path)
    [run] = list_runs(tmp_path / "steps")
    assert (run.step, run.finished, run.made_with) == (8, True, [made_with("pretrain")])
    monkeypatch.setattr(Trainer, "accumulate", Mock(side_effect=TimeoutError))
    shutil.rmtree(tmp_path / "model")
    assert train(packed, tmp_path) == unbroken
    with pytest.raises(TimeoutError):
        train(packed, tmp_path, adopted=2)
    assert "the adopted revision was 1 and is now 2" in caplog.text


def test_the_first_release_s_keys_stand(tmp_path):
    """Commit 1e9ba86 gave these."""
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("weights")
    assert identify(PRESETS["electra-base"], "corpus", None, 1).key == "d7bdbfd8752ec376"
    assert (
        identify(replace(RECIPE, weights={"뉴스": 2.0}), "corpus", tmp_path, 1).key
        == "215107e43e082a79"
    )


def test_every_setting_is_in_a_list_of_the_key():
    listed = [*KEYED.first, *KEYED.later, *KEYED.ignored]
    assert sorted(listed) == sorted(field.name for field in fields(RECIPE))


def test_an_infinite_gradient_reaches_no_weight(packed, tmp_path, monkeypatch, caplog):
    accumulate = Trainer.accumulate

    def poisoned(trainer, step):
        totals = accumulate(trainer, step)
        trainer.optimizer.gradient[0] += float("inf") if step == 2 else 0
        return totals

    monkeypatch.setattr(Trainer, "accumulate", poisoned)
    train(packed, tmp_path)
    assert "step 3 is not finite" in caplog.text
    assert all(w.isfinite().all() for w in load_file(tmp_path / "model/model.safetensors").values())


def test_a_loss_stuck_at_the_unigram_s_is_warned_of(packed, tmp_path, caplog):
    train(packed, tmp_path, small_recipe("albert", steps=2, initialization="stock"))
    assert "not using context" in caplog.text


@pytest.mark.slow
def test_training_learns_from_context_what_piece_frequencies_cannot_give(packed, tmp_path, caplog):
    recipe = small_recipe("albert", steps=100, batch=32, embedding_width=32, hidden_width=32)
    scores = pretrain(packed, tmp_path / "model", tmp_path / "steps", recipe, FP32)
    assert scores["masked_loss"] < scores["unigram_loss"] - 0.2
    assert "not using context" not in caplog.text


@pytest.mark.parametrize("name", ["albert", "electra", "electra/generator"])
def test_plain_transformers_loads_every_weight(encoders, name):
    from transformers import AutoModel, AutoTokenizer

    model, report = AutoModel.from_pretrained(encoders / name, output_loading_info=True)
    inputs = AutoTokenizer.from_pretrained(encoders / name)("학생이 읽는다", return_tensors="pt")
    assert not report["missing_keys"]
    assert model(**inputs).last_hidden_state.shape[:2] == inputs.input_ids.shape
    assert len({file.stat().st_mode for file in (encoders / name).glob("*.*")}) == 1


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_continuing_starts_from_the_encoder_s_weights(packed, encoders, tmp_path, name):
    train(packed, tmp_path, small_recipe(name, steps=0, seed=9), start_from=encoders / name)
    before, after = (
        load_file(f / "model.safetensors") for f in (encoders / name, tmp_path / "model")
    )
    torch.testing.assert_close(after, before)
    assert f"continued from `{name}`" in (tmp_path / "model/README.md").read_text("utf-8")


def test_the_encoder_that_is_continued_decides_the_objective(packed, encoders, tmp_path):
    recipe, start = replace(RECIPE, steps=1, long_share=0), encoders / "albert"
    assert "order_loss" in pretrain(packed, tmp_path, tmp_path, recipe, FP32, start_from=start)
