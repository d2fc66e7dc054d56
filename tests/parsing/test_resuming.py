import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import pytest
from building import FP32, contents

from gumun.base.checkpoints import Checkpoints, list_runs, read_state
from gumun.base.morphemes import analyze
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.storage import loading
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training import trainer
from gumun.parsing.training.identity import KEYED, KEYED_SECTIONS, identify
from gumun.parsing.training.model_card import write_card
from gumun.parsing.training.optimizer import Optimizer

SETTINGS = ParserSettings(
    features=FeatureSettings(tag_width=4),
    network=NetworkSettings(arc_width=4, label_width=2),
    training=TrainingSettings(epochs=3, batch=4, averaging=0.9),
)
# What commit 1e9ba86 saved after two epochs of SETTINGS.
FIRST_RELEASE = Path(__file__).parent / "first_release"
RELEASED = replace(SETTINGS, features=replace(SETTINGS.features, reranker=False))


@pytest.fixture
def train(trees, tmp_path, monkeypatch):
    """Returns the parser's files, and how many steps this call took."""
    steps, step = [], Optimizer.step
    monkeypatch.setattr(Optimizer, "step", lambda *given: steps.append(step(*given)))

    def train(root="run", settings=SETTINGS, train=trees[:12], **more):
        steps.clear()
        more |= {"checkpoints": tmp_path / root, "cache": tmp_path / "cache"}
        trained = trainer.train_parser(settings, train, trees[12:16], compute=FP32, **more)
        save_parser(trained.predictor, trained.network, tmp_path / "saved")
        write_card("saved", trained, train, trees[12:16], tmp_path / "saved")
        result = {"history": trained.history, "left_out": trained.left_out}
        return contents(tmp_path / "saved") | result, len(steps)

    return train


@pytest.fixture
def killed(train, monkeypatch):
    save = Checkpoints.save

    def save_and_die(checkpoints, step, state):
        save(checkpoints, step, state)
        if step == 6:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(Checkpoints, "save", save_and_die)
        train()


def test_a_killed_run_resumes_to_the_same_files_and_a_finished_one_reloads(train, killed, tmp_path):
    unbroken, steps = train("unbroken")
    assert steps == 9
    assert train() == (unbroken, 3)
    assert train() == (unbroken, 0)
    [run] = list_runs(tmp_path / "run")
    [file] = run.folder.glob("*.pt")
    assert run.finished
    assert "optimizer" not in read_state(file)


def test_a_damaged_checkpoint_falls_back(train, killed, tmp_path):
    max(tmp_path.glob("run/*/*.pt")).write_bytes(b"")
    assert train() == (train("unbroken")[0], 6)


def test_a_change_is_named_and_going_back_resumes(train, killed, trees, caplog):
    changed = replace(SETTINGS, training=replace(SETTINGS.training, clip=1.0))
    assert train(settings=changed)[1] == 9
    assert "training.clip was 5.0 and is now 1.0" in caplog.text
    assert train()[1] == 3
    relabelled = replace(trees[0], labels=trees[0].labels[::-1])
    assert train(train=[relabelled, *trees[1:12]])[1] == 9
    assert "the training trees changed" in caplog.text
    assert train(adopted=2)[1] == 9


def test_the_first_release_s_checkpoint_resumes(train, tmp_path):
    shutil.copytree(FIRST_RELEASE, tmp_path / "run")
    assert train(adopted=2)[1] == 9
    resumed, steps = train()
    assert steps == 3
    losses = [
        [e["loss"] for e in files["history"]] for files in (resumed, train("unbroken", RELEASED)[0])
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-3)


def test_a_run_from_before_the_reranker_goes_on_until_its_revision_is_adopted(train):
    earlier, _ = train(settings=RELEASED, adopted=2)
    assert train(adopted=2) == (earlier, 0)
    assert train(adopted=3)[1] == train("fresh", adopted=2)[1] == 9


def test_a_key_follows_an_encoder_s_model_and_not_its_papers(tmp_path):
    def key(folder="one", analysed="간다", **files):
        (tmp_path / folder).mkdir(exist_ok=True)
        files = {"model.safetensors": 1, "config.json": {"dropout": 0}, **files}
        for name, content in files.items():
            (tmp_path / folder / name).write_text(json.dumps(content))
        settings = replace(SETTINGS, encoder=str(tmp_path / folder))
        return identify(settings, {}, analyze([[analysed]]), 1).key

    papers = {"README.md": 1, "lineage.json": 1}
    papers["config.json"] = {"dropout": 0, "transformers_version": "9"}
    assert key() == key("moved", **papers)
    changes = [{"model.safetensors": 2}, {"config.json": {"dropout": 1}}, {"analysed": "갔다"}]
    assert len({key(), *(key(**change) for change in changes), key(**{"tokenizer.json": 1})}) == 5


def test_a_stored_key_stands(trees):
    assert identify(RELEASED, {"training": trees[:2]}, [], 1).key == "3ac2a54596948964"


def test_every_setting_is_in_a_list_of_the_key():
    def names(keyed):
        return [*keyed.first, *keyed.later, *keyed.ignored]

    assert sorted([*names(KEYED), *KEYED_SECTIONS]) == sorted(f.name for f in fields(SETTINGS))
    for section, keyed in KEYED_SECTIONS.items():
        assert sorted(names(keyed)) == sorted(f.name for f in fields(getattr(SETTINGS, section)))


@pytest.mark.parametrize("fits", [True, False])
def test_a_release_that_comes_during_loading_is_loaded_whole(tmp_path, monkeypatch, fits):
    released, coming = (shutil.copytree(loading.BUNDLED, tmp_path / name) for name in "ab")
    description = json.loads((coming / "parser.json").read_bytes())
    (coming / "parser.json").write_text(json.dumps(description | {"temperature": 7.0}))
    open_graphs = loading.OnnxBackend

    def swap_and_open(folder):
        if coming.exists():
            released.rename(tmp_path / "previous")
            coming.rename(released)
            assert fits, "the first release's description does not fit these weights"
        return open_graphs(folder)

    monkeypatch.setattr(loading, "OnnxBackend", swap_and_open)
    assert loading.load_predictor(released).temperature == 7.0
