"""An init that is killed is finished by the next one."""

import os
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from building import ROOT, contents, run

from gumun.base.errors import GumunError
from gumun.flows.workspace.init import create_workspace
from gumun.flows.workspace.profiles import Inputs

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

REVIEWS = Inputs(corpora=[ROOT / "sample/corpus/reviews"])
# With 1, every point is tried.
STRIDE = 11
CHANGES = {"os.mkdir", "os.rename", "os.symlink", "os.rmdir", "subprocess.Popen"}


def killed(folder, profile, is_time):
    """Whether an init met its end, just before the change to the disk that `is_time` chose."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)

    def watch(event, arguments):
        changes = event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT)
        if changes and is_time():
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        create_workspace(folder, profile, REVIEWS)
        os._exit(0)
    finally:
        os._exit(1)


def state(folder):
    questions = (("ls-files", "--stage"), ("log", "--format=%s"), ("diff", "HEAD"))
    answers = [run("git", *words, cwd=folder).stdout for words in questions]
    return answers, sorted(path.name for path in folder.iterdir() if path.suffix != ".tmp")


@pytest.mark.slow
def test_wherever_init_is_killed_the_next_one_finishes_it(tmp_path):
    create_workspace(tmp_path / "whole", "sample", REVIEWS)
    whole = state(tmp_path / "whole")
    for step in count(0, STRIDE):
        folder, steps = tmp_path / str(step), count()
        if not killed(folder, "sample", lambda step=step, steps=steps: next(steps) == step):
            break
        create_workspace(folder, "sample", REVIEWS)
        assert state(folder) == whole, step
    assert step > 50


def test_finishing_keeps_the_user_s_edits_and_refuses_other_options(tmp_path):
    params = Path(tmp_path, "params.yaml")
    assert killed(tmp_path, "corpus", params.exists)
    params.write_text(f"{params.read_text('utf-8')}# Mine.\n", "utf-8")
    before = contents(tmp_path)
    with pytest.raises(GumunError, match="begun by an init with other options"):
        create_workspace(tmp_path, "sample", REVIEWS)
    assert contents(tmp_path) == before
    create_workspace(tmp_path, "corpus", REVIEWS)
    assert "# Mine." in run("git", "show", "HEAD:params.yaml", cwd=tmp_path).stdout
    with pytest.raises(GumunError, match="already has a params"):
        create_workspace(tmp_path, "corpus", REVIEWS)
