"""Write second-release.tar.xz: a workspace as gumun's second release really leaves it.

    python tests/released/make_second_workspace.py

It has lived the same weeks as the first release's, with a stage of every kind but `download`.
The archive is made once, and kept for good.
"""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import make_workspace
from make_workspace import HERE, anonymous, live_for_some_weeks, run

COMMIT = "c579d24"
make_workspace.PARAMS = """\
format: 1
sources:
  news: {location: news, licence: Apache-2.0, cleaning: {drop_junk: true}}
treebank: {train: trees, licence: Apache-2.0}
vocab: {pieces: 300}
pack: {held_out_share: 0.1}
encoders:
  tiny: {preset: albert-tiny, embedding_width: 8, hidden_width: 8, layers: 1, heads: 1, steps: 100, batch: 4, length: 16}
vectors:
  glove: {dimensions: 4, min_count: 1, epochs: 1}
parsers:
  small:
    features: {tag_width: 8}
    network: {arc_width: 8, label_width: 8, distances: true}
    training: {epochs: 1, learning_rate: 0.02}
silver:
  text: {teacher: models/parsers/small, sentences: {news: 10}}
exports:
  small: {parser: models/parsers/small, min_agreement: 0.5}
compute: {precision: fp32, checkpoint_steps: 25}
executor: {workers: 1}
schedule: {refresh: none, pretrain: none}
release: {margin: 100}
"""  # noqa: E501

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        run("git", "-C", HERE.parents[1], "archive", "-o", f"{scratch}/code.tar", COMMIT)
        shutil.unpack_archive(f"{scratch}/code.tar", f"{scratch}/code")
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ |= {"PYTHONPATH": f"{scratch}/code", "PATH": programs, "OMP_NUM_THREADS": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            os.environ |= {f"GIT_{role}_NAME": "gumun", f"GIT_{role}_EMAIL": "gumun@localhost"}
        os.chdir(scratch)
        warm, address = f"{scratch}/code/tests/warm", Path(scratch, "socket")
        command = [sys.executable, "-u", f"{warm}/server.py", address]
        with subprocess.Popen(command, start_new_session=True) as server:
            try:
                while not address.exists():
                    time.sleep(0.1)
                os.environ["WARM_SERVER"] = str(address)
                os.environ["PYTHONPATH"] = os.pathsep.join([warm, f"{scratch}/code"])
                run("gumun", "init", "workspace")
                os.chdir("workspace")
                live_for_some_weeks()
            finally:
                os.killpg(server.pid, signal.SIGKILL)  # A stage is its child, not the flow's.
        run("git", "gc", "--quiet")
        with tarfile.open(HERE / "second-release.tar.xz", "w:xz") as archive:
            archive.add(".", filter=anonymous)
