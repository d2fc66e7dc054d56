"""Run `dvc repro` in a workspace, and print each stage's time and the peak memory of all of it.

    python benchmarks/pipeline_time.py WORKSPACE [TARGET]...
"""

import os
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import psutil


def watch_memory(dvc: subprocess.Popen, totals: list[int]) -> None:
    while dvc.poll() is None:
        with suppress(psutil.Error):
            family = [root := psutil.Process(dvc.pid), *root.children(recursive=True)]
            totals.append(sum(process.memory_info().rss for process in family))
        time.sleep(0.5)


def main(workspace: str, *targets: str) -> None:
    env, totals, starts = {**os.environ, "PYTHONUNBUFFERED": "1"}, [0], []
    command = ["dvc", "repro", *targets]
    with subprocess.Popen(command, cwd=workspace, env=env, stdout=subprocess.PIPE, text=True) as dvc:
        threading.Thread(target=watch_memory, args=(dvc, totals)).start()
        for line in dvc.stdout:
            if found := re.match(r"Running stage '(\w+)", line):
                starts.append((found[1], time.monotonic()))
    seconds = Counter()
    for (stage, start), (_, end) in pairwise([*starts, ("", time.monotonic())]):
        seconds[stage] += end - start
    print(*(f"{stage:10}{spent:6.0f} s" for stage, spent in seconds.items()), sep="\n")
    print(f"{seconds.total():.0f} s in all, and at most {max(totals) / 1e9:.1f} GB")
    sys.exit(dvc.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
