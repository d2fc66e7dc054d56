"""What the flows share: a task for each stage, and the frame around a run."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from prefect import State, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Completed

from gumun.base.errors import GumunError, Interrupted
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import Params, load_params
from gumun.flows.config.params_snapshot import freezing_params
from gumun.flows.dvc.commands import run_dvc
from gumun.flows.dvc.stale_reasons import why_stale
from gumun.flows.system.durations import last_time
from gumun.flows.system.locks import WORKSPACE, exclusive
from gumun.flows.system.metrics import read_metrics
from gumun.flows.versions.restriction import apply_restrictions
from gumun.flows.versions.run_history import read_runs, recording
from gumun.flows.workspace.upgrade import refit, upgrade_unasked

# The name of a run's final state, and one line on what it did.
Outcome = tuple[str, str]


def _may_pass(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, Interrupted) or not isinstance(state.data, GumunError)


@task(
    name="stage",
    task_run_name="{name}",
    retries=3,
    retry_delay_seconds=[2, 30, 300],
    retry_condition_fn=_may_pass,
    cache_policy=NO_CACHE,
)
def stage(name: str) -> None:
    """Bring one stage of dvc.yaml up to date. Its output goes to the task's log as it comes."""
    log = get_run_logger().info
    if cause := why_stale(name):
        log("to run, since %s (%s)", cause, last_time([name]))
        run_dvc("repro", "--single-item", name, log=log)
    else:
        log("up to date")


def run_stages(names: Iterable[str]) -> None:
    for name in names:
        stage(name)
    apply_restrictions()


def run_in_workspace(flow: str, workspace: str, work: Callable[[Params], Outcome]) -> State[Any]:
    """Do a flow's work as the workspace's only writer, and record how it went."""
    os.chdir(Path(workspace))
    with exclusive(WORKSPACE):
        # Runs that a stopped schedule missed all fire at once. The first does the work of all.
        due = flow_run.scheduled_start_time if "auto-scheduled" in flow_run.tags else None
        if due and any(run.flow == flow and run.start > due for run in read_runs()):
            return Completed(name="Skipped", message="a later run has already looked")
        upgrade_unasked()  # First, as it looks at how the last run ended.
        with recording(flow) as run:
            apply_restrictions()
            check_references(load_params())
            refit()
            with freezing_params():
                state, run.outcome = work(load_params())
    return Completed(name=state, message=run.outcome)


def publish_scores(params: Params) -> None:
    rows = [
        {"parser": name}
        | {
            f"{side} {score.upper()}": value
            for side, scores in read_metrics(f"parsers/{name}").items()
            for score, value in scores.items()
        }
        for name in params.parsers
    ]
    if rows:
        create_table_artifact(rows, key="parser-scores", description="UAS and LAS of each parser")
    if params.probe:
        probed = {name: read_metrics(f"probe/{name}") for name in params.probe.encoders}
        rows = [{"encoder": n, "mean score": m["score"], **m["tasks"]} for n, m in probed.items()]
        create_table_artifact(rows, key="probe-scores", description="Each encoder on the probe")
