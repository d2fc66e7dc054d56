"""Commits that are killed, beside a user who runs git too."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from building import run

from gumun.base.errors import GumunError, Interrupted
from gumun.flows.system import git

WRITES = {"commit": "git.commit('Ours', ['ours'])", "tag": "git.tag('release-1', 'Ours')"}
# Kills gumun and its git, with every lock of the update held.
KILL = '[ "$1" = prepared ] && kill -KILL 0; true'


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(git, "_PATIENCE_SECONDS", 0.1)
    git.git("init", "--quiet")
    git.git("config", "user.name", "Kim")
    git.git("config", "user.email", "kim@example.org")
    for name in ("ours", "theirs"):
        Path(name).write_text("old")
    git.commit("Start", ["ours", "theirs"])
    for name in ("ours", "theirs"):
        Path(name).write_text("new")


def killed(code, hook="reference-transaction", script=KILL):
    (file := Path(".git/hooks", hook)).parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    program = f"import os; from {git.__package__} import git; {code}"
    run(sys.executable, "-c", program, status=-signal.SIGKILL, start_new_session=True)
    file.unlink()


def locks():
    return {str(path) for path in Path(".git").rglob("*.lock")}


@contextmanager
def users_update(ref):
    """A git that holds its locks until the block ends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = git.git("rev-parse", "HEAD").strip()
    with subprocess.Popen(["git", "update-ref", "--stdin"], **pipes) as process:
        print("start", f"update {ref} {start}", "prepare", sep="\n", file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        yield
        assert process.communicate("commit\n")[0] == "commit: ok\n"


@pytest.mark.parametrize("head", ["on a branch", "detached"])
@pytest.mark.parametrize("write", WRITES)
def test_the_locks_of_our_killed_git_go_and_the_user_s_stay(write, head):
    if head == "detached":
        git.git("checkout", "--quiet", "--detach")
    killed(WRITES[write])
    assert locks()
    with users_update("refs/heads/mine"):
        git.commit("Ours", ["ours"])
        git.tag("release-1", "Ours")
        assert locks() == {".git/refs/heads/mine.lock"}
    assert git.file_at("release-1", "ours") == b"new"
    assert git.git("status", "--short") == " M theirs\n"


def test_the_user_s_locks_on_the_index_and_on_head_outlast_our_recovery():
    killed(WRITES["commit"], "pre-commit", "kill -KILL 0")
    with users_update("HEAD"):
        theirs = locks()
        with pytest.raises(GumunError, match=r"HEAD\.lock"):
            git.commit("Ours", ["ours"])
        assert locks() == theirs

    killed(WRITES["commit"], "pre-commit", "kill -KILL 0")
    editor = "core.editor=echo open; read -r _; echo Theirs >"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        ["env", "-u", "GIT_EDITOR", "git", "-c", editor, "commit", "theirs"], **pipes
    ) as user:
        assert user.stdout.readline() == "open\n"
        with pytest.raises(Interrupted, match="another git holds"):
            git.commit("Ours", ["ours"])
        user.communicate("\n")
    git.commit("Ours", ["ours"])
    assert git.git("log", "--format=%s").split() == ["Ours", "Theirs", "Start"]
    assert not git.git("status", "--short")


def test_a_kill_while_we_hold_the_index_loses_nothing_that_was_staged():
    git.git("add", "theirs")
    killed(f"git.shutil.copy2 = lambda *_: os.kill(0, 9); {WRITES['commit']}", script="true")
    assert locks() == {".git/index.lock"}
    git.commit("Ours", ["ours"])
    assert not locks()
    assert git.git("status", "--short") == "M  theirs\n"
