"""Write first-release.tar.xz: a workspace as gumun's first release really leaves it.

    python tests/released/make_first_workspace.py

It has two releases, a takedown, and a scheduled pretraining that was killed part of the way.
The archive is made once, and kept for good.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

COMMIT, HERE = "1e9ba86", Path(__file__).resolve().parent
LEFT_OUT = (".gumun/prefect", ".gumun/bin", ".gumun/code", ".git/hooks", ".git/logs", ".dvc/tmp")
PARAMS = """\
format: 1
sources:
  news: {location: news, licence: Apache-2.0}
downloads: {}
treebank: {train: trees, dev: none, test: none, licence: Apache-2.0}
held_out: data/held-out.npy
dedup: {}
vocab: {pieces: 300, frozen: none}
pack: {held_out_share: 0.1}
encoders:
  tiny: {preset: albert-tiny, start_from: none, embedding_width: 8, hidden_width: 8, layers: 1, heads: 1, steps: 40, batch: 4, length: 16}
vectors: {}
parsers:
  small:
    encoder: none
    vectors: none
    silver: none
    features: {tag_width: 8}
    network: {arc_width: 8, label_width: 8, distances: true}
    training: {epochs: 1, learning_rate: 0.02}
silver: {}
exports: {}
select: best
compute: {precision: fp32, checkpoint_steps: 10}
schedule: {refresh: none, pretrain: none}
release: {margin: 100}
"""  # noqa: E501


def run(*command):
    subprocess.run(command, check=True)


def edit(old, new):
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace(old, new))


def live_for_some_weeks():
    reviews = Path("sample/corpus/reviews/reviews.jsonl").read_text("utf-8").splitlines(True)
    for folder in ("news", "trees"):
        Path(folder).mkdir()
    Path("news/first.jsonl").write_text("".join(reviews[:80]), "utf-8")
    shutil.move("sample/treebank/essays.txt", "trees")
    shutil.rmtree("sample")
    Path("params.yaml").write_text(PARAMS)
    run("git", "rm", "-rq", "sample")
    run("git", "add", "news", "trees")
    run("git", "commit", "-qm", "Bring our own data")
    run("gumun", "flow", "refresh")
    run("gumun", "corpus", "block", "--text", json.loads(reviews[3])["text"])
    run("gumun", "flow", "pretrain")
    edit("epochs: 1", "epochs: 2")
    run("gumun", "flow", "pretrain")

    Path("news/second.jsonl").write_text("".join(reviews[80:]), "utf-8")
    earlier = set(Path(".gumun/checkpoints").glob("*/*/*/step-*"))
    with subprocess.Popen(["gumun", "flow", "pretrain"]) as flow:
        while set(Path(".gumun/checkpoints").glob("*/*/*/step-*")) <= earlier:
            time.sleep(0.002)
        for process in [*reversed(psutil.Process(flow.pid).children(recursive=True)), flow]:
            process.send_signal(signal.SIGKILL)


def anonymous(member):
    member.uname = member.gname = ""
    return None if member.name.removeprefix("./") in LEFT_OUT else member


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        run("git", "-C", HERE.parents[1], "archive", "-o", f"{scratch}/code.tar", COMMIT)
        shutil.unpack_archive(f"{scratch}/code.tar", f"{scratch}/code")
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ |= {"PYTHONPATH": f"{scratch}/code", "PATH": programs, "OMP_NUM_THREADS": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            os.environ |= {f"GIT_{role}_NAME": "gumun", f"GIT_{role}_EMAIL": "gumun@localhost"}
        os.chdir(scratch)
        run("gumun", "init", "workspace")
        os.chdir("workspace")
        live_for_some_weeks()
        run("git", "gc", "--quiet")
        with tarfile.open(HERE / "first-release.tar.xz", "w:xz") as archive:
            archive.add(".", filter=anonymous)
