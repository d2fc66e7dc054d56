"""What commit d01ff42 stored, as tests/released/make_second_workspace.py had it write that.

Every later release must open all of it, and redo none of it.
"""

import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest
from building import ROOT, contents, editing, ran, run, stale

from gumun import Parser, Sentence
from gumun.base.revisions import revision
from gumun.flows.config.params import load_params
from gumun.flows.config.revisions import pinned
from gumun.flows.system import git
from gumun.flows.versions.lineage import maker_of
from gumun.flows.versions.releases.promotion import reason_to_wait

pytestmark = pytest.mark.slow

RELEASED = ROOT / "tests/released"
# What the killed flow had yet to do.
UNFINISHED = {"pretrain@tiny", "probe@tiny", "report"}


@pytest.fixture(autouse=True)
def old(warm, tmp_path, monkeypatch):
    shutil.unpack_archive(RELEASED / "second-release.tar.xz", tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")


def gumun(line):
    return run("gumun", *line.split()).stdout


def results():
    return {name: contents(Path(name)) for name in ("data", "models")}


def texts(version):
    lines = gumun(f"corpus export --version {version}").splitlines()
    return [json.loads(line)["text"] for line in lines]


def test_an_upgrade_redoes_nothing_and_the_pretraining_goes_on():
    before = results()
    gumun("upgrade")
    assert (results(), set(stale())) == (before, UNFINISHED)
    done = run("dvc", "repro")
    assert "resuming from step 25\n" in done.stderr
    assert ran(done) - {"check"} == UNFINISHED
    after = results()
    assert all(after[folder].items() >= files.items() for folder, files in before.items())

    with editing(Path()) as params:
        params["release"]["min_change"] = 1
    assert "of the corpus changed since the last training" in reason_to_wait(load_params())


def test_without_an_upgrade_the_pretraining_goes_on():
    done = run("dvc", "repro", "pretrain@tiny")
    assert "resuming from step 25\n" in done.stderr
    assert ran(done) - {"check"} == {"pretrain@tiny"}


def test_a_clone_with_no_data_upgrades_and_keeps_the_user_s_edits(tmp_path, monkeypatch):
    text = Path("dvc.yaml").read_text("utf-8")
    text = text.replace("    cmd: ${stage} pack\n", "    cmd: ${stage} pack\n    meta: mine\n")
    Path("dvc.yaml").write_text(
        f"{text}\n  mine:\n    cmd: wc -l params.yaml  # My own.\n", "utf-8"
    )
    git.commit("Add a stage", [*git.PIPELINE_FILES, "news"])
    run("git", "clone", "--quiet", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    for name in {path.name for path in (tmp_path / "old").iterdir()} - set(os.listdir()):  # noqa: PTH208
        if name not in (".gumun", "data", "models", "metrics", "plots", "report", "none"):
            Path(name).symlink_to(tmp_path / "old" / name)
    gumun("upgrade")
    text = Path("dvc.yaml").read_text("utf-8")
    assert "    meta: mine\n" in text
    assert text.endswith("    cmd: wc -l params.yaml  # My own.\n")
    shutil.copytree(tmp_path / "old/.dvc/cache", ".dvc/cache", dirs_exist_ok=True)
    run("dvc", "checkout", "--allow-missing")
    assert set(stale()) == {"pretrain@tiny", "report", "mine"}


def test_what_was_stale_for_cause_stays_so_and_the_user_s_files_stay():
    Path("bundled").mkdir()
    Path("bundled/mine.txt").write_text("mine")
    assert "move yours" in run("gumun", "upgrade", status=2).stderr
    shutil.rmtree("bundled")
    with editing(Path()) as params:
        params["vocab"]["pieces"] += 1
        params["parsers"]["small"]["training"]["epochs"] += 1
        del params["dictionary"]
    gumun("upgrade")
    assert {"vocab", "analyze", "train@small"} <= set(stale())
    assert not {"treebank", "dedup", "pack", "clean@news"} & set(stale())


def test_a_refresh_cleans_by_the_newest_rules():
    said = run("gumun", "flow", "refresh", "--force")
    assert {"clean@news", "dedup"} <= ran(said)
    assert maker_of("clean@news")["revision"] == pinned("clean") == revision("clean")
    assert not [stage for stage in stale() if stage.startswith("clean")]


def test_the_releases_the_corpus_versions_and_the_takedown_are_whole():
    ledger, second = json.loads(Path("releases.json").read_bytes()), results()["models"]
    gumun("upgrade")
    assert "release-2: small, dev LAS 25.0" in gumun("status")
    assert "release-1" in gumun("rollback")
    assert results()["models"] != second
    gumun("rollback release-2")
    assert (json.loads(Path("releases.json").read_bytes()), results()["models"]) == (ledger, second)

    assert "in force\tticket 41" in gumun("corpus blocked")
    assert "members only (restricted)" in gumun("source list")
    blocked = json.loads(Path("news/first.jsonl").read_text("utf-8").splitlines()[4])["text"]
    for version, documents in {"corpus-1": 89, "corpus-2": 89, "corpus-3": 119}.items():
        found = texts(version)
        assert (len(found), blocked in found) == (documents, False)


def test_its_pickles_and_models_open():
    from transformers import AutoModel, AutoTokenizer

    stored = pickle.loads((RELEASED / "second-release.pickle").read_bytes())
    sentence = stored["sentence"]
    assert Sentence.from_dict(stored["dict"]) == sentence
    assert Sentence.from_conllu(stored["conllu"]) == [sentence]
    assert (stored["word"], stored["word"].parent) == (sentence.words[0], sentence.words[0].parent)
    assert stored["morpheme"] == ("나", "NP")
    assert (stored["span"].text, stored["span"].root.form) == ("새 책을", "책을")
    assert (stored["predicate"].lemma, stored["predicate"].subject.text) == ("읽다", "나는")

    [parsed] = stored["parser"].parse("갓생을 쿠팡이츠로 산다")
    assert [word.morphemes[0].form for word in parsed.words[:2]] == ["갓생", "쿠팡이츠"]
    for folder, record in stored["trees"].items():
        then, [now] = Sentence.from_dict(record), Parser.load(folder).parse(record["text"])
        assert [(w.head, w.label) for w in now.words] == [(w.head, w.label) for w in then.words]

    folder = "models/released/encoders/tiny"
    pieces = AutoTokenizer.from_pretrained(folder)("비가 온다", return_tensors="pt")
    assert AutoModel.from_pretrained(folder)(**pieces).last_hidden_state.shape[-1] == 8


def test_a_program_that_follows_its_manual_runs():
    done = run(sys.executable, RELEASED / "program.py", ROOT / "sample")
    assert done.stdout.endswith("all ran\n")
