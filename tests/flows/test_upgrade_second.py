"""A workspace of the second release, as tests/released/make_second_workspace.py had it write one.

These tests are kept for good: every later release must pass them as they are.
"""

import json
import shutil
from pathlib import Path

import pytest
from building import ROOT, contents, ran, run

from gumun.flows.dvc.pipeline import stale_stages
from gumun.flows.runs.status import describe_status
from gumun.flows.versions import releases
from gumun.flows.versions.ledger import Ledger
from gumun.flows.workspace.params import load_params
from gumun.flows.workspace.pins import PIPELINE, Pins
from gumun.flows.workspace.upgrade import upgrade

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/released/second-release.tar.xz", tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")


def results():
    return {name: contents(Path(name)) for name in ("data", "models", "metrics")}


def test_an_upgrade_makes_nothing_stale_until_a_revision_is_adopted():
    before, were_stale, pins = results(), stale_stages(), Pins.read()
    assert "pretrain@tiny" in were_stale
    assert "release-2: small" in describe_status(load_params())["Release"][0]
    upgrade()
    assert (results(), stale_stages()) == (before, were_stale)
    assert (Pins.read().pipeline, Pins.read().revisions) == (PIPELINE, pins.revisions)
    assert Ledger.read().recipe == releases._recipe(load_params())

    upgrade(adopt=["analyze"])
    assert stale_stages().keys() - were_stale.keys() == {"analyze"}
    assert releases.reason_to_wait(load_params()) is None


def test_the_ledger_keeps_its_fields_and_a_rollback_works():
    ledger, second = json.loads(Path("releases.json").read_text()), results()["models"]
    upgrade()
    assert releases.roll_back(None) == "release-1"
    assert results()["models"] != second
    releases.roll_back("release-2")
    assert (json.loads(Path("releases.json").read_text()), results()["models"]) == (ledger, second)


def test_without_an_upgrade_the_pretraining_goes_on(warm):
    done = run("dvc", "repro", "pretrain@tiny")
    assert "resuming from step" in done.stderr
    assert ran(done) == {"pretrain@tiny"}
