import json
import os
import signal
import subprocess
import threading
from dataclasses import replace

import pytest
from building import (
    IN_PROCESS,
    Builder,
    contents,
    prose,
    wait_until,
    write_jsonl,
)
from deduplicating import NOTICE, Corpus

from gumun.base.errors import GumunError
from gumun.base.sentences import split_line
from gumun.corpus import analysis
from gumun.corpus.held_out import write_held_out
from gumun.corpus.settings import ExecutorSettings, Source
from gumun.corpus.sources.lock import read_lock, write_lock
from gumun.corpus.storage.shards import read_manifest
from gumun.corpus.takedown.pruning import unused_cache_files


@pytest.fixture
def sources(tmp_path):
    for file in range(8):
        write_jsonl(tmp_path / f"in/{file}.jsonl", [prose(100 * file + n) for n in range(30)])
    return {"a": Source(str(tmp_path / "in"), shard_bytes=4000)}


def cached(builder):
    return {path: path.stat().st_mtime_ns for path in builder.cache.glob("analyze/*/*.data")}


@pytest.mark.slow
def test_a_refresh_redoes_only_what_changed_and_equals_a_full_build(tmp_path, sources):
    built = Builder(tmp_path / "old").build(sources, analyze=True)
    before = cached(built)
    (tmp_path / "in/0.jsonl").unlink()
    write_jsonl(tmp_path / "in/1.jsonl", [prose(100 + n) for n in range(31)])
    write_jsonl(tmp_path / "in/new.jsonl", [prose(9999)])
    built.build(sources, analyze=True)

    assert built.changes["a"].files() == ["added new.jsonl", "changed 1.jsonl", "withdrawn 0.jsonl"]
    assert before.items() <= cached(built).items()
    assert len(cached(built)) - len(before) <= 2 < len(before)
    fresh = Builder(tmp_path / "new").build(sources, analyze=True)
    assert contents(built.analyzed) == contents(fresh.analyzed)


def everything_on(root, sources):
    """A step, metadata, copies, a notice, a benchmark and a held-out sentence."""
    (root / "steps.py").write_text(
        "def f(d):\n    return d.drop('seven') if d.id.endswith('7') else d.text + ' 끝'"
    )
    (root / "test.txt").write_text(prose(205), "utf-8")
    write_held_out([split_line(prose(301))[0]], root / "held-out.npy")
    posts = [f"{prose(n % 9 + 1000, 20)}\n{NOTICE} 010-2345-6789" for n in range(12)]
    write_jsonl(root / "in/posts.jsonl", [*posts, prose(3), prose(104, 39), "English"], day=3)
    return {"a": replace(sources["a"], step=f"{root}/steps.py:f", metadata=("day",))}


def corpus_with_everything(root, name, executor=IN_PROCESS):
    corpus = Corpus(root / name, executor, repeated_lines=5, benchmarks=(str(root / "test.txt"),))
    corpus.held_out = root / "held-out.npy"
    return corpus


def outputs(built):
    return [*map(contents, (built.clean, built.dedup, built.analyzed)), built.cleaned, built.counts]


@pytest.mark.slow
def test_with_everything_on_a_refresh_equals_a_rebuild_by_other_workers(tmp_path, sources):
    sources = everything_on(tmp_path, sources)
    built = corpus_with_everything(tmp_path, "old").build(sources, analyze=True)
    counts = ("exact_copies", "near_copies", "repeated_lines", "contaminated", "held_out_sentences")
    assert all(built.counts[name] for name in counts)
    (tmp_path / "in/0.jsonl").unlink()
    write_jsonl(tmp_path / "in/1.jsonl", [prose(100 + n) for n in range(5, 31)])
    write_jsonl(tmp_path / "in/new.jsonl", [prose(401, 41), prose(1001, 20), prose(502)])
    built.build(sources, analyze=True)
    fresh = corpus_with_everything(tmp_path, "new", ExecutorSettings(workers=2))
    assert outputs(built) == outputs(fresh.build(sources, analyze=True))

    def written():
        files = (path for path in built.cache.glob("*/*/*") if "index" not in path.name)
        return {path: path.stat().st_mtime_ns for path in files}

    for path in unused_cache_files(built.cache, built.clean, [built.dedup, built.analyzed]):
        path.unlink()
    pruned = written()
    assert {p.relative_to(built.cache) for p in pruned} == {
        p.relative_to(fresh.cache) for p in fresh.cache.glob("*/*/*") if "index" not in p.name
    }
    assert outputs(built.build(sources, analyze=True)) == outputs(fresh)
    assert written() == pruned


@pytest.mark.slow
def test_only_new_documents_are_analysed(tmp_path, sources, monkeypatch):
    built = Builder(tmp_path).build(sources, analyze=True)
    write_jsonl(tmp_path / "in/1.jsonl", [prose(100 + n) for n in range(31)])
    seen, analyze = [], analysis.analyze_documents
    monkeypatch.setattr(analysis, "analyze_documents", lambda t, d: seen.extend(t) or analyze(t, d))
    built.build({"a": replace(sources["a"], shard_bytes=9000)}, analyze=True)
    assert seen == [prose(130)]


def test_a_source_that_fails_keeps_its_locked_state(tmp_path, sources):
    built = Builder(tmp_path).build(sources)
    texts = built.texts
    (tmp_path / "in").rename(tmp_path / "unmounted")
    assert built.build(sources).texts == texts
    assert "does not exist" in built.changes["a"].failure


def test_a_locked_file_that_changed_and_is_not_cached_asks_for_a_refresh(tmp_path, sources):
    other = Builder(tmp_path / "other")
    other.lock = Builder(tmp_path).build(sources).lock
    write_jsonl(tmp_path / "in/1.jsonl", [prose(1)])
    with pytest.raises(GumunError, match=r"1\.jsonl.*gumun flow refresh"):
        other.build(sources, refresh=False)


@pytest.mark.slow
def test_truncated_cached_shards_are_made_again(tmp_path, sources):
    built = Builder(tmp_path / "work").build(sources, analyze=True)
    whole = contents(built.analyzed)
    for path in sorted(built.cache.glob("*/*/*"))[::3]:
        path.write_bytes(path.read_bytes()[:10])
    assert contents(built.build(sources, analyze=True).analyzed) == whole


@pytest.mark.slow
def test_one_large_file_becomes_many_shards_that_datasets_opens(tmp_path):
    from datasets import load_dataset

    texts = [prose(n) for n in range(200)]
    source = Source(str(write_jsonl(tmp_path / "a.jsonl", texts)), shard_bytes=4000)
    built = Builder(tmp_path).build({"a": source})
    assert len(read_manifest(built.dedup)) > 8
    files = str(built.dedup / "*.parquet")
    rows = load_dataset("parquet", data_files=files, split="train", cache_dir=tmp_path / "hf")
    assert sorted(rows["text"]) == sorted(texts)


def test_the_lock_reads_back_and_a_damaged_one_says_so(tmp_path, sources):
    lock, path = Builder(tmp_path).build(sources).lock, tmp_path / "sources.lock"
    write_lock(lock, path)
    assert read_lock(path) == lock
    path.write_text("<<<<<<< HEAD")
    with pytest.raises(GumunError, match="damaged"):
        read_lock(path)


@pytest.mark.slow
def test_dask_gives_the_local_result_though_a_worker_is_killed(tmp_path, sources):
    sources = everything_on(tmp_path, sources)
    quiet, file = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}, tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = ["dask", "scheduler", *loopback, "--port", "0", "--scheduler-file", file]
    processes = [subprocess.Popen(scheduler, **quiet)]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = ["dask", "worker", address, *loopback, "--nthreads", "1", "--no-nanny"]
        processes += [subprocess.Popen(worker, **quiet) for _ in range(2)]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2)
        cluster = corpus_with_everything(tmp_path, "cluster", ExecutorSettings(scheduler=address))

        def kill_one_at_work():
            wait_until(lambda: any(cluster.cache.glob("clean/*/*.data")))
            os.kill(processes[1].pid, signal.SIGKILL)

        threading.Thread(target=kill_one_at_work, daemon=True).start()
        cluster.build(sources, analyze=True)
        assert processes[1].poll() == -signal.SIGKILL
    finally:
        for process in processes:
            process.kill()
            process.wait()
    local = corpus_with_everything(tmp_path, "local").build(sources, analyze=True)
    assert outputs(cluster) == outputs(local)
