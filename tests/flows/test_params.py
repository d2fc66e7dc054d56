import asyncio
import os
import re
import shutil
from contextlib import chdir
from unittest.mock import patch

import pytest
from building import ROOT, SMALL_PARAMS, contents, editing, free_port, prose, run, write_jsonl
from hub_models import hub_encoder
from servers import http_server
from typer.testing import CliRunner

from gumun.base.errors import GumunError
from gumun.cli import app
from gumun.corpus.settings import Source
from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import load_params, read_document, validate_params
from gumun.flows.config.settings import ScheduleSettings
from gumun.flows.config.stage_inputs import is_unused
from gumun.flows.config.stages import fill_edges
from gumun.flows.dvc.commands import stages_for
from gumun.flows.report.papers import lee_row
from gumun.flows.runs.server import join_server
from gumun.flows.stages.runner import run_stage
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs
from gumun.flows.workspace.sources import add_source, remove_source
from gumun.flows.workspace.templates import updated_pipeline
from gumun.flows.workspace.upgrade import catch_up
from gumun.parsing.treebanks.reading import read_trees
from gumun.pretrain.settings import VectorSettings, VocabSettings

SAMPLE = (ROOT / "params.yaml").read_text("utf-8")
CORPUS, TREEBANK = ROOT / "sample/corpus/reviews", ROOT / "sample/treebank"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    create_workspace(tmp_path, "sample", Inputs())
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs: 20", "epoch: 20", "parsers.biaffine.training.epoch; did you mean epochs"),
        ("epochs: 20", "epochs: many", "parsers.biaffine.training.epochs should be"),
        ("epochs: 20", "epochs: 0", "epochs must be 1 or more"),
        ("select: best", "select: best\nselect: x", "line"),
        ("select: best", "select: x", "select names no parser"),
        ("sample/corpus/reviews", "data/clean/news", "lies in data/clean, which the pipeline"),
        ("sample/corpus/reviews", "sample/../report/*.txt", "lies in report"),
        ("train: sample/treebank", "train: data/treebank/mine", "lies in data/treebank"),
        ("train: sample/treebank", "trian: sample/treebank", "did you mean train"),
        ("preset: albert-tiny", "preset: bert", "choose one of"),
        ("encoder: models/encoders/albert", "encoder: albert", "mean models/encoders/albert"),
        ("train: sample/treebank", "train: gone", "gone, which does not exist"),
        ("sample/corpus/reviews", "gone", "gone does not exist"),
        ("0 3 * * *", "nightly", "five fields"),
        ("0 3 * * *", "0 25 * * *", "refresh"),
        ("Asia/Seoul", "KST", "timezone"),
    ],
)
def test_a_mistake_is_named_before_any_long_stage(workspace, old, new, message):
    assert old in SAMPLE
    layout.PARAMS.write_text(SAMPLE.replace(old, new), "utf-8")
    with pytest.raises(GumunError, match=message) as caught:
        check_references(load_params())
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_params_as_an_editor_saves_them(workspace, encoding):
    before = load_params()
    layout.PARAMS.write_bytes(SAMPLE.replace("\n", "\r\n").encode(encoding))
    assert load_params() == before


@pytest.mark.parametrize("profile", ["sample", "cpu", "gpu", "paper"])
def test_the_user_s_data_replaces_a_profile_s(tmp_path, profile):
    params = create_workspace(tmp_path, profile, Inputs(corpora=[CORPUS, CORPUS], train=[TREEBANK]))
    assert list(params.sources) == ["reviews", "reviews-2"]
    assert bool(params.sources["reviews"].max_bytes) == (profile == "cpu")
    assert list(params.downloads) == (["bert"] if profile == "paper" else [])
    assert params.treebank.restricted
    assert "treebank: 'local'" in (tmp_path / layout.REMOTES).read_text()


@pytest.mark.parametrize("profile", ["sample", "cpu", "gpu", "paper"])
def test_an_encoder_skips_pretraining(tmp_path, encoders, profile):
    corpora = [CORPUS] if profile == "paper" else []
    inputs = Inputs(corpora=corpora, train=[TREEBANK], encoder=str(encoders / "electra"))
    params = create_workspace(tmp_path, profile, inputs)
    assert not params.encoders
    assert not params.downloads
    assert len(params.parsers) == (13 if profile == "paper" else 1)


def test_only_glove_s_vectors_stand_in_the_paper_s_glove_rows(tmp_path):
    params = create_workspace(tmp_path, "paper", Inputs(corpora=[CORPUS], train=[TREEBANK]))
    parser = params.parsers["glove-pos-char-ce"]
    counted = params.model_copy(update={"vectors": {"glove": VectorSettings(method="neighbours")}})
    assert lee_row(parser, params) == ("GloVe+PoS+Char", "ce")
    assert lee_row(parser, counted) == ("Neighbours+PoS+Char", "ce")


def test_trees_alone_get_one_parser(tmp_path):
    CliRunner().invoke(
        app, ["init", str(tmp_path), "--train", str(TREEBANK)], catch_exceptions=False
    )
    params = load_params(tmp_path / layout.PARAMS)
    assert (len(params.parsers), params.sources, params.encoders) == (1, {}, {})


def test_a_profile_s_treebank_is_downloaded(workspace):
    with http_server() as web:
        web.files["/a.tsv"] = b"trees"
        download = f"downloads: {{klue: {{url: '{web.url}/a.tsv'}}}}"
        layout.PARAMS.write_text(SAMPLE + download, "utf-8")
        run_stage("download", "klue")
    assert (layout.DOWNLOADED / "klue/a.tsv").read_bytes() == b"trees"


def test_adding_and_removing_a_source_keeps_the_rest_of_params(workspace):
    (workspace / "새 글.txt").write_bytes("똠방각하가 왔다.".encode("cp949"))
    with pytest.raises(GumunError, match="cp949"):
        add_source("new", Source("새 글.txt"))
    [first] = add_source("new", Source("새 글.txt", encoding="cp949", restricted=True))
    assert first.text == "똠방각하가 왔다."
    assert load_params().sources["new"].encoding == "cp949"
    assert "cleaning" not in read_document()["sources"]["new"]
    assert "새 글.txt" in layout.SOURCES_LOCK.read_text("utf-8")
    assert "corpus: 'local'" in layout.REMOTES.read_text()
    remove_source("new")
    assert layout.PARAMS.read_text("utf-8").split() == SAMPLE.split()


@pytest.mark.parametrize("mine", ["stage.sh", "remotes.yaml", "sample/secret.env", "report/a.txt"])
def test_init_refuses_to_overwrite_the_user_s_files(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(GumunError, match=f"has {mine.partition('/')[0]}, which gumun would"):
        create_workspace(tmp_path, "sample", Inputs())
    assert contents(tmp_path) == {mine: b"mine"}


def test_init_commits_nothing_that_it_found(tmp_path):
    for name in (".dvc/config", ".gitignore", "data/raw.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("# secret\n")
    create_workspace(tmp_path, "corpus", Inputs(corpora=[tmp_path / "data/raw.txt"]))
    assert "# secret" not in run("git", "log", "--patch", cwd=tmp_path).stdout


def test_a_source_under_an_output_is_not_added(workspace):
    write_jsonl(workspace / "data/clean/news/a.jsonl", [prose(0)])
    for location in ("data/clean/news", "data/**/*.jsonl", str(workspace / "data/clean/news")):
        with pytest.raises(GumunError, match="lies in data/clean"):
            add_source("news", Source(location))


def test_init_uses_every_treebank_that_it_is_given(tmp_path):
    files = [TREEBANK / "essays.txt", TREEBANK / "notices.txt"]
    params = create_workspace(tmp_path, "cpu", Inputs(train=files))
    assert len(read_trees(tmp_path / params.treebank.train)) == sum(
        len(read_trees(f)) for f in files
    )


@pytest.mark.parametrize("profile", ["sample", "cpu", "gpu", "paper", "corpus"])
def test_a_profile_is_written_so_that_experiments_can_change_it(tmp_path, profile):
    inputs = Inputs(corpora=[CORPUS], train=[] if profile == "corpus" else [TREEBANK])
    create_workspace(tmp_path, profile, inputs)
    text = (tmp_path / layout.PARAMS).read_text("utf-8")
    assert not re.search(r"[&*]\w|\.\./|\{\}|" + re.escape(str(ROOT)), text)
    assert (tmp_path / layout.PIPELINE).read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert not fill_edges(read_document(tmp_path / layout.PARAMS))
    with chdir(tmp_path):
        assert stages_for()[-1] == "report"
        assert is_unused("select") == (profile == "corpus")


def test_params_for_an_encoder_show_that_job_alone(tmp_path, encoders):
    create_workspace(tmp_path, "sample", Inputs(encoder=str(encoders / "electra")))
    text = (tmp_path / layout.PARAMS).read_text("utf-8")
    assert text.startswith("# A parser on the encoder electra")
    assert not re.search("sources|vocab|sample. profile", text)


def test_edges_and_sections_may_be_left_out(workspace):
    layout.PARAMS.write_text(SMALL_PARAMS.replace("location: news", "location: sample/corpus"))
    assert {"pretrain@tiny", "train@small", "report"} < set(stages_for())
    assert load_params().held_out == str(layout.HELD_OUT)
    assert "treebank" in stages_for("dedup")


@pytest.mark.parametrize("cron", ["0 3 */2 * 1", "0 3 1-7 * 6", "30 2 L * *", "0 5 * * 6#2"])
@pytest.mark.slow
def test_a_cron_line_is_read_as_prefect_reads_it(cron):
    from prefect.server.schemas.schedules import CronSchedule

    [theirs] = asyncio.run(CronSchedule(cron=cron, timezone="Asia/Seoul").get_dates(1))
    assert ScheduleSettings(refresh=cron).next_runs()["refresh"] == theirs


@pytest.mark.slow
def test_the_server_of_the_user_s_prefect_profile_is_joined(workspace, tmp_path_factory):
    url, home = f"http://127.0.0.1:{free_port()}/api", tmp_path_factory.mktemp("prefect")
    (home / "profiles.toml").write_text(f'active = "a"\n[profiles.a]\nPREFECT_API_URL = "{url}"\n')
    with patch.dict(os.environ, PREFECT_HOME=str(home)):
        assert join_server(0)
        assert os.environ["PREFECT_API_URL"] == url


def test_the_encoder_profile_has_the_cpu_profile_s_encoder_and_no_parser(tmp_path, encoders):
    cpu = create_workspace(tmp_path / "cpu", "cpu", Inputs(corpora=[CORPUS]))
    inputs = Inputs(corpora=[CORPUS], train=[TREEBANK], encoder=str(encoders / "electra"))
    params = create_workspace(tmp_path / "encoder", "encoder", inputs)
    assert (params.encoders, params.vocab, params.sources) == (cpu.encoders, cpu.vocab, cpu.sources)
    assert params.probe.tasks["treebank"].restricted
    with chdir(tmp_path / "encoder"):
        stages = [stage for stage in stages_for() if not is_unused(stage)]
    assert {"task@treebank", "probe@electra", *(f"probe@{n}" for n in cpu.encoders)} < set(stages)
    assert stages.index("draw") < stages.index("pack")
    assert not {"treebank", "select"} & set(stages)


def test_init_continues_an_encoder_and_the_check_refuses_first(tmp_path, monkeypatch):
    bert = hub_encoder("bert", tmp_path / "bert", max_position_embeddings=128)
    inputs = Inputs(corpora=[CORPUS], start_from=str(bert))
    params = create_workspace(tmp_path / "own", "encoder", inputs)
    assert params.encoders["continued"].start_from == params.vocab.frozen == "inputs/bert"
    assert set(params.probe.encoders) == {"original", "continued"}
    monkeypatch.chdir(tmp_path / "own")
    with pytest.raises(GumunError, match=r"set vocab\.frozen to inputs/bert"):
        check_references(params.model_copy(update={"vocab": VocabSettings()}))
    (bert / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(GumunError, match="holds a t5"):
        create_workspace(tmp_path / "refused", "encoder", inputs)
    assert not (tmp_path / "refused").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probe": None}, "nothing judges the encoder mini"),
        ({"probe": {}}, "probe.encoders is empty"),
        ({"probe": {"encoder": {}}}, "did you mean encoders"),
        ({"probe": {"encoders": {"a b": "x"}}}, "make the name of letters"),
        ({"probe": {"encoders": {"a": "downloads/a"}}, "encoders": {}}, "add a to downloads"),
        ({"probe": {"tasks": {"a": {"trian": "x"}}}}, "did you mean train"),
        ({"probe": {"tasks": {"int": {}}}}, "probe.tasks.int.train is missing"),
        ({"sources": {}}, "drawn from a corpus"),
        ({"select": "x"}, "select names no encoder"),
    ],
)
def test_a_mistake_in_the_probe_is_named(tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    document = {
        "format": 1,
        "sources": {"text": {"location": str(CORPUS)}},
        "encoders": {"mini": {"preset": "albert-tiny"}},
        "probe": {"encoders": {"mini": "models/encoders/mini"}},
    }
    check_references(validate_params(document))
    with pytest.raises(GumunError, match=message):
        check_references(validate_params(document | changes))


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ("14,000", "silver.text.sentences should be a valid integer"),
        ({"articles": "many"}, "silver.text.sentences.articles should be a valid integer"),
    ],
)
def test_a_mistake_in_either_form_of_silver_sentences_is_named(workspace, sentences, message):
    with pytest.raises(GumunError, match=message), editing(workspace) as params:
        params["silver"]["text"]["sentences"] = sentences


def test_the_cpu_profile_s_student_reads_whatever_sources_there_are(tmp_path):
    create_workspace(tmp_path, "cpu", Inputs(train=[TREEBANK]))
    with editing(tmp_path) as params:
        params["sources"] = {"mine": {"location": str(CORPUS)}}
    with chdir(tmp_path):
        check_references(load_params())
        assert "label@text" in stages_for("train@specific-abstraction")


def test_a_stage_of_the_user_s_with_one_of_our_names_is_refused():
    with pytest.raises(GumunError, match=r"your stage vocab .* rename it"):
        updated_pipeline("stages:\n  vocab: {cmd: python count.py}\n")


def test_several_files_of_the_user_s_are_watched_and_a_new_one_is_seen(workspace):
    write_jsonl(workspace / "tests/a.jsonl", [prose(0)])
    write_jsonl(workspace / "b.jsonl", [prose(1)])
    with editing(workspace) as params:
        params["dedup"]["benchmarks"] = [{"location": "tests"}, {"location": "b.jsonl"}]
    links = layout.STAGE_INPUTS / "dedup.files"
    for count in (2, 3):
        catch_up()
        assert len({link.read_bytes() for link in links.iterdir()}) == count
        write_jsonl(workspace / "tests/c.jsonl", [prose(2)])


def test_a_linked_file_that_is_gone_is_named(workspace):
    shutil.rmtree("sample/treebank")
    with pytest.raises(GumunError, match=r"treebank\.train is sample/treebank, which does not"):
        catch_up()
