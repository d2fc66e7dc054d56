"""Read one of the user's own tasks for the probe."""

import sys

from gumun.base.errors import reading_data
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.probe.user_task import import_task


def run(params: Params, name: str) -> None:
    probe = params.probe_settings()
    task, command = probe.tasks[name], f"dvc repro task@{name}"
    with reading_data(f"task {name}", restricted=task.restricted, command=command):
        counts = import_task(task, probe.task_files()[name])
    write_metrics(f"tasks/{name}", counts)
    summary = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items())
    print(f"Items of {name}: {summary}.", file=sys.stderr)
