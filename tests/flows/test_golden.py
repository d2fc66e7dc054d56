"""Each stage's result on the sample, beside the one recorded for its revision.

If one of these fails, the stage's result has changed. Where that is meant, add a line to its
IMPROVEMENTS in gumun/base/revisions.py, and add the new result to golden.json:

    GOLDEN=record pytest tests/flows/test_golden.py

That never changes a recorded result. While a revision is unreleased, its result may still change:
`GOLDEN=replace` then records every stage again. Check that the diff has only what you meant.

A result is keyed by the revisions of its stage and of the stages before it, so raising one revision
asks for no other. Floating-point sums differ between processors, and training magnifies that. So
losses are compared within a tolerance, and the stages that read models are given seeded ones, from
which they must make exactly the same trees and scores.
"""

import json
import os
import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from building import contents, editing
from safetensors.numpy import load_file, save_file

from gumun.base.digests import digest
from gumun.base.revisions import IMPROVEMENTS, revision
from gumun.corpus.storage.shards import read_manifest
from gumun.flows.config import layout
from gumun.flows.config.stages import kind_of
from gumun.flows.dvc.commands import read_graph, stages_for
from gumun.flows.stages.runner import run_stage
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs
from gumun.flows.workspace.upgrade import upgrade
from gumun.parsing.evaluation.error_analysis import ANALYSES
from gumun.parsing.probe.tasks import Task
from gumun.parsing.silver.trees import read_silver
from gumun.parsing.storage.onnx_export import weights_from_onnx

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("golden")]

GOLDEN = Path(__file__).with_name("golden.json")
# Model-written text that sets off each rule of cleaning and deduplication.
UNTIDY = sorted(Path(__file__).parent.glob("untidy.*"))
SMALL = {"embedding_width": 16, "hidden_width": 16, "layers": 1, "steps": 20, "length": 32}
SMALL_NETWORK = {"lstm_width": 16, "arc_width": 16, "label_width": 16}
MODEL_READERS = ("label", "export", "evaluate", "probe", "select", "report")


def rows(folder):
    """Not the bytes, which a new pyarrow may change."""
    return digest([pq.read_table(shard.path).to_pylist() for shard in read_manifest(Path(folder))])


def files(folder, pattern="*"):
    return digest(
        {name: data for name, data in contents(Path(folder)).items() if Path(name).match(pattern)}
    )


def losses(scores):
    return {name: value for name, value in scores.items() if name.endswith("loss")}


def metrics(name):
    """Without the versions of the libraries."""
    return {key: value for key, value in read_metrics(name).items() if key != "made_with"}


def seed_models():
    """Replace all that training gave with seeded numbers: weights, temperatures, curves, losses."""
    bundled = Path("models/parsers/original")
    for file in {*Path("models").glob("*/*/*.safetensors")} - {bundled / "weights.safetensors"}:
        random, weights = np.random.default_rng(0), sorted(load_file(file).items())
        seeded = {name: random.uniform(-0.5, 0.5, w.shape).astype(w.dtype) for name, w in weights}
        save_file(seeded, file, metadata={"format": "pt"})
    for file in {*Path("models/parsers").glob("*/parser.json")} - {bundled / "parser.json"}:
        file.write_text(json.dumps(read_json(file) | {"temperature": 1.5}))
    for pattern in ("plots/train/*.json", "plots/pretrain/**/*.tsv", "metrics/pretrain/*.json"):
        for file in Path().glob(pattern):
            seed_decimals(file)


def seed_decimals(file):
    random, decimal = np.random.default_rng(list(bytes(file))), r"(?<=\s)\d+\.\d+(?=[,\n])"
    file.write_text(re.sub(decimal, lambda _: f"{random.random():.4f}", file.read_text()))


def labelled(name):
    """The teacher's probabilities are rounded, so one may differ in its last digit."""
    trees = read_silver(Path("data/silver", name))
    probabilities = [other.probability for tree in trees for other in tree.alternatives]
    return {
        "trees": digest([(t.forms, t.morphemes, t.heads, t.labels) for t in trees]),
        "counts": digest(metrics(f"silver/{name}")),
        "alternatives": len(probabilities),
        "their probability": round(sum(probabilities), 2),
    }


def exported(name):
    folder = Path("models/exports", name)
    weights = sorted((key, value.tolist()) for key, value in weights_from_onnx(folder).items())
    return [digest(weights), files(folder, "parser.json"), metrics(f"exports/{name}")]


def evaluated(name):
    analyses = [read_json(Path("plots", analysis, f"{name}.json")) for analysis in ANALYSES]
    return [files(f"data/evaluation/{name}"), digest(analyses), metrics(f"parsers/{name}")]


def selected():
    copy = contents(Path("models/parser"))
    sources = [path.name for path in Path("models/parsers").iterdir() if contents(path) == copy]
    return [sources, metrics("selected")]


def reported():
    """A hash of each section of the page, however it is indented, and of the tables' files."""
    body = Path("report/index.html").read_text("utf-8").partition("<h1>")[2]
    sections = (" ".join(section.split()).partition("<") for section in body.split("<h2>"))
    tables = [files("report", "*.md"), files("report", "*.csv")]
    return {title: digest(rest) for title, _, rest in sections} | {"tables": digest(tables)}


def last_epoch(name):
    """Its losses or, of a parser that is not trained, its scores."""
    epoch = read_json(Path(f"plots/train/{name}.json"))[-1]
    return losses(epoch) or epoch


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
    "probe": lambda name: [files(layout.PROBED, f"{name}.json"), metrics(f"probe/{name}")],
    "bundled": lambda: files("bundled", "*.onnx"),
    "glove": lambda name: losses(read_metrics(f"glove/{name}")),
    "train": last_epoch,
    "label": labelled,
    "export": exported,
    "evaluate": evaluated,
    "select": selected,
    "report": reported,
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
        params["exports"]["student"]["min_agreement"] = 0.5
        for encoder in params["encoders"].values():
            encoder.update(SMALL)
        for parser in params["parsers"].values():
            parser["network"].update(SMALL_NETWORK)
            parser["training"]["epochs"] = 1
        # So that the student's loss does not hang on a near tie in its teacher's trees.
        params["parsers"]["student"]["silver"] = "none"
        params["parsers"]["taught"] = {"start_from": "bundled", "training": {"epochs": 1}}
        params["parsers"]["original"] = {"start_from": "bundled", "training": {"epochs": 0}}
        params["silver"]["text"]["teacher"] = "models/parsers/original"
        params["probe"] = {
            "sentences": 20,
            "tasks": {"trees": {"train": "sample/treebank/essays.txt", "most_items": 20}},
            "encoders": {"albert": "models/encoders/albert"},
        }
    found = {}
    with chdir(folder):
        upgrade()
        graph = read_graph()
        stages = stages_for(graph=graph)
        readers = [stage for stage in stages if kind_of(stage) in MODEL_READERS]
        for stage in sorted(stages, key=lambda stage: stage in readers):
            if stage == readers[0]:
                seed_models()
            run_stage(*stage.split("@"))
            if kind_of(stage) in IMPROVEMENTS:
                kinds = set(map(kind_of, stages_for(stage, graph=graph)))
                key = ", ".join(
                    f"{kind} {revision(kind)}" for kind in IMPROVEMENTS if kind in kinds
                )
                found[stage] = key, RESULTS[kind_of(stage)](*stage.split("@")[1:])
    if (mode := os.environ.get("GOLDEN")) in ("record", "replace"):
        golden = read_json(GOLDEN) if GOLDEN.exists() else {}
        for stage, (key, result) in found.items():
            if key not in golden.setdefault(stage, {}) or mode == "replace":
                golden[stage][key] = result
        GOLDEN.write_text(
            json.dumps(golden, ensure_ascii=False, indent=1, sort_keys=True) + "\n", "utf-8"
        )
    return found


def with_tolerance(recorded):
    """The numbers of a dict may be off by half a percent. All else must be equal."""
    if not isinstance(recorded, dict):
        return recorded
    return {
        name: value if isinstance(value, str) else pytest.approx(value, rel=0.005)
        for name, value in recorded.items()
    }


@pytest.mark.parametrize("kind", IMPROVEMENTS)
def test_a_result_changes_only_with_its_revision(results, kind):
    golden, stages = read_json(GOLDEN), [stage for stage in results if kind_of(stage) == kind]
    assert stages
    for stage in stages:
        key, result = results[stage]
        assert key in golden[stage], f"record {stage} at {key}, as this file's docstring says"
        assert result, stage
        assert result == with_tolerance(golden[stage][key]), stage
