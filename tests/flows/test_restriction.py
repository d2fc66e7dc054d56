from pathlib import Path

import pytest
import yaml

from gumun.flows.config.params import load_params
from gumun.flows.system import git
from gumun.flows.versions.restriction import Restrictions, apply_restrictions, restore_flags

OPEN, SECRET = {"location": "news"}, {"location": "secret"}
MARKED = {**SECRET, "restricted": True}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git.git("init", "--quiet")


def write(*, commit=False, **sources):
    Path("params.yaml").write_text(yaml.dump({"format": 1, "sources": sources}))
    if commit:
        git.commit("Edit", ["params.yaml"])
    return apply_restrictions()


def records(sources, *, read="deduplicated"):
    def record(output, md5, deps=(), **params):
        return {
            "cmd": "sh stage.sh any",
            "deps": [{"path": path, "md5": md5} for path, md5 in deps],
            "params": {"params.yaml": params},
            "outs": [{"path": output, "md5": md5}],
        }

    return {
        "dedup": record("data/dedup", "deduplicated", sources=sources),
        "analyze": record("data/analyzed", "analysed", [("data/dedup", read)]),
        "pack": record("data/packed", "packed", [("data/analyzed", "analysed")]),
        "mine": record("words.txt", "words", [("data/packed", "packed")]) | {"cmd": "wc"},
    }


def withheld(lockfile):
    return Restrictions.read().withheld(lockfile, lambda md5: {})


@pytest.mark.parametrize(
    "location", ["secret", "./secret/", "secret/a.txt", "secret/*.txt", "**/*"]
)
def test_a_mark_outlasts_its_line_and_its_name(location):
    write(a=MARKED)
    write(b=OPEN)
    write(b=OPEN, c={"location": location})
    restore_flags()
    assert [source.restricted for source in load_params().sources.values()][1]


def test_a_clone_knows_the_marks_from_history_and_only_false_lifts_one():
    write(a={**SECRET, "restricted": False}, commit=True)
    write(a=MARKED, commit=True)
    write(b=OPEN, commit=True)
    Path(".dvc/cache/restrictions.json").unlink()
    assert write(b=OPEN, a=SECRET).covers("secret")
    git.git("checkout", "--force", "--quiet", "HEAD~2")
    assert apply_restrictions().covers("secret")
    git.git("checkout", "--force", "--quiet", "-")
    assert not write(a={**SECRET, "restricted": False}).marks


def test_text_goes_only_if_each_hash_leads_back_to_unrestricted_sources():
    every = {"dedup", "analyze", "pack", "mine"}
    write(a=OPEN)
    assert withheld(records({"gone": SECRET}, read="earlier")) == set()
    write(a=OPEN, b=MARKED)
    assert withheld(records({"a": OPEN, "b": SECRET})) == every
    write(a=OPEN)
    assert withheld(records({"a": OPEN, "renamed": {"location": "moved"}})) == every
    assert withheld(records({"a": OPEN}, read="earlier")) == every - {"dedup"}
    assert withheld(records({"a": OPEN})) == set()
