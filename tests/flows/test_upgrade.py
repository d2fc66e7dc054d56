"""What commit 1e9ba86 stored, as tests/released/make_first_workspace.py had it write that.

Every later release must open all of it, and redo none of it.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from building import ROOT, contents, prose, ran, run, stale, write_jsonl

pytestmark = pytest.mark.slow

# What the killed flow had yet to do.
UNFINISHED = {"pretrain@tiny", "report"}


@pytest.fixture
def old(warm, tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/released/first-release.tar.xz", tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    return tmp_path / "old"


def results():
    """But for the empty outputs of unused stages."""
    found = {name: contents(Path(name)).items() for name in ("data", "models")}
    return {
        name: {path: data for path, data in own if data != b"{}\n"} for name, own in found.items()
    }


def test_nothing_finished_is_redone_and_the_pretraining_goes_on(old):
    before, blocklist = results(), Path("blocklist.jsonl").read_bytes()
    [step] = {int(f.stem[5:]) for f in old.glob(".gumun/checkpoints/*/*/*/step-*")} - {30, 40}
    run("gumun", "upgrade")
    assert (results(), Path("blocklist.jsonl").read_bytes()) == (before, blocklist)
    assert "pretrain@tiny" in stale()
    assert set(stale()) <= UNFINISHED

    write_jsonl(old / "news/third.jsonl", map(prose, range(3)))
    done = run("gumun", "flow", "pretrain")
    training, _, refresh = done.stderr.partition("lock: to run")
    assert f"resuming from step {step}\n" in training
    assert {name for name in ran(done) if f"stage '{name}'" in training} == UNFINISHED
    assert "clean@news" in refresh
    assert "news: 1 added" in done.stdout
    assert contents(old / "models/released") == {
        name.removeprefix("released/"): data
        for name, data in before["models"].items()
        if name.startswith("released/")
    }


def test_rollback_works_and_the_takedown_holds(old):
    second = contents(old / "models/released")
    run("gumun", "upgrade")
    assert "release-1" in run("gumun", "rollback").stdout
    assert contents(old / "models/released") != second
    assert "간다" in run("gumun", "parse", "--model", "models/released", input="간다").stdout
    run("gumun", "rollback", "release-2")
    assert contents(old / "models/released") == second

    blocked = json.loads(Path("news/first.jsonl").read_text("utf-8").splitlines()[3])["text"]
    run("dvc", "repro", "--force", "--no-run-cache", "dedup")
    texts = [
        json.loads(line)["text"] for line in run("gumun", "corpus", "export").stdout.splitlines()
    ]
    assert len(texts) > 100
    assert blocked not in texts


def test_a_dry_run_changes_nothing_and_forgetting_loses_nothing(old):
    everything, before = contents(old), results()
    assert "Would rewrite dvc.yaml" in run("gumun", "upgrade", "--dry-run", "--adopt", "all").stdout
    assert contents(old) == everything
    assert "run `gumun upgrade`" in run("gumun", "status").stdout
    (old.parent / "_gumun_dvc.py").touch()
    apart = os.environ | {"PYTHONPATH": str(old.parent)}
    assert len(run("dvc", "repro", status=255, env=apart).stderr.strip().splitlines()) == 1
    run("gumun", "upgrade")
    assert results() == before
    assert set(stale()) <= UNFINISHED


def test_a_flow_upgrades_by_itself_and_only_a_takedown_ends_the_resuming(old):
    write_jsonl(old / "news/third.jsonl", map(prose, range(3)))
    lock, done = Path("sources.lock").read_bytes(), run("gumun", "flow", "refresh")
    assert "Ran `gumun upgrade`" in done.stderr
    assert "was cut short, and must keep its corpus" in done.stdout
    assert Path("sources.lock").read_bytes() == lock
    assert "refreshes wait" in run("gumun", "status").stdout

    text = json.loads(Path("news/first.jsonl").read_text("utf-8").splitlines()[9])["text"]
    run("gumun", "corpus", "block", "--text", text)
    done = run("gumun", "flow", "pretrain")
    assert "since a takedown changed blocklist.jsonl" in done.stdout
    assert "to run, since the corpus changed" in done.stderr
    assert "resuming from" not in done.stderr
    assert list(old.glob(".gumun/checkpoints/*/*/*/step-000000010.pt"))
