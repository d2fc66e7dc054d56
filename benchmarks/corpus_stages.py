"""What the corpus benchmarks share: gumun's stages, each timed in a new process, as DVC runs them.

A corpus is a folder with a sub-folder for each source. The settings are a new workspace's.
"""

import atexit
import gc
import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gumun.base.files import list_files
from gumun.corpus.settings import Cleaning, DedupSettings, ExecutorSettings, Source

CLEANING, DEDUP = Cleaning(), DedupSettings()


@dataclass(frozen=True)
class Cost:
    """Seconds of CPU, children included; seconds of wall time; the largest process in MB."""

    cpu: float = 0
    wall: float = 0
    megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        megabytes = max(self.megabytes, other.megabytes)
        return Cost(self.cpu + other.cpu, self.wall + other.wall, megabytes)

    def __str__(self) -> str:
        return f"{self.cpu:7.1f} s CPU {self.wall:7.1f} s wall {self.megabytes:6.0f} MB"


def measure(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1e3)


def build(corpus: Path, work: Path, stages: tuple[str, ...]) -> dict[str, Cost]:
    """Lock, clean the sources whose files have changed, and run the later `stages`."""
    from gumun.corpus.sources.lock import read_lock

    def stage(*words: str) -> Cost:
        return measure(sys.executable, __file__, corpus.absolute(), work, *words)

    before = read_lock(work / "sources.lock")
    costs = {"lock": stage("lock")}
    stale = [
        name for name, now in read_lock(work / "sources.lock").items() if before.get(name) != now
    ]
    costs["clean"] = sum((stage("clean", name) for name in stale), Cost())
    return costs | {name: stage(name) for name in stages}


def report(title: str, costs: dict[str, Cost]) -> Cost:
    total = sum(costs.values(), Cost())
    print(
        title, *(f"  {name:10}{cost}" for name, cost in {**costs, "all": total}.items()), sep="\n"
    )
    sys.stdout.flush()
    return total


def fingerprint(folder: Path) -> str:
    """A hash of the names and bytes of a folder's files."""
    files = (path.name.encode() + path.read_bytes() for path in list_files(folder))
    return hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in files)).hexdigest()


def write_slice(corpus: Path, target: Path, step: int) -> None:
    """One in `step` of each source's files or, where it has few, of its documents."""
    from gumun.corpus.formats.reader import read_documents
    from gumun.corpus.sources.locations import find_origin

    for folder in corpus.glob("*/"):
        files, own = list_files(folder), target / folder.name
        own.mkdir(parents=True)
        if step == 1 or len(files) >= 5 * step:
            for file in files[step // 2 :: step]:
                (own / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, own / file.relative_to(folder))
            continue
        origin = find_origin(Source(str(folder)))
        documents = read_documents(origin, origin.peek(), target, Counter())
        with gzip.open(own / "slice.jsonl.gz", "wt", 1, "utf-8") as lines:
            for document in islice(documents, 0, None, step):
                print(json.dumps({"text": document.text}, ensure_ascii=False), file=lines)


def run_stage(corpus: Path, work: Path, stage: str, name: str = "") -> None:
    from gumun.corpus.executors import open_executor
    from gumun.corpus.sources.lock import look_for_changes, read_lock, write_lock

    sources = {
        folder.name: Source(str(folder), cleaning=CLEANING) for folder in sorted(corpus.glob("*/"))
    }
    lock, cache = read_lock(work / "sources.lock"), work / "cache"
    if stage == "lock":
        write_lock(look_for_changes(lock, sources)[0], work / "sources.lock")
    elif stage == "clean":
        from gumun.corpus.blocklist.screen import Screen
        from gumun.corpus.cleaning.build import clean_source

        with open_executor(ExecutorSettings()) as pool:
            files, output = lock[name].files, work / "clean" / name
            places = {"cache": cache, "downloads": work, "pool": pool}
            screen = Screen.read(work / "blocklist.jsonl", 0.75, cache)
            clean_source(name, sources[name], files, output, screen=screen, **places)
    elif stage == "dedup":
        from gumun.corpus.dedup.build import deduplicate

        with open_executor(ExecutorSettings()) as pool:
            deduplicate(
                [work / "clean" / name for name in sources],
                work / "dedup",
                DEDUP,
                held_out=None,
                blocklist=work / "blocklist.jsonl",
                cache=cache,
                pool=pool,
            )
    else:
        from gumun.corpus.analysis import analyze_corpus

        with open_executor(ExecutorSettings()) as pool:
            analyze_corpus(work / "dedup", work / "analyzed", cache=cache, pool=pool)


if __name__ == "__main__":
    # As the `gumun` command does, which runs the stages of a workspace.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    run_stage(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
