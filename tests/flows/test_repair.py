import random
import re
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo

from gumun.base.errors import GumunError
from gumun.flows.dvc.commands import stale_stages
from gumun.flows.dvc.repair import keep_spare_records

NAMES = ["first", "둘째", "third"]


@pytest.fixture
def records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\n")
    stages = {name: {"cmd": f"echo {name} > {name}", "outs": [name]} for name in NAMES}
    Path("dvc.yaml").write_text(yaml.dump({"stages": stages}))
    with Repo() as repo:
        repo.reproduce(all_pipelines=True)
    return Path("dvc.lock").read_bytes()


@pytest.mark.parametrize("claims", [b"", b'{"write": {"'])
def test_dvc_s_claims_cut_short_stop_nothing(records, claims):
    Path(".dvc/tmp/rwlock").write_bytes(claims)
    assert stale_stages() == {}


@pytest.mark.slow
def test_records_cut_anywhere_keep_the_stages_before_the_cut(records):
    ends = [found.end() for found in re.finditer(rb"size: \d+\n", records)]
    order = list(yaml.safe_load(records)["stages"])
    for cut in [0, *random.Random(0).sample(range(len(records)), 25)]:
        Path("dvc.lock").write_bytes(records[:cut])
        kept = {name for name, end in zip(order, ends, strict=True) if end + 2 < cut}
        assert not kept & stale_stages().keys(), records[:cut]


def test_records_that_were_emptied_come_back_from_the_spare(records):
    keep_spare_records()
    Path("dvc.lock").write_bytes(b"")
    assert stale_stages() == {}


def test_a_run_cache_entry_that_was_never_written_is_cleared(records):
    (folder := Path(".dvc/cache/runs/ab/abcd")).mkdir(parents=True)
    (folder / ".draft.tmp").touch()
    assert stale_stages() == {}
    assert not folder.exists()


def test_a_merge_conflict_is_not_touched(records):
    conflict = records.replace(b"stages:\n", b"stages:\n<<<<<<< HEAD\n")
    Path("dvc.lock").write_bytes(conflict)
    with pytest.raises(GumunError, match=r"dvc\.lock"):
        stale_stages()
    assert Path("dvc.lock").read_bytes() == conflict
