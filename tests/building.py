"""Small corpora, recipes and workspaces for the tests."""

import json
import random
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from gumun.base.errors import GumunError
from gumun.corpus.analysis import analyze_corpus
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.cleaning.build import clean_source
from gumun.corpus.dedup.build import deduplicate
from gumun.corpus.executors import open_executor
from gumun.corpus.settings import DedupSettings, ExecutorSettings
from gumun.corpus.sources.lock import look_for_changes
from gumun.corpus.storage.shards import iter_documents
from gumun.flows.config.params import read_document, write_document
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.settings import ComputeSettings

ROOT = Path(__file__).parent.parent
FP32 = ComputeSettings(device="cpu", precision="fp32")
IN_PROCESS = ExecutorSettings(workers=1)
# One stage of every kind but `download`, each as small as it can be. Its source is the folder news.
SMALL_PARAMS = """\
format: 1
sources:
  news: {location: news}
treebank: {train: sample/treebank/essays.txt}
vocab: {pieces: 300}
pack: {held_out_share: 0.1}
encoders:
  tiny: {preset: albert-tiny, embedding_width: 8, hidden_width: 8, layers: 1, steps: 20, length: 16}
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
compute: {precision: fp32, checkpoint_steps: 5}
executor: {workers: 1}
release: {margin: 100}
"""


def prose(seed, eojeols=40):
    """Made-up Korean that shares next to no 5-gram with another seed's."""
    rng = random.Random(seed)
    syllables = "가나다라마바사아자차카타파하고노도로모보소오조초구누두루무부수우주"
    words = ("".join(rng.choices(syllables, k=3)) for _ in range(eojeols))
    return " ".join(word + ("했다." if n % 8 == 7 else "") for n, word in enumerate(words))


def write_jsonl(path, texts, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = ({"id": n, "text": text, **fields} for n, text in enumerate(texts))
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def small_recipe(objective, **changes):
    sizes = {"embedding_width": 16, "hidden_width": 16, "layers": 1, "batch": 8, "length": 32}
    return replace(PRESETS[f"{objective}-tiny"], **{**sizes, "generator_width": 8, **changes})


class Builder:
    """The corpus stages, without DVC, in one folder."""

    def __init__(self, root, executor=IN_PROCESS):
        self.executor, self.lock, self.held_out = executor, {}, None
        self.clean, self.dedup, self.analyzed = root / "clean", root / "dedup", root / "analyzed"
        self.cache, self.downloads = root / "cache", root / "downloads"
        self.blocklist, self.settings = root / "blocklist.jsonl", DedupSettings()

    def build(self, sources, *, refresh=True, analyze=False):
        if refresh:
            self.lock, self.changes = look_for_changes(self.lock, sources)
        with open_executor(self.executor) as pool:
            places = {"cache": self.cache, "pool": pool}
            self.cleaned = {
                name: clean_source(
                    *(name, source, self.lock[name].files, self.clean / name),
                    downloads=self.downloads,
                    screen=Screen.read(self.blocklist, self.settings.similarity, self.cache),
                    **places,
                )
                for name, source in sources.items()
            }
            self.counts = deduplicate(
                *([self.clean / name for name in sources], self.dedup, self.settings),
                held_out=self.held_out,
                blocklist=self.blocklist,
                **places,
            )
            if analyze:
                analyze_corpus(self.dedup, self.analyzed, **places)
        return self

    @property
    def texts(self):
        return sorted(document["text"] for document in iter_documents(self.dedup))


def run(*command, cwd=None, status=0, **options):
    """Run a program, and check its exit status."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, f"{words}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done


@contextmanager
def refused(pattern):
    """Like `pytest.raises`, for the message and its quote as a terminal shows them."""
    with pytest.raises(GumunError) as caught:
        yield
    assert re.search(pattern, shown := caught.value.describe(stored=False, terminal=True)), shown


@contextmanager
def editing(workspace):
    document = read_document(workspace / "params.yaml")
    yield document
    write_document(document, workspace / "params.yaml")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=240, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(every)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def gone(processes):
    return not any(p.is_running() and p.status() != "zombie" for p in processes)


def stale(folder=None):
    return sorted(json.loads(run("dvc", "status", "--json", cwd=folder).stdout))


def ran(done):
    """The stages that a `dvc repro` or a flow really ran."""
    return set(re.findall(r"Running stage '(.*?)'", done.stdout + done.stderr))


def jumbled_sentence(seed, *, pieces, most_pieces, eojeols):
    """`eojeols` are the fewest and the most that it may have."""
    chance, (fewest, most) = random.Random(seed), eojeols
    sizes = (chance.randint(1, most_pieces) for _ in range(most))
    words = ["".join(chance.choices(pieces.split(), k=size)) for size in sizes]
    return words[: chance.randint(fewest, most)]
