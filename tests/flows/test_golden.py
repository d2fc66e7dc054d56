"""Each stage's result on the sample, beside the one recorded for its revision.

If one of these fails, the stage gives something else than it did. Where that is meant, add a line
to its IMPROVEMENTS in gumun/base/revisions.py, and add the new result to golden.json:

    GOLDEN=record pytest tests/flows/test_golden.py

That only adds: a recorded result is never changed. Each is keyed by the revisions of its stage and
of the stages before it, so raising one revision asks for no other. Text is compared by a hash, and
what is trained within a tolerance, since floating-point sums differ between processors.
"""

import json
import os
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from building import contents, editing

from gumun.base.digests import digest
from gumun.base.revisions import IMPROVEMENTS, revision
from gumun.corpus.storage.shards import read_manifest
from gumun.flows.config import layout
from gumun.flows.dvc.commands import read_graph, stages_for
from gumun.flows.dvc.lockfile import kind_of
from gumun.flows.stages.runner import run_stage
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs
from gumun.flows.workspace.upgrade import refit
from gumun.parsing.probe.scoring import METHOD
from gumun.parsing.probe.tasks import Task

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("golden")]

GOLDEN = Path(__file__).with_name("golden.json")
# Model-written text that sets off each rule of cleaning and deduplication.
UNTIDY = sorted(Path(__file__).parent.glob("untidy.*"))
SMALL = {"embedding_width": 16, "hidden_width": 16, "layers": 1, "steps": 20, "length": 32}
SMALL_NETWORK = {"lstm_width": 16, "arc_width": 16, "label_width": 16}


def rows(folder):
    """Not the bytes, which a new pyarrow may change."""
    return digest([pq.read_table(shard.path).to_pylist() for shard in read_manifest(Path(folder))])


def files(folder, pattern="*"):
    return digest(
        {name: data for name, data in contents(Path(folder)).items() if Path(name).match(pattern)}
    )


def losses(scores):
    return {name: value for name, value in scores.items() if name.endswith("loss")}


def layout_of(file):
    """What a file of scores says, apart from the scores."""
    return digest(re.sub(r"[\d.]+", "0", Path(file).read_text("utf-8")))


RESULTS = {
    "treebank": lambda: files("data/treebank", "*.conllu"),
    "clean": lambda name: rows(f"data/clean/{name}"),
    "dedup": lambda: rows("data/dedup"),
    "analyze": lambda: rows("data/analyzed"),
    "vocab": lambda: digest(read_json(Path("models/vocab/tokenizer.json"))["model"]["merges"]),
    "draw": lambda: digest([(item.forms, item.tested) for item in Task.read(layout.DRAWN).items]),
    "pack": lambda: files("data/packed", "*.bin"),
    "pretrain": lambda name: losses(read_metrics(f"pretrain/{name}")),
    "task": lambda name: Task.read(layout.PROBE / f"{name}.json").digest,
    # One near tie moves the score of so few items, so the method's number stands for it.
    "probe": lambda name: [METHOD, *read_metrics(f"probe/{name}")],
    "bundled": lambda: files("bundled", "*.onnx"),
    "glove": lambda name: losses(read_metrics(f"glove/{name}")),
    "train": lambda name: losses(read_json(Path(f"plots/train/{name}.json"))[-1]),
    "label": lambda name: digest(
        re.findall(b"# text = .*", b"".join(contents(Path("data/silver", name)).values()))
    ),
    "export": lambda name: layout_of(f"models/exports/{name}/parser.json"),
    "evaluate": lambda name: layout_of(f"data/evaluation/{name}/scores.json"),
    "select": lambda: sorted(contents(Path("models/parser"))),
    "report": lambda: re.findall("<h2.*?>(.*?)</h2>", Path("report/index.html").read_text("utf-8")),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """By stage, its key and its result."""
    folder = tmp_path_factory.mktemp("golden")
    create_workspace(folder, "sample", Inputs())
    (folder / "untidy").mkdir()
    for file in UNTIDY:
        shutil.copy(file, folder / "untidy")
    with editing(folder) as params:
        params["sources"]["untidy"] = {**params["sources"]["reviews"], "location": "untidy"}
        params["treebank"]["train"] = "sample/treebank/essays.txt"
        params["compute"], params["executor"] = {"precision": "fp32"}, {"workers": 1}
        params["vectors"]["glove"]["epochs"] = 2
        params["select"], params["exports"]["student"]["min_agreement"] = "biaffine", 0.5
        for encoder in params["encoders"].values():
            encoder.update(SMALL)
        for parser in params["parsers"].values():
            parser["network"].update(SMALL_NETWORK)
            parser["training"]["epochs"] = 1
        # So that the student's loss does not hang on a near tie in its teacher's trees.
        params["parsers"]["student"]["silver"] = "none"
        params["parsers"]["taught"] = {"start_from": "bundled", "training": {"epochs": 1}}
        params["probe"] = {
            "sentences": 20,
            "tasks": {"trees": {"train": "sample/treebank/essays.txt", "most_items": 20}},
            "encoders": {"albert": "models/encoders/albert"},
        }
    found = {}
    with chdir(folder):
        refit()
        graph = read_graph()
        for stage in stages_for(graph=graph):
            run_stage(*stage.split("@"))
            if kind_of(stage) in IMPROVEMENTS:
                kinds = set(map(kind_of, stages_for(stage, graph=graph)))
                key = ", ".join(
                    f"{kind} {revision(kind)}" for kind in IMPROVEMENTS if kind in kinds
                )
                found[stage] = key, RESULTS[kind_of(stage)](*stage.split("@")[1:])
    if os.environ.get("GOLDEN") == "record":
        golden = read_json(GOLDEN) if GOLDEN.exists() else {}
        for stage, (key, result) in found.items():
            golden.setdefault(stage, {}).setdefault(key, result)
        GOLDEN.write_text(
            json.dumps(golden, ensure_ascii=False, indent=1, sort_keys=True) + "\n", "utf-8"
        )
    return found


@pytest.mark.parametrize("kind", IMPROVEMENTS)
def test_a_result_changes_only_with_its_revision(results, kind):
    golden, stages = read_json(GOLDEN), [stage for stage in results if kind_of(stage) == kind]
    assert stages
    for stage in stages:
        key, result = results[stage]
        assert key in golden[stage], f"record {stage} at {key}, as this file's docstring says"
        recorded = golden[stage][key]
        assert result, stage
        assert result == (
            pytest.approx(recorded, rel=0.005) if isinstance(result, dict) else recorded
        ), stage
