"""A flow's steps under Prefect, which shows each stage as a task with its log."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect import Flow, State, get_client, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.states import Completed

from gumun.base.errors import GumunError, Interrupted
from gumun.flows.runs.tasks import RETRY_SECONDS, Monitor, Outcome, Steps, T, run_flow
from gumun.flows.system.locks import WORKSPACE, exclusive
from gumun.flows.versions.run_history import read_runs


class PrefectMonitor(Monitor):
    def log(self, line: str) -> None:
        get_run_logger().info("%s", line)

    def warn(self, line: str) -> None:
        get_run_logger().warning("%s", line)

    def table(self, key: str, description: str, rows: Sequence[Mapping[str, object]]) -> None:
        create_table_artifact(list(map(dict, rows)), key=key, description=description)

    def skip(self, stage: str) -> None:
        self.task(stage, lambda: self.log("up to date"))

    def task(self, name: str, work: Callable[[], T], *, retry: bool = False) -> T:
        @task(
            name="stage" if retry else name,
            task_run_name=name,
            retries=len(RETRY_SECONDS) if retry else 0,
            retry_delay_seconds=[*RETRY_SECONDS],
            retry_condition_fn=lambda _task, _run, state: isinstance(state.data, Interrupted),
            cache_policy=NO_CACHE,
        )
        def run() -> T:
            return work()

        return run()


def run_in_workspace(name: str, workspace: str, steps: Steps) -> State[Any]:
    """The body of a Prefect flow."""
    os.chdir(Path(workspace))
    with exclusive(WORKSPACE):
        # Runs that a stopped schedule missed all fire at once. The first does the work of all.
        due = flow_run.scheduled_start_time if "auto-scheduled" in flow_run.tags else None
        if due and any(run.flow == name and run.start > due for run in read_runs()):
            return Completed(name="Skipped", message="a later run has already looked")
        state, message = run_flow(name, steps, PrefectMonitor())
    return Completed(name=state, message=message)


def run_once(flow: Flow[..., Any], **parameters: object) -> Outcome:
    """Run a flow in the current workspace, from the command line."""
    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise Interrupted(
                f"no Prefect server answers at {client.api_url}; check PREFECT_API_URL"
            )
    for handler in logging.getLogger().handlers:
        handler.addFilter(_is_news)
    try:
        state = flow(str(Path.cwd()), **parameters, return_state=True)
        state.result()
    finally:
        APILogWorker.drain_all()
        EventsWorker.drain_all()
    return Outcome(str(state.name), str(state.message))


def _is_news(record: logging.LogRecord) -> bool:
    """Our own errors end the command in one line, and need no traceback on the way."""
    return not (record.exc_info and isinstance(record.exc_info[1], GumunError))
