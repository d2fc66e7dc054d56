"""Write second-release.tar.xz and second-release.pickle, as commit d01ff42 really writes them.

    python tests/released/make_second_workspace.py

The workspace has a stage of every kind but `download`, two releases, three corpus versions, a
purged takedown, a restricted source, a dictionary, drawn sentences, and a pretraining that was
killed part of the way. The files are made once, and kept for good.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from make_first_workspace import HERE, anonymous, edit, run

COMMIT = "d01ff42"
PARAMS = """\
format: 1
sources:
  news: {location: news, licence: Apache-2.0, cleaning: {drop_junk: true}}
  members: {location: members, licence: members only, restricted: true, metadata: [board]}
dictionary: words.txt
treebank: {train: trees, licence: Apache-2.0}
vocab: {pieces: 300}
pack: {held_out_share: 0.1}
encoders:
  tiny: {preset: albert-tiny, embedding_width: 8, hidden_width: 8, layers: 1, heads: 1, steps: 100, batch: 4, length: 16}
probe:
  sentences: 9
  encoders: {tiny: models/encoders/tiny}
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
# A parser's pickle holds an absolute path. This one leads to wherever the workspace is opened.
PICKLING = """
import pickle, sys
from gumun import Parser

[sentence] = Parser.load().parse("나는 친구가 추천한 새 책을 집에서 읽고 싶지 않았다.")
stored = {
    "parser": Parser.load("/proc/self/cwd/models/exports/small", dictionary={"갓생": "NNG"}),
    "sentence": sentence,
    "word": sentence.words[0],
    "morpheme": sentence.words[0].morphemes[0],
    "span": sentence.noun_phrases[2],
    "predicate": sentence.main_predicate,
    "dict": sentence.to_dict(),
    "conllu": sentence.to_conllu(),
}
stored["trees"] = {
    folder: Parser.load(folder).parse("쿠팡이츠로 저녁을 시켜 먹었다.")[0].to_dict()
    for folder in ("models/released", "models/exports/small")
}
with open(sys.argv[1], "wb") as file:
    pickle.dump(stored, file)
"""


def bring_data():
    reviews = Path("sample/corpus/reviews/reviews.jsonl").read_text("utf-8").splitlines(True)
    for folder in ("news", "members", "trees"):
        Path(folder).mkdir()
    Path("news/first.jsonl").write_text("".join(reviews[:70]), "utf-8")
    posts = (
        json.loads(line) | {"board": "후기", "url": f"https://example.org/post/{number}"}
        for number, line in enumerate(reviews[70:90])
    )
    lines = (json.dumps(post, ensure_ascii=False) + "\n" for post in posts)
    Path("members/posts.jsonl").write_text("".join(lines), "utf-8")
    Path("words.txt").write_text("쿠팡이츠\n전복죽\tNNG\n", "utf-8")
    shutil.move("sample/treebank/essays.txt", "trees")
    shutil.rmtree("sample")
    Path("params.yaml").write_text(PARAMS)
    run("git", "rm", "-rq", "sample")
    run("git", "add", "news", "trees", "words.txt")
    run("git", "commit", "-qm", "Bring our own data")
    return reviews


def live_for_some_weeks(warm_server):
    reviews = bring_data()
    run("gumun", "flow", "pretrain")
    blocked = json.loads(reviews[4])["text"]
    run("gumun", "corpus", "block", "--text", blocked, "--reason", "ticket 41")
    run("gumun", "corpus", "purge")
    edit("epochs: 1, learning_rate", "epochs: 2, learning_rate")
    run("gumun", "flow", "pretrain")

    Path("news/second.jsonl").write_text("".join(reviews[90:]), "utf-8")
    earlier = set(Path(".gumun/checkpoints").glob("*/*/*/step-*.pt"))
    with subprocess.Popen(["gumun", "flow", "pretrain"]) as flow:
        while set(Path(".gumun/checkpoints/encoders").glob("*/*/step-*.pt")) <= earlier:
            assert flow.poll() is None
            time.sleep(0.002)
        os.killpg(warm_server.pid, signal.SIGKILL)  # The flow and its stage are its children.


@contextmanager
def warm(code, address):
    """Commands start in forks of one process, as they do in the tests."""
    command = [sys.executable, "-u", code / "tests/warm/server.py", address]
    with subprocess.Popen(command, start_new_session=True) as server:
        try:
            while not address.exists():
                time.sleep(0.1)
            os.environ["WARM_SERVER"] = str(address)
            os.environ["PYTHONPATH"] = f"{code}/tests/warm{os.pathsep}{code}"
            yield server
        finally:
            server.kill()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        code = Path(scratch, "code")
        run("git", "-C", HERE.parents[1], "archive", "-o", f"{code}.tar", COMMIT)
        shutil.unpack_archive(f"{code}.tar", code)
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ |= {"PYTHONPATH": str(code), "PATH": programs, "OMP_NUM_THREADS": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            os.environ |= {f"GIT_{role}_NAME": "gumun", f"GIT_{role}_EMAIL": "gumun@localhost"}
        os.chdir(scratch)
        sys.path[:0] = [str(code), str(code / "tests")]
        from prefect_server import Server

        (prefect := Server(Path(scratch, "prefect"))).start()
        try:
            os.environ |= prefect.settings
            with warm(code, Path(scratch, "socket")) as server:
                run("gumun", "init", "workspace")
                os.chdir("workspace")
                live_for_some_weeks(server)
        finally:
            prefect.stop()
        run("git", "gc", "--quiet")
        with tarfile.open(HERE / "second-release.tar.xz", "w:xz") as archive:
            archive.add(".", filter=anonymous)
        run(sys.executable, "-c", PICKLING, HERE / "second-release.pickle")
