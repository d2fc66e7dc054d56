"""Kill gumun or fill its disk, at seeded moments, and compare the next run with an unbroken one.

    pip install inotify_simple
    mount -t tmpfs -o size=512m tmpfs FOLDER
    python benchmarks/pipeline_kills.py FOLDER [--faults 100] [--seed 0] [--only JOB]...

The jobs are `dvc repro` from nothing, a refresh, the gate, a rollback, an upgrade from the last
release, and a gc. Each first runs unbroken, from a saved workspace, while its writes are counted.
A fault then comes just after a write drawn at random, so the moments are dense where the danger is:
every process gets SIGKILL or, one time in four, the disk is filled until the job fails.

The same command is then run once more, with nothing in between. The fault counts as survived if
that succeeds and leaves the unbroken run's outputs, ledgers, tags and uncommitted files, and if the
released parser loaded whenever it was touched. FOLDER must be a small disk of its own.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from inotify_simple import INotify, flags

from gumun import Parser
from gumun.base.digests import digest

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from building import SMALL_PARAMS, prose, write_jsonl  # noqa: E402

# Each job's command, and its share of the faults.
JOBS = {
    "repro": ("dvc repro", 2),
    "refresh": ("gumun flow refresh", 4),
    "gate": ("gumun flow pretrain", 5),
    "rollback": ("gumun rollback release-1", 3),
    "upgrade": ("gumun upgrade", 3),
    "gc": ("gumun gc --keep 1", 3),
}
COMPARED = "data metrics models plots report *.yaml *.json *.jsonl ?*.dvc sources.lock stage.sh"
DATE = re.compile(rb"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+]*")
WRITES = flags.CREATE | flags.DELETE | flags.MODIFY | flags.MOVED_TO
# A flow waits minutes between its retries, so the disk is freed under one that is still trying.
FULL_SECONDS = 8


def sh(command: str, folder: Path) -> str:
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr[-600:]}"
    return done.stdout


def prepare(work: Path, saved: Path) -> None:
    """Live through a few weeks in `work`, and save it as it is before each job."""

    def save(job: str) -> None:
        shutil.copytree(work, saved / job, symlinks=True)

    sh(f"gumun init {work.name}", work.parent)
    write_jsonl(work / "news/0.jsonl", map(prose, range(60)))
    (work / "params.yaml").write_text(SMALL_PARAMS)
    sh("gumun upgrade", work)
    save("repro")
    sh("gumun flow pretrain", work)
    write_jsonl(work / "news/1.jsonl", map(prose, range(60, 90)))
    save("refresh")
    (work / "params.yaml").write_text(SMALL_PARAMS.replace("epochs: 1", "epochs: 2"))
    sh("gumun flow refresh && dvc repro", work)
    save("gate")
    sh("gumun flow pretrain", work)
    save("rollback")
    save("gc")
    shutil.unpack_archive(ROOT / "tests/released/second-release.tar.xz", saved / "upgrade")


def result(work: Path, job: str) -> dict[str, str]:
    """Dates and the curve of speed are left out, and so are hidden drafts that a kill may leave."""
    tops = (top for pattern in COMPARED.split() for top in work.glob(pattern))
    files = [file for top in tops for file in (top, *top.rglob("*")) if file.is_file()]
    if job == "gc":
        files += filter(Path.is_file, (work / ".dvc/cache/files").rglob("*"))
    found = {
        str(file.relative_to(work)): digest(DATE.sub(b"", file.read_bytes()))
        for file in files
        if file.stem != "tokens_per_second" and not file.match(".*.tmp")
    }
    uncommitted = sh("git status --short --untracked-files=no", work)
    return {**found, "tags": sh("git tag", work), "uncommitted": uncommitted}


class Watch:
    """Counts writes, calls `strike` at one of them, and keeps trying the released parser."""

    def __init__(self, work: Path, moment: int, strike) -> None:
        self.work, self.moment, self.strike = work, moment, strike
        self.released = work / "models/released"
        self.has_release, self.writes, self.failures = self.released.exists(), 0, []

    @contextmanager
    def running(self):
        self.ended, self.touched = threading.Event(), threading.Event()
        with INotify() as self.events:
            self.folders = {}
            self._add(self.work)
            threads = [threading.Thread(target=job) for job in (self._count, self._read)]
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                self.ended.set()
                for thread in threads:
                    thread.join()
        self._try_release()

    def _add(self, top: Path) -> None:
        for folder, _, _ in os.walk(top):
            with suppress(OSError):
                self.folders[self.events.add_watch(folder, WRITES)] = Path(folder)

    def _count(self) -> None:
        while (events := self.events.read(timeout=50)) or not self.ended.is_set():
            for event in (event for event in events if event.mask & WRITES):
                path = self.folders[event.wd] / event.name
                self.writes += 1
                if self.writes == self.moment:
                    self.strike()
                if event.mask & flags.ISDIR:
                    self._add(path)
                if "released" in str(path):
                    self.touched.set()

    def _read(self) -> None:
        while not self.ended.is_set():
            if self.touched.wait(0.05):
                self.touched.clear()
                self._try_release()

    def _try_release(self) -> None:
        try:
            assert not self.has_release or Parser.load(self.released).parse("비가 온다")
        except Exception as error:
            self.failures.append(f"the release did not load: {error}")


def kill(process: subprocess.Popen) -> None:
    with suppress(psutil.Error):
        for member in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()


def fill(filler: Path, process: subprocess.Popen) -> threading.Thread:
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler.parent).free - 65536)
        file.seek(0, os.SEEK_END)
        while file.write(bytes(4096)):
            pass

    def free() -> None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(FULL_SECONDS)
        filler.unlink()

    thread = threading.Thread(target=free)
    thread.start()
    return thread


def run_job(job: str, work: Path, saved: Path, moment: int = 0, fault: str = "") -> Watch | None:
    """None if the job ended before the fault could come."""
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(saved / job, work, symlinks=True)
    struck: list[threading.Thread | None] = []

    def strike() -> None:
        if process.poll() is None:
            struck.append(
                kill(process) if fault == "kill" else fill(work.parent / "filler", process)
            )

    watch = Watch(work, moment, strike)
    with watch.running():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(JOBS[job][0].split(), cwd=work, **quiet)
        process.wait()
    for thread in filter(None, struck):
        thread.join()
    assert fault or process.returncode == 0, f"the unbroken {job} failed"
    return watch if struck or not fault else None


def survive(job: str, work: Path, expected: dict[str, str], watch: Watch) -> list[str]:
    """Run the job again. Returns what went wrong."""
    with watch.running():
        try:
            sh(JOBS[job][0], work)
        except AssertionError as error:
            return [str(error)]
    return [
        *watch.failures[:1],
        *sorted({key for key, _ in result(work, job).items() ^ expected.items()}),
    ]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--faults", type=int, default=100)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--only", action="append", choices=JOBS)
    options = arguments.parse_args()
    assert shutil.disk_usage(options.folder).total < 4e9, "FOLDER must be a small disk of its own"
    work, saved = options.folder.resolve() / "work", options.folder.resolve() / "saved"
    turns = [job for job in options.only or JOBS for _ in range(JOBS[job][1])]
    rng, unbroken, survived, tried = random.Random(options.seed), {}, Counter(), Counter()
    rng.shuffle(turns)

    os.environ |= {"OMP_NUM_THREADS": "1", "DO_NOT_TRACK": "1"}
    if not saved.exists():
        prepare(work, saved)
    Parser.load(saved / "gc/models/released")  # Its imports would hold up the count.
    for number in range(options.faults):
        job, fault = turns[number % len(turns)], rng.choice(["kill"] * 3 + ["full disk"])
        if job not in unbroken:
            unbroken[job] = run_job(job, work, saved).writes, result(work, job)
        writes, expected = unbroken[job]
        moment = rng.randint(1, writes)
        while not (watch := run_job(job, work, saved, moment, fault)):
            moment = max(1, moment * 3 // 4)
        watch.moment = 0
        wrong = survive(job, work, expected, watch)
        tried[job] += 1
        survived[job] += not wrong
        print(
            f"{job}, {fault} at write {moment} of {writes}: {wrong or 'the same'}",
            flush=True,
        )
    print(*(f"{job}: {survived[job]} of {tried[job]}" for job in tried), sep="\n")
    print(f"{survived.total()} of {options.faults} ended with the unbroken run's outputs")


if __name__ == "__main__":
    main()
