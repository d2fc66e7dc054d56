"""The stages of dvc.yaml, end to end."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from zipfile import ZipFile

import psutil
import pytest
from building import ROOT, contents, editing, gone, ran, run, wait_until

from gumun.flows.dvc.commands import stages_for
from gumun.flows.stages.runner import run_stage
from gumun.flows.system.metrics import read_metrics
from gumun.parsing.treebanks.reading import read_trees

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("pipeline")]

ENCODER = {"embedding_width": 8, "hidden_width": 8, "layers": 4, "heads": 1, "steps": 2}
ENCODER |= {"batch": 2, "length": 32, "long_length": 32}
LATER = ("train@", "evaluate@", "select", "report")
NETWORK = {"lstm_width": 8, "arc_width": 8, "label_width": 8, "transformer_layers": 1}


def test_every_row_of_the_paper_profile_reaches_its_table(tmp_path, monkeypatch):
    data = [
        "--corpus",
        ROOT / "sample/corpus/reviews",
        "--train",
        ROOT / "sample/treebank/news.txt",
    ]
    run("gumun", "init", tmp_path, "--profile", "paper", *data)
    with editing(tmp_path) as params:
        params["vocab"]["pieces"] = 400
        params["vectors"]["glove"].update(dimensions=4, epochs=1)
        params["downloads"] = {}
        for encoder in params["encoders"].values():
            encoder.update(ENCODER)
        for parser in params["parsers"].values():
            parser["encoder"] = parser["encoder"].replace("downloads/bert", "bert")
            parser["network"].update(NETWORK)
            parser["training"]["epochs"] = 1
        row = params["parsers"]["glove-pos-char-ce"]
        params["parsers"]["again"] = {**row, "training": {**row["training"], "seed": 1}}
    monkeypatch.chdir(tmp_path)
    # In DVC's order, but in one process: fifty stages would each take seconds to import torch.
    stages = sorted(stages_for(), key=lambda stage: stage.startswith(LATER))
    (tmp_path / "bert").mkdir()
    for stage in stages:
        run_stage(*stage.split("@"))
        if stage == "pretrain@electra-small":
            shutil.copytree("models/encoders/electra-small", "bert", dirs_exist_ok=True)

    rows = {}
    for name, count in (("kim-table-2", 10), ("lee-table-1", 9)):
        _, *own = csv.reader((tmp_path / f"report/{name}.csv").read_text("utf-8-sig").splitlines())
        assert len(own) == count
        rows |= {(a, b): figures for a, b, *figures in own}
    assert all(all(figures[:4]) for figures in rows.values())
    for row, printed, parser in [
        (("albert-large", "specific-abstraction"), (94.77, 94.06), "albert-large-abstraction"),
        (("electra-small", "biaffine"), (92.83, 91.91), "electra-small-biaffine"),
        (("BERT + BiLSTM", "bilinear"), (93.85, 91.78), "bert-lstm-bilinear"),
        (("BERT+PoS", "hinge"), (91.78, 89.43), "bert-pos-hinge"),
        (("GloVe+PoS+Char", "mgp"), (89.79, 86.53), "glove-pos-char-mgp"),
    ]:
        ours = read_metrics(f"parsers/{parser}")["test"]
        assert tuple(map(float, rows[row][:4])) == (*printed, ours["uas"], ours["las"])
    assert (tmp_path / "report/lee-table-1.md").read_text("utf-8").count("±") == 2
    page = (tmp_path / "report/index.html").read_text("utf-8")
    assert "The treebank is restricted" in page


@pytest.fixture(scope="module")
def installed(tmp_path_factory, warm):
    """A workspace of the sample profile, made and reproduced by a wheel built from the sdist.

    Its user has modules of their own, under the names of our top-level folders.
    """
    root = tmp_path_factory.mktemp("installed")
    build = (sys.executable, "-m", "hatchling", "build", "-d", root, "-t")
    run(*build, "sdist", cwd=ROOT)
    shutil.unpack_archive(next(root.glob("*.tar.gz")), root / "sdist")
    run(*build, "wheel", cwd=next(root.glob("sdist/*")))
    shutil.unpack_archive(next(root.glob("*.whl")), root / "site", "zip")
    path, workspace = (
        os.pathsep.join([str(root / "site"), os.environ["PYTHONPATH"]]),
        root / "내 작업",
    )
    env = {**os.environ, "PYTHONPATH": path}
    (workspace / "flows").mkdir(parents=True)
    for name in ("corpus", "parsing", "pretrain", "flows/__init__"):
        (workspace / f"{name}.py").write_text("MINE = True")
    run("gumun", "init", workspace, env=env, cwd=root)
    with editing(workspace) as params:
        del params["encoders"]["albert"], params["parsers"]["non-autoregressive"]
        del params["parsers"]["pointer"], params["vectors"]["glove"]
        params["encoders"]["electra"].update(steps=60, dropout=0.1, batch=8, length=32)
        params["compute"] = {"checkpoint_steps": 5, "precision": "fp32"}
        for parser in params["parsers"].values():
            parser["training"]["epochs"] = 2
        params["parsers"]["biaffine"]["training"]["epochs"] = 5
    # By its path, as from an environment that is not activated.
    dvc, bare = shutil.which("dvc"), {**env, "PATH": os.defpath}
    run(dvc, "repro", cwd=workspace, env=bare)
    return workspace, lambda *command, **more: run(*command, cwd=workspace, env=env, **more), env


def test_a_wheel_runs_to_the_report_and_then_has_nothing_to_do(installed):
    workspace, command, _ = installed
    assert "Running stage" not in command("dvc", "repro").stdout
    assert str(workspace.parent) not in (workspace / "dvc.lock").read_text("utf-8")
    page = (workspace / "report/index.html").read_text("utf-8")
    assert "The treebank has" in page
    assert "src=" not in page
    assert "test.las" in command("dvc", "metrics", "show").stdout
    assert "masked_loss" in command("dvc", "plots", "show", "--json").stdout
    assert "간다" in command("gumun", "parse", "--model", "models/parser", input="간다").stdout
    assert json.loads(command("gumun", "corpus", "export").stdout.splitlines()[0]).keys() == {
        *("id", "source", "url", "text")
    }


def test_a_zip_whose_links_became_files_builds_the_same_wheel(installed, tmp_path):
    for name in run("git", "ls-files", cwd=ROOT).stdout.splitlines():
        file, copy = ROOT / name, tmp_path / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(bytes(file.readlink()) if file.is_symlink() else file.read_bytes())
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=tmp_path)
    wheels = (next(folder.glob("*.whl")) for folder in (tmp_path / "dist", installed[0].parent))
    ours, whole = (set(ZipFile(wheel).namelist()) for wheel in wheels)
    assert ours == whole
    assert "gumun/flows/workspace/template/pipeline.yaml" in ours


def test_the_wheel_hides_no_module_of_the_user_s(installed):
    workspace, command, _ = installed
    site = workspace.parent / "site"
    names = {path.name for path in site.iterdir() if not path.match("*.dist-info")}
    assert names - {"__pycache__"} == {"gumun", "_gumun_dvc.py", "gumun-dvc.pth"}
    imports = "import corpus, parsing, pretrain, flows, gumun; from gumun import Parser"
    shown = "print(corpus.MINE, flows.MINE, gumun.__file__, Parser.load().parse('간다')[0].text)"
    said = command(sys.executable, "-c", f"{imports}; {shown}").stdout
    assert said == f"True True {site}/gumun/__init__.py 간다\n"


def test_the_selected_parser_has_learnt(installed):
    """Attaching each eojeol to the next is what a head-final decoder gives with no training."""
    trees = read_trees(installed[0] / "data/treebank/test.conllu")
    arcs = [(place, head) for tree in trees for place, head in enumerate(tree.heads, 1)]
    to_the_next = 100 * sum(head in (0, place + 1) for place, head in arcs) / len(arcs)
    scores = json.loads((installed[0] / "metrics/selected.json").read_text())["test"]
    assert scores["uas"] > to_the_next + 5
    assert scores["las"] > 50


def test_a_model_names_what_it_was_made_from(installed):
    models = installed[0] / "models"
    lineage = json.loads((models / "parsers/specific-abstraction/lineage.json").read_text())
    assert lineage["treebank"]["licence"] == "Apache-2.0"
    assert lineage["encoder"]["vocabulary"]["pieces"] == 1500
    assert list(lineage["encoder"]["corpus"]["sources"]) == ["articles", "reviews"]
    assert "source `reviews`: Apache-2.0" in (models / "exports/student/README.md").read_text()


def test_a_comment_in_every_source_file_makes_nothing_stale(installed):
    workspace, command, _ = installed
    for path in (workspace.parent / "site").rglob("*.py"):
        path.write_bytes(path.read_bytes() + b"# edited\n")
    assert "up to date" in command("dvc", "status").stdout


def test_a_parser_setting_redoes_that_parser_and_what_follows(installed):
    workspace, command, _ = installed
    with editing(workspace) as params:
        params["parsers"]["student"]["training"]["epochs"] = 1
    assert "parsers.student.training.epochs went from 2 to 1" in command("gumun", "status").stdout
    assert ran(command("dvc", "repro")) == {
        *("check", "train@student", "export@student", "evaluate@student", "select", "report")
    }


def test_after_kill_9_the_next_run_ends_with_the_same_weights(installed):
    workspace, command, env = installed
    encoder, checkpoints = workspace / "models/encoders/electra", workspace / ".gumun/checkpoints"
    unbroken = contents(encoder)
    shutil.rmtree(checkpoints)
    repro = ["dvc", "repro", "--single-item", "--force", "pretrain@electra"]
    cold = {**env, "PYTHONPATH": str(workspace.parent / "site")}
    with subprocess.Popen(repro, cwd=workspace, env=cold, start_new_session=True) as dvc:
        wait_until(lambda: any(checkpoints.glob("*/*/*/step-*")))
        family = psutil.Process(dvc.pid).children(recursive=True)
        # All at once: a DVC that outlives its stage starts to rewrite its lock (test_repair.py).
        os.killpg(dvc.pid, signal.SIGKILL)
    assert dvc.returncode == -signal.SIGKILL
    wait_until(lambda: gone(family))
    assert not encoder.exists()
    assert "resuming from step" in command(*repro).stderr
    assert contents(encoder) == unbroken
