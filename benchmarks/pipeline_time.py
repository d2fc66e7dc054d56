"""Run `dvc repro` in a workspace, and print each stage's time and the peak memory of all of it.

python benchmarks/pipeline_time.py WORKSPACE [TARGET]...
"""

import os
import re
import resource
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
        time.sleep(1)


def main(workspace: str, *targets: str) -> None:
    env, totals = {**os.environ, "PYTHONUNBUFFERED": "1"}, [0]
    marks = [("dvc", time.monotonic(), 0.0)]
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["dvc", "repro", *targets], cwd=workspace, env=env, **pipes) as dvc:
        threading.Thread(target=watch_memory, args=(dvc, totals)).start()
        for line in dvc.stdout:
            if found := re.match(r"Running stage '(\w+)", line):
                used = sum(psutil.Process(dvc.pid).cpu_times()[:4])
                marks.append((found[1], time.monotonic(), used))
    marks.append(("", time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])))
    wall, cpu = Counter(), Counter()
    for (stage, *start), (_, *end) in pairwise(marks):
        wall[stage] += end[0] - start[0]
        cpu[stage] += end[1] - start[1]
    for stage in wall:
        print(f"{stage:10}{wall[stage]:6.0f} s{cpu[stage]:6.0f} s of CPU")
    print(f"{wall.total():.0f} s, {cpu.total():.0f} s of CPU, at most {max(totals) / 1e9:.1f} GB")
    sys.exit(dvc.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
