"""The flows, against real Prefect servers. The tests of a workspace follow one another."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection

import psutil
import pytest
from building import ROOT, contents, editing, free_port, gone, prose, run, wait_until, write_jsonl
from prefect_server import Server
from servers import s3_server

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("unattended")]


class Workspace:
    """The smallest sample that still releases a parser, for a user whom git does not know."""

    def __init__(self, root):
        self.path, self.port = root / "workspace", free_port()
        (root / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        self.env |= {"GIT_CONFIG_GLOBAL": str(root / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
        self.env["PREFECT_RUNNER_POLL_FREQUENCY"] = "1"
        run("gumun", "init", self.path, env=self.env)
        write_jsonl(self.path / "news/first.jsonl", map(prose, range(100)))
        with editing(self.path) as params:
            params["sources"] = {"news": {"location": "news"}}
            params["vocab"]["pieces"] = 300
            params.update(encoders={}, vectors={}, exports={})
            params.update(silver={}, parsers={"only": params["parsers"]["biaffine"]})
            self.training(params).update(loss="mgp", epochs=3)
            params["schedule"].update(refresh="none", pretrain="none", port=self.port)

    @staticmethod
    def training(params):
        return params["parsers"]["only"]["training"]

    def __call__(self, *command, **options):
        return run(*command, cwd=self.path, env=self.env, **options)

    def start(self, *words, cold=False):
        """`gumun` as our own child. Only if `cold` are the stages that it runs its own children."""
        command = [sys.executable, "-c", "from gumun.cli import main; main()", *words]
        env = self.env | ({"PYTHONPATH": str(ROOT)} if cold else {})
        return subprocess.Popen(command, cwd=self.path, env=env)

    def api(self, path, body=None):
        def answer():
            connection = HTTPConnection("127.0.0.1", self.port)
            headers = {"Content-Type": "application/json"}
            connection.request("POST", f"/api/{path}", json.dumps(body or {}), headers)
            response = connection.getresponse()
            return response.status != 503 and response  # Its database is busy.

        return json.load(wait_until(answer, 20))

    def outcomes(self):
        path = self.path / ".gumun/runs.json"
        return [r["outcome"] for r in json.loads(path.read_text())["runs"]] if path.exists() else []

    def released(self):
        return contents(self.path / "models/released")

    def tags(self):
        return self("git", "tag").stdout.split()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, warm):
    return Workspace(tmp_path_factory.mktemp("unattended"))


def test_a_schedule_releases_then_rests_and_catches_up_once(workspace):
    workspace("gumun", "stage", "lock")
    write_jsonl(workspace.path / "news/second.jsonl", map(prose, range(100, 150)))
    with editing(workspace.path) as params:
        params["schedule"]["pretrain"] = "* * * * *"
    schedule = workspace.start("schedule")
    try:
        wait_until(lambda: len(workspace.outcomes()) >= 2 and workspace.outcomes()[1], 600)
        first, second, *_ = workspace.outcomes()
        assert "news: 1 added" in first
        assert "released only as release-1" in first
        assert "not training" in second
        assert workspace.tags() == ["release-1"]
        assert not workspace("git", "log", "release-1..").stdout
        [weekly] = (d for d in workspace.api("deployments/filter") if d["schedules"])
        workspace.api(f"deployments/{weekly['id']}/pause_deployment")

        assert {"train@only", "gate"} <= {t["name"] for t in workspace.api("task_runs/filter")}
        assert {a["key"] for a in workspace.api("artifacts/filter")} == {
            *("corpus-changes", "parser-scores")
        }
        logs = workspace.api("logs/filter", {"logs": {"text": {"query": "epoch"}}})
        assert any("dev LAS" in log["message"] and log["task_run_id"] for log in logs)

        [refresh] = (d for d in workspace.api("deployments/filter") if not d["schedules"])
        missed = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2020-01-01T00:00:00Z"}}
        body = {"state": missed, "tags": ["auto-scheduled"]}
        ids = [
            workspace.api(f"deployments/{refresh['id']}/create_flow_run", body)["id"] for _ in "ab"
        ]

        def states():
            runs = workspace.api("flow_runs/filter", {"flow_runs": {"id": {"any_": ids}}})
            return sorted(r["state_name"] for r in runs if r["state_type"] == "COMPLETED")

        wait_until(lambda: len(states()) == 2, every=1)
        assert states() == ["Completed", "Skipped"]
        family = psutil.Process(schedule.pid).children(recursive=True)
    finally:
        schedule.terminate()
        schedule.wait()
    assert wait_until(lambda: gone(family), 60)


def test_reproduce_by_hand_starts_no_server_and_commits_only_the_pipeline(workspace):
    (workspace.path / "notes.txt").write_text("mine")
    workspace("git", "add", "notes.txt")
    with editing(workspace.path) as params:
        params["encoders"] = {"tiny": {"preset": "albert-tiny", "start_from": "none", "steps": 2}}
    done = workspace("gumun", "flow", "reproduce")
    assert "selected only" in done.stdout
    assert "Prefect" not in done.stderr
    assert (workspace.path / "models/encoders/tiny/model.safetensors").exists()
    assert workspace("git", "status", "--short").stdout.splitlines() == ["A  notes.txt", "?? news/"]


@pytest.fixture(scope="module")
def server(workspace, tmp_path_factory):
    """A team's own server, which PREFECT_API_URL names."""
    server = Server(tmp_path_factory.mktemp("prefect"))
    server.start()
    workspace.env |= server.settings
    yield server
    server.stop()


def test_a_worse_candidate_is_kept_but_held_back(workspace, server):
    release = workspace.released()
    with editing(workspace.path) as params:
        workspace.training(params).update(epochs=1, learning_rate=0.00001)
    assert "held back only" in workspace("gumun", "flow", "pretrain").stdout
    assert (workspace.released(), workspace.tags()) == (release, ["release-1"])
    assert "Held back" in workspace("git", "log", "-1").stdout
    status = workspace("gumun", "status").stdout
    assert "release-1: only" in status
    assert "Stale\n  nothing" in status


def test_a_cancelled_run_leaves_no_orphan_and_a_server_restart_no_harm(workspace, server):
    with editing(workspace.path) as params:
        workspace.training(params).update(epochs=12, learning_rate=0.006)

    def training(flow, ending):
        family = psutil.Process(flow.pid).children(recursive=True)
        lines = (" ".join(process.cmdline()) for process in family)
        return any(line.endswith(ending) for line in lines) and family

    flow = workspace.start("flow", "pretrain", cold=True)
    family = wait_until(lambda: suppressed(training, flow, "gumun stage train only"))
    flow.terminate()
    assert flow.wait() != 0
    assert wait_until(lambda: gone(family), 30)

    flow, second = (workspace.start("flow", "pretrain") for _ in "ab")
    wait_until(lambda: any(suppressed(training, one, "train only") for one in (flow, second)))
    server.stop()
    server.start()
    assert (flow.wait(), second.wait()) == (0, 0)
    assert "release-2" in workspace.outcomes()[-2]
    assert "not training" in workspace.outcomes()[-1]


def suppressed(look, *arguments):
    try:
        return look(*arguments)
    except psutil.Error:  # A process ended while it was being looked at.
        return None


def test_a_rollback_outlasts_dvc_repro(workspace):
    second = workspace.released()
    assert "release-1" in workspace("gumun", "rollback").stdout
    first = workspace.released()
    workspace("dvc", "repro")
    assert workspace.released() == first != second
    assert "name one" in workspace("gumun", "rollback", status=2).stderr
    workspace("gumun", "rollback", "release-2")
    assert workspace.released() == second


def test_a_refresh_keeps_a_failing_source_and_refuses_to_shrink(workspace, server):
    corpus, news = workspace("gumun", "corpus", "export").stdout, workspace.path / "news"
    (news / "broken.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    assert "added broken" in workspace("gumun", "flow", "refresh", "--dry-run").stdout
    assert (
        "news: failed"
        in workspace("gumun", "flow", "refresh", "--source", "news", status=75).stdout
    )
    (news / "broken.jsonl.gz").unlink()
    (news / "first.jsonl").unlink()
    refused = workspace("gumun", "flow", "refresh", status=2).stderr
    assert "--confirm-shrink" in refused.splitlines()[-1]
    assert "Traceback" not in refused
    assert workspace("gumun", "corpus", "export").stdout == corpus
    assert "1 withdrawn" in workspace("gumun", "flow", "refresh", "--confirm-shrink").stdout
    assert len(workspace("gumun", "corpus", "export").stdout.splitlines()) == 50


def test_a_later_run_continues_from_the_released_encoder(workspace, server):
    with editing(workspace.path) as params:
        params["release"]["continued"] = True
    workspace("gumun", "flow", "pretrain")
    lineage = json.loads((workspace.path / "models/encoders/tiny/lineage.json").read_text())
    assert lineage["start_from"]["vocabulary"] == lineage["vocabulary"]
    assert lineage["start_from"]["corpus"] != lineage["corpus"]


def test_a_fresh_clone_pulls_the_release_from_s3(workspace, tmp_path):
    with s3_server():
        env = {**workspace.env, **{k: v for k, v in os.environ.items() if k.startswith("AWS_")}}
        run("git", "clone", workspace.path, tmp_path)
        for folder, command in ((workspace.path, "push"), (tmp_path, "pull")):
            run("dvc", "remote", "add", "--local", "-d", "s3", "s3://bucket/dvc", cwd=folder)
            run("dvc", command, cwd=folder, env=env)
    assert contents(tmp_path / "models/released") == workspace.released()
    parsed = run("gumun", "parse", "--model", "models/released", input="간다", cwd=tmp_path)
    assert "간다" in parsed.stdout
    run("gumun", "upgrade", cwd=tmp_path)
    assert "Running stage 'train" not in run("dvc", "repro", cwd=tmp_path).stdout


def test_restricted_text_stays_out_of_the_report_and_of_pushes(workspace, tmp_path):
    write_jsonl(workspace.path / "news/english.jsonl", ["a secret reject"])
    (workspace.path / "sources.lock").unlink()
    with editing(workspace.path) as params:
        params["sources"]["news"]["restricted"] = params["treebank"]["restricted"] = True
    workspace("dvc", "repro")
    workspace("dvc", "remote", "add", "--local", "--default", "folder", tmp_path / "remote")
    workspace("dvc", "push")
    pushed, data = contents(tmp_path / "remote").values(), contents(workspace.path / "data")
    assert workspace.released()["weights.safetensors"] in pushed
    tokenizer = ("packed/tokenizer.json", "packed/tokenizer_config.json")
    assert {name for name, content in data.items() if content in pushed} == {
        "held-out.npy",
        "probe/corpus.json",  # The empty output of an unused stage.
        *tokenizer,
    }
    assert data["probe/corpus.json"] == b"{}\n"
    assert not any(b"a secret reject" in content for content in pushed)
