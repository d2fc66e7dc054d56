import json
import os
import resource
import signal
import sys
from dataclasses import dataclass

import pytest
import torch
from building import run

from gumun.base import checkpoints
from gumun.base.checkpoints import Checkpoints, Identity, KeyedSettings, list_runs
from gumun.base.errors import GumunError

STATE = {"weights": torch.zeros(25_000)}  # 0.1 MB


def start(root, key, *steps, finish=False, limit=50, corpus="c"):
    identity = Identity("train", key, {"name": key, "betas": (1, 2)}, {"the corpus": corpus}, 1)
    started = Checkpoints(root, identity, kept=2, set_aside_gb=limit)
    started.resume()
    for step in steps:
        started.save(step, STATE)
    if finish:
        started.finish()
    return started


def listed(root):
    return [(run.folder.name, run.step, run.finished) for run in list_runs(root)]


def test_runs_are_listed_by_last_use_whatever_the_files_times(tmp_path):
    assert list_runs(tmp_path / "none yet") == []
    start(tmp_path, "a", 1, 2, 3)
    start(tmp_path, "b", 4, 5, finish=True)
    start(tmp_path, "a")
    (tmp_path / "old").mkdir()
    (tmp_path / "old/step-000000007.pt").write_bytes(b"1234")
    (tmp_path / "parser.v1.pt").write_bytes(b"12")
    os.utime(tmp_path / "parser.v1.pt", (0, 0))
    assert listed(tmp_path) == [
        *(("a", 3, False), ("b", 5, True), ("old", 7, False), ("parser.v1.pt", 0, False))
    ]
    runs = list_runs(tmp_path)
    assert [round(run.bytes, -5) for run in runs[:2]] == [200_000, 100_000]
    assert [(run.bytes, run.made_with) for run in runs[2:]] == [(4, []), (2, [])]


def test_listing_loads_no_torch(tmp_path):
    start(tmp_path, "a", 1)
    code = "import pathlib, sys; sys.modules['torch'] = None; import gumun.base.checkpoints as c;"
    code += "print(c.list_runs(pathlib.Path(sys.argv[1]))[0].step)"
    assert run(sys.executable, "-c", code, tmp_path).stdout == "1\n"


def test_one_line_names_all_that_differs_and_a_run_without_work_is_forgotten(tmp_path, caplog):
    start(tmp_path, "a", 1)
    start(tmp_path, "b", corpus="d")
    start(tmp_path, "b", corpus="d")
    start(tmp_path, "a")
    [line] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert line.endswith(': name was "a" and is now "b"; the corpus changed')
    assert listed(tmp_path) == [("a", 1, False)]


def test_past_the_limit_finished_runs_go_first_and_then_the_oldest(tmp_path, caplog):
    for key in "abcd":
        start(tmp_path, key, 1, finish=key == "c")
    present = start(tmp_path, "e", limit=0.000_25)
    assert len(listed(tmp_path)) == 5  # A mistyped setting can still be undone.
    present.save(1, STATE)
    assert [name for name, *_ in listed(tmp_path)] == ["e", "d", "b"]
    assert caplog.text.count("compute.set_aside_gb") == 2
    start(tmp_path, "e", finish=True, limit=0)
    assert listed(tmp_path) == [("e", 1, True)]


def test_only_processes_that_trained_are_recorded(tmp_path, monkeypatch, caplog):
    made = [{"revision": 1, "libraries": {"torch": version}} for version in "123"]
    for versions, steps in zip(made, [(1, 2), (), (3,)], strict=True):
        monkeypatch.setattr(checkpoints, "made_with", lambda stage, versions=versions: versions)
        start(tmp_path, "a", *steps)
    assert list_runs(tmp_path)[0].made_with == [made[0], made[2]]
    assert "torch was 1 and is now 2" in caplog.text


def test_the_file_is_synced_before_its_rename_and_the_folder_before_pruning(tmp_path, monkeypatch):
    started, synced = start(tmp_path, "a", 1, 2), {}

    def note(descriptor):
        synced[os.fstat(descriptor).st_ino] = sorted(p.stem[-1] for p in tmp_path.glob("a/step-*"))

    monkeypatch.setattr(os, "fsync", note)
    started.save(3, STATE)
    assert synced[(tmp_path / "a/step-000000003.pt").stat().st_ino] == ["1", "2"]
    assert synced[(tmp_path / "a").stat().st_ino] == ["1", "2", "3"]


def test_a_full_disk_says_so_and_keeps_what_was_saved(tmp_path):
    started, limits = start(tmp_path, "a", 1), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    with pytest.raises(GumunError, match="free some disk space"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            started.save(2, STATE)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file.name for file in started.folder.iterdir()} == {"run.json", "step-000000001.pt"}
    assert started.load()[0] == 1


def test_a_damaged_record_loses_no_work_and_a_later_one_is_refused(tmp_path):
    record = start(tmp_path, "a", 1).folder / "run.json"
    record.write_text("{")
    assert start(tmp_path, "a").load()[0] == 1
    record.write_text(json.dumps({"format": 2}))
    with pytest.raises(GumunError, match="later gumun"):
        start(tmp_path, "a")


def test_a_new_setting_is_keyed_only_away_from_its_default():
    @dataclass
    class Settings:
        old: int = 1
        new: int = 0

    keyed = KeyedSettings(first=("old",), later={"new": 0})
    assert keyed.of(Settings()) == {"old": 1}
    assert keyed.of(Settings(new=2)) == {"old": 1, "new": 2}
