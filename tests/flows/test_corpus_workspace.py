"""A data engineer's workspace from `init` on. Each test goes on from the one before."""

import gzip
import json
import os
import re
import sys
from contextlib import chdir

import dvc.repo  # noqa: F401  Its logger keeps the streams that it finds, which CliRunner closes.
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import contents, editing, prose, run, write_jsonl
from typer.testing import CliRunner

from gumun.base.errors import GumunError
from gumun.cli import app
from gumun.corpus.storage.shards import iter_documents
from gumun.flows.dvc.commands import open_repository, stale_stages

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("corpus")]

NEWS = [prose(n) for n in range(40)]
SECRET = NEWS[7]


class Workspace:
    """Programs that are started cold find a `torch` that fails the test.

    Small commands run in this process. Stages that have run cold once may then start warm.
    """

    def __init__(self, root):
        self.root, self.path = root, root / "workspace"
        self.imported, self.paths = root / "torch-was-imported", os.environ["PYTHONPATH"]
        (root / "torch.py").write_text(f"open({str(self.imported)!r}, 'w')\nraise ImportError\n")
        self.gumun("init", self.path, "--profile", "corpus", cwd=root)

    def run(self, *command, cwd=None, status=0, cold=False):
        paths = self.paths.split(os.pathsep)[1 if cold else 0 :]  # The first is `warm`'s.
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(self.root), *paths])}
        done = run(*command, cwd=cwd or self.path, env=env, status=status)
        assert not self.imported.exists(), command
        return done

    def gumun(self, *words, **options):
        """Cold itself, with warm stages."""
        program = (sys.executable, "-P", "-c", "from gumun.cli import main; main()")
        return self.run(*program, *words, **options).stdout

    def __call__(self, *words, cwd=None):
        with chdir(cwd or self.path):
            result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert not result.exit_code, result.output
        return result.stdout

    def texts(self, *options, cwd=None):
        lines = self("corpus", "export", *options, cwd=cwd).splitlines()
        return sorted(json.loads(line)["text"] for line in lines)

    def versions(self):
        rows = (line.split("\t") for line in self("corpus", "versions").splitlines())
        return {row[0]: row[-1] for row in rows}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, warm):
    workspace = Workspace(tmp_path_factory.mktemp("corpus"))
    write_jsonl(workspace.path / "news/may.jsonl", NEWS, date="5월", url="https://a.org/news")
    write_jsonl(workspace.path / "posts.jsonl", [*map(prose, range(100, 105)), "a secret reject"])
    workspace("source", "add", "news", "news", "--metadata", "date")
    workspace("source", "add", "posts", "posts.jsonl")
    with editing(workspace.path) as params:
        params["executor"] = {"workers": 1}
    assert "WARNING" not in workspace.run("dvc", "repro", cold=True).stderr
    return workspace


def test_an_export_keeps_urls_and_metadata_and_spares_its_inputs(workspace, tmp_path):
    workspace("corpus", "export", "--source", "news", "-o", str(tmp_path / "a.jsonl.gz"))
    rows = list(
        map(json.loads, gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).splitlines())
    )
    assert [row["text"] for row in rows] == NEWS
    assert {(row["url"], row["date"]) for row in rows} == {("https://a.org/news", "5월")}
    workspace("corpus", "export", "-o", str(tmp_path / "a.parquet"))
    assert pq.read_table(tmp_path / "a.parquet")["date"].to_pylist() == ["5월"] * 40 + [None] * 5
    (tmp_path / "link.jsonl").symlink_to(workspace.path / "posts.jsonl")
    for name in ("posts.jsonl", "news/new.jsonl", "params.yaml", str(tmp_path / "link.jsonl")):
        with pytest.raises(GumunError, match="choose another name"):
            workspace("corpus", "export", "-o", name)


def test_a_small_source_that_collapses_is_refused_and_nothing_changes(workspace):
    before, posts = workspace.texts(), (workspace.path / "posts.jsonl").read_bytes()
    write_jsonl(workspace.path / "posts.jsonl", [prose(100)] * 5)
    with pytest.raises(GumunError, match=r"^source posts would shrink .* 5 to 1 documents"):
        workspace("flow", "refresh")
    assert (workspace.texts(), workspace.versions()) == (before, {"corpus-1": "current"})
    (workspace.path / "posts.jsonl").write_bytes(posts)
    with chdir(workspace.path):
        assert stale_stages().keys() == {"report"}  # For the version's name.


def test_a_refresh_names_a_version_warns_and_tells_of_a_failing_source(workspace):
    (workspace.path / "news/may.jsonl").rename(workspace.path / "news/june.jsonl")
    english = [f"<script>{number} words of English" for number in range(20)]
    write_jsonl(workspace.path / "news/more.jsonl", [prose(50), *english], date="6월")
    (workspace.path / "posts.jsonl").unlink()
    said = workspace.gumun("flow", "refresh", status=75)
    assert "the reject rate of news jumped from 0% to 33%" in said
    assert "45 to 46 documents (corpus-2)" in said
    assert workspace.versions() == {"corpus-1": "", "corpus-2": "current"}
    assert "source posts has failed since 20" in workspace.gumun("status")
    idle = workspace.run("gumun", "flow", "refresh", "--source", "news")
    assert idle.stdout.startswith("news: unchanged\n")
    assert idle.stdout.endswith("46 to 46 documents (corpus-2)\n")
    assert not idle.stderr
    page = (workspace.path / "report/index.html").read_text("utf-8")
    assert ("<script>" in page, "a secret reject" in page) == (False, True)
    assert "&lt;script&gt;" in page
    assert "Refresh the corpus to corpus-2" in workspace.run("git", "log", "corpus.json").stdout

    _, news, *rest = workspace("corpus", "diff").splitlines()
    assert news.startswith("news: 1 added;")
    assert rest == ["  added\tnews/more.jsonl#0", "posts: no change"]


def test_a_clone_pulls_the_corpus_from_a_folder(workspace, tmp_path):
    workspace.run("git", "clone", ".", clone := tmp_path / "clone")
    for folder, command in ((workspace.path, "push"), (clone, "pull")):
        remote = f"[core]\nremote = folder\n['remote \"folder\"']\nurl = {tmp_path / 'remote'}\n"
        (folder / ".dvc/config.local").write_text(remote)
        with chdir(folder), open_repository() as repo:
            getattr(repo, command)("analyze", with_deps=True)
    assert contents(clone / "data/dedup") == contents(workspace.path / "data/dedup")
    assert workspace.texts("--version", "2", cwd=clone) == workspace.texts()
    with pytest.raises(GumunError, match="cannot get corpus-1"):
        workspace.texts("--version", "corpus-1", cwd=clone)


def test_a_takedown_holds_in_old_versions_and_after_a_rollback_without_files(workspace):
    with pytest.raises(GumunError, match="1 request matched nothing"):
        workspace("corpus", "block", "--url", "https://a.org/other")
    assert workspace("corpus", "block", "--text", SECRET[:50], "--reason", "ticket 41")
    assert workspace("corpus", "blocked").endswith("1 document\tin force\tticket 41\n")
    allowed = sorted({*NEWS, *map(prose, range(100, 105))} - {SECRET})
    assert workspace.texts("--version", "corpus-1") == allowed

    assert "dedup would run, since the takedowns changed" in workspace(
        "flow", "refresh", "--dry-run"
    )
    (workspace.path / "news").rename(workspace.path / "away")
    with editing(workspace.path) as params:
        params["sources"]["posts"]["restricted"] = True
    assert "corpus-3, which is corpus-1" in workspace.gumun("corpus", "rollback")
    with chdir(workspace.path):
        assert not stale_stages()
    assert workspace.texts() == allowed
    said = workspace("corpus", "purge")
    assert "erased with it: corpus-1, corpus-2." in said
    assert "finds no more" in said
    with pytest.raises(GumunError, match="cannot get corpus-1"):
        workspace.texts("--version", "corpus-1")
    for data in filter(lambda data: data.startswith(b"PAR1"), contents(workspace.path).values()):
        assert SECRET[:7] not in str(pq.read_table(pa.BufferReader(data)).to_pydict())
    assert not workspace.run("git", "status", "--porcelain", "--untracked-files=no").stdout


def test_the_report_shows_the_history_and_no_restricted_text(workspace):
    page = (workspace.path / "report/index.html").read_text("utf-8")
    assert "MB kept, by version" in page
    assert "from corpus-1" in page
    assert "has failed to refresh" in page
    assert "a secret reject" not in page
    assert "does not exist" not in page


def test_a_purged_document_returns_when_its_request_is_undone(workspace):
    with pytest.raises(GumunError, match="only news itself"):
        workspace("corpus", "unblock", "1")
    write_jsonl(workspace.path / "news/may.jsonl", NEWS, date="5월", url="https://a.org/news")
    workspace("corpus", "unblock", "1")
    workspace.run("dvc", "repro", "--single-item", "clean@news")
    assert [
        document["text"] for document in iter_documents(workspace.path / "data/clean/news")
    ] == NEWS


def test_morphemes_are_analysed_only_if_asked_and_a_refresh_says_what_changed(workspace):
    assert not list(workspace.path.glob("data/analyzed/*.parquet"))
    write_jsonl(workspace.path / "posts.jsonl", map(prose, range(100, 105)))
    workspace("flow", "refresh")
    write_jsonl(workspace.path / "law.jsonl", map(prose, range(200, 203)))
    workspace("source", "add", "1e3", "law.jsonl")
    workspace("corpus", "block", "--text", NEWS[3])
    workspace("corpus", "purge")
    with editing(workspace.path) as params:
        params["analyze"] = True
        params["sources"]["posts"]["max_bytes"] = 10**6
    planned = workspace("flow", "refresh", "--dry-run")
    assert "clean@posts would run, since sources.posts.max_bytes went from its default" in planned
    news, posts, law, _ = workspace("flow", "refresh").splitlines()
    assert re.fullmatch(r"news: .*the takedowns changed.* bytes, 40 to 39 documents", news)
    assert posts == "posts: unchanged"
    assert re.fullmatch(r"1e3: new; 0 to .* bytes, 0 to 3 documents", law)
    assert len(list(workspace.path.glob("data/analyzed/*.parquet"))) == 3
    with chdir(workspace.path):
        assert not stale_stages()
