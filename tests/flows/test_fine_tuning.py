"""Teaching a saved parser, and the user's dictionary, as params of a workspace."""

import csv
import json
from pathlib import Path

import pytest
from building import ROOT, contents, editing, run

from gumun import Parser
from gumun.base.errors import GumunError
from gumun.corpus.storage.shards import read_manifest
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.dvc.commands import read_graph, stages_for, stale_stages
from gumun.flows.stages.check import prepare_workspace
from gumun.flows.stages.runner import run_stage
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.flows.versions.releases import promotion
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs
from gumun.parsing.storage.loading import BUNDLED

TREES, HERE = [ROOT / "sample/treebank/notices.txt"], Path()


@pytest.mark.slow
def test_init_to_a_taught_parser_that_is_compared_and_exported(tmp_path, monkeypatch, capsys):
    (words := tmp_path / "words.txt").write_text("쿠팡이츠\n", "utf-8")
    inputs = Inputs(train=TREES, start_from="bundled", dictionary=words)
    assert not create_workspace(tmp_path / "taught", "sample", inputs).sources
    monkeypatch.chdir(tmp_path / "taught")
    with editing(HERE) as params:
        params["parsers"]["taught"]["training"]["epochs"] = 1
    graph = read_graph()
    assert "bundled" in graph["train@taught"]
    for stage in stages_for(graph=graph):
        run_stage(*stage.split("@"))

    before, after = (read_metrics(f"parsers/{name}")["test"] for name in ("original", "taught"))
    *_, las = csv.reader(Path("report/teaching.csv").read_text("utf-8-sig").splitlines())
    assert las[:3] == ["taught", "original", "LAS"]
    assert list(map(float, las[3:5])) == [before["las"], after["las"]]
    assert float(las[5]) == pytest.approx(after["las"] - before["las"], abs=0.011)
    assert f"From original to taught, test LAS went from {las[3]}" in capsys.readouterr().err
    assert min(before["uas"], after["uas"]) > 70

    [sentence] = Parser.load("models/exports/taught").parse("쿠팡이츠로 시켰다")
    assert tuple(sentence.words[0].morphemes[0]) == ("쿠팡이츠", "NNP")
    lineage = read_json(Path("models/parsers/taught/lineage.json"))
    assert lineage["start_from"] == read_json(BUNDLED / "lineage.json")
    assert lineage["dictionary"]["words"] == 1
    assert "source `reviews`" in Path("models/exports/taught/README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("profile", "inputs", "message"),
    [
        ("sample", Inputs(start_from="bundled"), "needs --train"),
        ("sample", Inputs(start_from="bundle", train=TREES), "has no parser.json; give `bundled`"),
        ("sample", Inputs(start_from="bundled", train=TREES, corpora=TREES), "leave out"),
        ("paper", Inputs(start_from="bundled", train=TREES), "leave out"),
        ("sample", Inputs(dictionary=Path("gone.txt")), "gone.txt"),
        ("encoder", Inputs(train=TREES, dev=TREES), "no dev side"),
    ],
)
def test_init_refuses_before_it_writes(tmp_path, profile, inputs, message):
    with pytest.raises(GumunError, match=message):
        create_workspace(tmp_path, profile, inputs)
    assert not contents(tmp_path)


def test_the_user_s_own_folder_named_bundled_is_not_overwritten(tmp_path, monkeypatch):
    create_workspace(tmp_path, "sample", Inputs(train=TREES, start_from=str(BUNDLED)))
    monkeypatch.chdir(tmp_path)
    assert load_params().parsers["taught"].start_from == "inputs/bundled"
    run_stage("bundled")
    Path("bundled/parser.json").write_text("mine")
    for start, message in (("bundled", "move yours"), ("models/parser", "waits for taught")):
        with editing(HERE) as params:
            params["parsers"]["taught"]["start_from"] = start
        with pytest.raises(GumunError, match=message):
            run_stage("check")


@pytest.mark.slow
@pytest.mark.xdist_group("built")
def test_a_parser_that_starts_from_another_leaves_that_one_fresh(built):
    with editing(HERE) as params:
        params["parsers"]["more"] = {"start_from": "models/parsers/small"}
    prepare_workspace()
    assert "train@small" in read_graph()["train@more"]
    assert stale_stages("train@small", "train@more", "pretrain@tiny").keys() == {"train@more"}


@pytest.mark.slow
@pytest.mark.xdist_group("built")
def test_a_dictionary_that_comes_changes_or_goes_redoes_what_reads_it(built):
    readers = {"analyze", "train@small"}
    with editing(HERE) as params:
        params["dictionary"] = "none"
    prepare_workspace()
    assert stale_stages().keys() == {"check"}
    recipes = [promotion._recipe(load_params())]

    word = json.loads(Path("news/first.jsonl").read_text("utf-8").splitlines()[0])["text"][:3]
    Path("words.txt").write_text(f"{word}\tJKS\n", "utf-8")
    with editing(HERE) as params:
        params["dictionary"] = "words.txt"
    with pytest.raises(GumunError, match=r"words\.txt, line 1"):
        run_stage("check")
    Path("words.txt").write_text(word, "utf-8")
    run_stage("check")
    assert stale_stages().keys() == {"check", *readers}
    run_stage("analyze")
    [shard] = read_manifest(layout.ANALYZED)
    assert any(f"{word}/NNP" in lines[0] for lines in shard.read("morphemes")[0])
    run("dvc", "commit", "--force", *readers)
    recipes.append(promotion._recipe(load_params()))

    Path("words.txt").write_text("다른말", "utf-8")
    assert stale_stages(*readers).keys() == readers
    assert len({*recipes, promotion._recipe(load_params())}) == 3
    Path("words.txt").write_text(word, "utf-8")
    assert not stale_stages(*readers)
    with editing(HERE) as params:
        del params["dictionary"]
    prepare_workspace()
    assert stale_stages(*readers).keys() == readers
