"""Fixtures that several packages' tests share. Each is built once, from sample/."""

import gc
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import settings

os.environ["PATH"] = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
os.environ |= {"OMP_NUM_THREADS": "1", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}
for name in ("PREFECT_API_URL", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)

# Collecting garbage among torch's million objects costs seconds on import.
gc.set_threshold(100_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SAMPLE = Path(__file__).parent.parent / "sample"
WARM = Path(__file__).parent / "warm"


@pytest.fixture(scope="session")
def analyzed(tmp_path_factory):
    from building import Builder

    from gumun.corpus.settings import Source

    sources = {name: Source(str(SAMPLE / "corpus" / name)) for name in ("articles", "reviews")}
    return Builder(tmp_path_factory.mktemp("corpus")).build(sources, analyze=True).analyzed


@pytest.fixture(scope="session")
def vocabulary(analyzed, tmp_path_factory):
    from gumun.pretrain.data.vocabulary import build_vocabulary
    from gumun.pretrain.settings import VocabSettings

    folder = tmp_path_factory.mktemp("vocab")
    build_vocabulary(analyzed, folder, VocabSettings(pieces=600))
    return folder


@pytest.fixture(scope="session")
def packed(analyzed, vocabulary, tmp_path_factory):
    from concurrent.futures import ThreadPoolExecutor

    from gumun.pretrain.data.packing import pack
    from gumun.pretrain.settings import PackSettings

    folder = tmp_path_factory.mktemp("packed")
    with ThreadPoolExecutor(1) as executor:
        pack(analyzed, vocabulary, folder, PackSettings(held_out_share=0.02), executor)
    return folder


@pytest.fixture(scope="session")
def encoders(packed, tmp_path_factory):
    """An ALBERT and an ELECTRA, two steps old."""
    from building import FP32, small_recipe

    from gumun.pretrain.training.run import pretrain

    root = tmp_path_factory.mktemp("encoders")
    for name in ("albert", "electra"):
        pretrain(packed, root / name, root / f"{name}-steps", small_recipe(name, steps=2), FP32)
    return root


@pytest.fixture(scope="session")
def trees():
    from gumun.parsing.treebanks.reading import read_trees

    return read_trees(SAMPLE / "treebank")


@pytest.fixture(scope="session")
def warm_process():
    from building import wait_until

    with TemporaryDirectory() as scratch:
        address = Path(scratch, "socket")
        command = [sys.executable, "-u", WARM / "server.py", address]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            wait_until(lambda: address.exists() or server.poll())
            path = os.pathsep.join(filter(None, [str(WARM), os.environ.get("PYTHONPATH")]))
            yield {"WARM_SERVER": str(address), "PYTHONPATH": path}
            server.kill()


@pytest.fixture(scope="module")
def warm(warm_process):
    """For the rest of the module, `gumun` and `dvc` start with their libraries loaded."""
    with patch.dict(os.environ, warm_process):
        yield


@pytest.fixture(scope="session")
def built_once(warm_process, tmp_path_factory):
    from building import SMALL_PARAMS, prose, run, write_jsonl

    folder = tmp_path_factory.mktemp("built") / "workspace"
    env = os.environ | warm_process
    run("gumun", "init", folder, env=env)
    write_jsonl(folder / "news/first.jsonl", map(prose, range(60)))
    (folder / "params.yaml").write_text(SMALL_PARAMS)
    run("gumun", "upgrade", cwd=folder, env=env)
    run("dvc", "repro", cwd=folder, env=env)
    return folder


@pytest.fixture
def built(built_once, warm, tmp_path, monkeypatch):
    """The current folder is a workspace of SMALL_PARAMS, after its `dvc repro`."""
    shutil.copytree(built_once, tmp_path / "workspace", symlinks=True)
    monkeypatch.chdir(tmp_path / "workspace")
    return tmp_path / "workspace"
