"""A workspace that releases encoders, from `init` on. Each test goes on from the one before."""

import re
from contextlib import chdir
from pathlib import Path

import pytest
from building import ROOT, contents, editing, ran, run
from typer.testing import CliRunner

from gumun.cli import app
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.config.stage_inputs import is_empty_output
from gumun.flows.dvc.commands import stages_for
from gumun.flows.stages.check import prepare_workspace
from gumun.flows.stages.runner import run_stage
from gumun.flows.system import git
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.flows.versions.releases import promotion
from gumun.flows.versions.releases.gate import judge
from gumun.flows.versions.releases.ledger import Ledger
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs
from gumun.parsing.probe.results import Outcome, Results
from gumun.parsing.probe.tasks import Task
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.tokenization import load_tokenizer

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("encoder")]

TINY = {"embedding_width": 8, "hidden_width": 8, "layers": 1, "heads": 1, "steps": 4, "length": 16}
HERE = Path()


def gumun(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).output


def remake(*stages):
    """In this process, as DVC would after a change."""
    for stage in stages:
        run_stage(*stage.split("@"))


@pytest.fixture(scope="module", autouse=True)
def workspace(tmp_path_factory, warm):
    folder = tmp_path_factory.mktemp("encoder")
    create_workspace(folder, "encoder", Inputs(corpora=[ROOT / "sample/corpus/articles"]))
    with editing(folder) as params:
        params["vocab"] = {"pieces": 400}
        params["pack"] = {"held_out_share": 0.1}
        params["encoders"] = {"tiny": {"preset": "albert-tiny", **TINY}}
        params["probe"] = {"sentences": 24, "encoders": {"tiny": "models/encoders/tiny"}}
        params["compute"], params["executor"] = {"precision": "fp32"}, {"workers": 1}
    with chdir(folder):
        yield run("gumun", "flow", "pretrain")


def test_the_flow_releases_an_encoder_that_transformers_loads(workspace):
    from transformers import AutoModel, AutoTokenizer

    score = read_metrics("probe/tiny")["score"]
    assert f"released tiny as release-1: probe {score}" in workspace.stdout
    assert not {"treebank", "select"} & ran(workspace)
    pieces = AutoTokenizer.from_pretrained(layout.RELEASED)("비가 온다", return_tensors="pt")
    assert AutoModel.from_pretrained(layout.RELEASED)(**pieces).last_hidden_state.shape[-1] == 8
    assert read_json(layout.RELEASED / "lineage.json")["packing"]["kept_out"]
    assert "release-1" in git.tags("*")
    assert not git.git("status", "--short")
    status = gumun("status")
    assert f"release-1: tiny, probe {score}" in status
    assert "Stale\n  nothing" in status
    assert "pretrain (once" in status
    assert "0.0% of the corpus" in promotion.reason_to_wait(load_params())


def test_the_probe_s_sentences_are_not_pretrained_on():
    tokens = PackedCorpus(layout.PACKED).tokens.tolist()
    text = "".join(load_tokenizer(layout.PACKED).decode(tokens).split())
    drawn = ["".join(item.forms) for item in Task.read(layout.DRAWN).items]
    exported = "".join(gumun("corpus", "export").split())
    assert drawn
    assert len(text) > len(exported) / 2
    assert all(one in exported and one not in text for one in drawn)


@pytest.mark.parametrize(
    ("lost", "margin", "passes"),
    [
        pytest.param([0] * 40, 0, True, id="the same"),
        pytest.param([1] * 40, 0.2, False, id="worse all over"),
        pytest.param([1] * 40, 10, True, id="within the margin"),
        pytest.param([2] + [0] * 39, 0.2, True, id="noise, and surely small"),
        pytest.param([9] + [0] * 39, 0.2, False, id="noise, but perhaps large"),
    ],
)
def test_the_gate_weighs_a_loss_by_its_interval(tmp_path, lost, margin, passes):
    params = load_params()
    params = params.model_copy(update={"release": type(params.release)(margin=margin)})
    for name in ("metrics", "models/encoders"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(Path(name).resolve())
    with chdir(tmp_path):
        for file, losses in (("models/released/probe", [0] * 40), ("data/probed/tiny", lost)):
            outcome = Outcome("same", [9 - loss for loss in losses], [10] * 40)
            Results({"corpus": outcome}).write(Path(f"{file}.json"))
        verdict = judge(params, "release-1", "release-2")
    assert (verdict.score, verdict.rival_score) == (90 - sum(lost) / 4, 90)
    assert verdict.interval[0] <= verdict.score - 90 <= verdict.interval[1]
    assert bool(verdict.tag) == passes


def test_a_new_source_and_a_new_task_score_the_release_anew():
    first = contents(layout.RELEASED)
    rows = [f"{word} {n}\t{word}" for n in range(30) for word in ("좋다", "싫다")]
    Path("mood.tsv").write_text("\n".join(["text\tlabel", *rows]), "utf-8")
    with editing(HERE) as params:
        params["sources"]["more"] = {"location": str(ROOT / "sample/corpus/reviews")}
        params["probe"]["tasks"] = {"mood": {"train": "mood.tsv", "restricted": True}}
        params["probe"]["encoders"]["first"] = "models/released"
        params["release"]["margin"] = 100
    prepare_workspace()
    assert "tasks: 'local'" in layout.REMOTES.read_text()
    remake(*stages_for())
    assert "more" in {item.source for item in Task.read(layout.DRAWN).items}
    drawn = Task.read(layout.DRAWN).digest
    verdict = promotion.gate_candidate(load_params())
    assert (verdict.tag, verdict.rival_score) == ("release-2", read_metrics("probe/first")["score"])
    assert Ledger.read().verdicts[-1] == verdict

    remake("report")
    page = Path("report/index.html").read_text("utf-8")
    assert "<td>{after:.2f}<td>".format(**read_metrics("pretrain/tiny")["sources"]["more"]) in page
    assert ">release-1<" in page
    assert ">release-2*<" in page
    assert page.count("<circle") == 5
    chart = page.partition("probe score by release")[2].partition("</svg>")[0]
    joined = re.findall(r'<polyline points="(.*?)"', chart)
    assert [len(set(points.split())) for points in joined] == [1] * 5
    table = Path("report/probe.csv").read_text("utf-8-sig").splitlines()
    assert table[0] == "encoder,mean,corpus,mood"
    random = read_metrics("probe/tiny")["random"]["score"]
    assert table[2].startswith(f'"tiny, random weights",{random:.2f},')

    assert "Kept for rollback: release-1, release-2" in gumun("gc", "--keep", "2")
    assert "release-1" in gumun("rollback")
    assert contents(layout.RELEASED) == first
    assert Task.read(layout.DRAWN).digest == drawn


def test_a_continued_encoder_s_card_has_its_whole_history():
    with editing(HERE) as params:
        params["sources"]["more"]["licence"] = "CC0"
    promotion.continue_from_release(load_params())
    remake("check", "vocab", "pack", "pretrain@tiny")
    history = Path("models/encoders/tiny/README.md").read_text("utf-8").partition("## History")[2]
    assert history.splitlines()[3:] == [
        "| tiny | 4 | 1,024 | articles (licence not given) |",
        "| tiny | 4 | 1,024 | articles (licence not given), more (CC0) |",
        "| in all | 8 | 2,048 |  |",
    ]


def test_a_purge_reaches_the_probe():
    text = Task.read(layout.DRAWN).items[0].text
    gumun("corpus", "block", "--text", text)
    gumun("corpus", "purge")
    assert text not in [item.text for item in Task.read(layout.DRAWN).items]


def test_without_drawn_sentences_the_corpus_is_packed_anew():
    with editing(HERE) as params:
        params["probe"]["sentences"] = 0
    assert {"draw", "pack"} <= ran(run("dvc", "repro", "pack"))
    assert is_empty_output(layout.DRAWN)
