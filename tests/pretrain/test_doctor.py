import re
from dataclasses import replace
from itertools import count

import pytest
import torch
from building import FP32, small_recipe
from hub_models import hub_encoder
from typer.testing import CliRunner

from gumun.base.errors import GumunError
from gumun.cli import app
from gumun.parsing.training.doctor import check_parser
from gumun.pretrain.doctor import benchmark, checks, run
from gumun.pretrain.doctor.checks import synthetic_corpus
from gumun.pretrain.doctor.run import Encoder, run_doctor
from gumun.pretrain.modeling import layers
from gumun.pretrain.optim.lamb import Lamb
from gumun.pretrain.optim.schedule import plan_phases
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.training.trainer import Trainer

PARAMS = """\
format: 1
sources: {{news: {{location: news}}}}
vocab: {vocab}
encoders: {{own: {encoder}}}
compute: {{device: cpu, micro_batch_tokens: 64}}
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return synthetic_corpus(tmp_path_factory.mktemp("made-up"), 300)


@pytest.fixture(autouse=True)
def briefly(monkeypatch, tmp_path):
    monkeypatch.setattr(benchmark, "SECONDS", 0)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unchecked(monkeypatch):
    monkeypatch.setattr(run, "_checks", lambda *_: [])


@pytest.fixture
def examined(monkeypatch):
    """The encoders and the compute that the command asks about."""
    asked = []
    monkeypatch.setattr(run, "run_doctor", lambda *given: asked.extend(given[:2]) or True)
    return asked


def test_a_sound_machine_passes_and_nothing_is_left(tmp_path, capsys, caplog):
    assert run_doctor({"own": Encoder(small_recipe("albert"), 300)}, FP32, check_parser)
    said = capsys.readouterr().out
    assert re.findall(r"^ok +(\w+)", said, re.MULTILINE) == [
        "ALBERT",
        "ELECTRA",
        "BERT",
        "resuming",
        "a",
        "own",
    ]
    assert "the whole batch would fit" in said
    assert (caplog.text, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize("name", ["albert", "electra", "bert"])
def test_attention_that_ignores_its_mask_is_found_within_bf16_s_limits(corpus, monkeypatch, name):
    attend = layers.cpu_attention
    monkeypatch.setattr(
        layers, "cpu_attention", lambda q, k, v, _, share: attend(q, k, v, None, share)
    )
    monkeypatch.setitem(checks.TOLERANCES, torch.float32, checks.TOLERANCES[torch.bfloat16])
    assert not checks.check_against_cpu(name, corpus, FP32).passed


def test_a_resume_that_loses_the_moments_is_found(corpus, monkeypatch):
    monkeypatch.setattr(Lamb, "load_state_dict", lambda *_: None)
    assert not checks.check_resuming(corpus, FP32).passed


def test_the_hours_count_every_pass_of_both_phases(unchecked, monkeypatch, capsys):
    """Each pass and each update takes a second. A step has 4 passes, whatever its length."""
    monkeypatch.setattr(benchmark.Benchmark, "_now", count(-(10**6)).__next__)
    recipe = small_recipe("electra", steps=7200, long_share=0.5, long_length=64)
    assert run_doctor({"own": Encoder(recipe, 300)}, replace(FP32, micro_batch_tokens=64))
    said = capsys.readouterr().out
    assert "7,200 steps will take 10.0 hours" in said
    assert re.findall(r"length (\d+): 51 tokens/s at 64 tokens a pass", said) == ["32", "64"]


@pytest.mark.parametrize(("room", "largest"), [(0, 0), (3, 2), (23, 16), (24, 24)])
def test_the_search_finds_the_most_rows_that_fit(corpus, monkeypatch, room, largest):
    accumulate, recipe = Trainer.accumulate, small_recipe("albert", batch=24)

    def bounded(trainer, step):
        if trainer.phase(step).batch > room:
            raise torch.OutOfMemoryError
        return accumulate(trainer, step)

    monkeypatch.setattr(Trainer, "accumulate", bounded)
    tried = benchmark.Benchmark(recipe, corpus, FP32)
    assert tried._search(plan_phases(recipe)[0], 24) == largest


def test_a_fault_is_a_line_and_the_rest_still_runs(unchecked, monkeypatch, capsys):
    faults = [torch.OutOfMemoryError(), RuntimeError("CUDA error: no kernel image\nand more")]

    def fail(*_):
        raise faults.pop()

    monkeypatch.setattr(Trainer, "accumulate", fail)
    assert not run_doctor(dict.fromkeys("ab", Encoder(small_recipe("albert"), 300)), FP32)
    said = capsys.readouterr().out
    assert "FAILED  a: CUDA error: no kernel image\nFAILED  b: it does not fit in memory" in said
    assert said.endswith("2 of 2 failed.\n")


def test_a_continued_encoder_is_timed_as_it_is(unchecked, tmp_path, capsys):
    recipe, start = replace(PRESETS["continued"], batch=2, length=16), hub_encoder("bert", tmp_path)
    assert run_doctor({"own": run.continued(recipe, start)}, FP32)
    assert "own: 2,000 steps will take" in capsys.readouterr().out


def test_outside_a_workspace_a_preset_is_tried(examined):
    assert CliRunner().invoke(app, ["doctor"]).exit_code == 0
    assert examined[0] == {"electra-small": Encoder(PRESETS["electra-small"], 32_001)}
    assert "no preset 'bert'" in str(CliRunner().invoke(app, "doctor --preset bert").exception)


def test_a_failed_check_is_the_exit_status(monkeypatch):
    monkeypatch.setattr(run, "run_doctor", lambda *_: False)
    assert CliRunner().invoke(app, ["doctor"]).exit_code == 1


def test_a_workspace_s_encoders_are_tried_as_they_will_be(examined, tmp_path, encoders):
    def tried(vocab, encoder):
        (tmp_path / "params.yaml").write_text(PARAMS.format(vocab=vocab, encoder=encoder))
        CliRunner().invoke(app, ["doctor"], catch_exceptions=False)
        assert examined.pop().micro_batch_tokens == 64
        own = examined.pop()["own"]
        return own.pieces, own.recipe.hidden_width, own.start_from

    earlier = encoders / "electra"
    assert tried("{pieces: 999}", "{preset: electra-small, hidden_width: 128}") == (999, 128, None)
    frozen = f"{{frozen: {earlier}}}"
    assert tried(frozen, "{preset: electra-small}") == (600, 256, None)
    assert tried(frozen, f"{{preset: electra-small, start_from: {earlier}}}") == (600, 256, earlier)
    with pytest.raises(GumunError, match="holds no model yet"):
        tried("{frozen: models/absent}", "{preset: electra-small}")
