"""What the flows share: a task for each stage, and the frame around a run.

A flow's steps report to a `Monitor`, so that a run by hand needs neither Prefect nor its server.
"""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from gumun.base.errors import GumunError, Interrupted
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import Params, load_params
from gumun.flows.config.params_snapshot import freezing_params
from gumun.flows.config.stage_inputs import is_unused
from gumun.flows.dvc.commands import Pipeline, open_pipeline, stages_for
from gumun.flows.dvc.stale_reasons import Reason, explain
from gumun.flows.stages.check import prepare_workspace
from gumun.flows.system.durations import last_time
from gumun.flows.versions.restriction import apply_restrictions
from gumun.flows.versions.run_history import recording
from gumun.flows.workspace.upgrade import upgrade_unasked

T = TypeVar("T")
RETRY_SECONDS = (2, 30, 300)


class Outcome(NamedTuple):
    """The name of a run's final state, and what it did."""

    state: str
    message: str


class Monitor:
    """Of a run by hand: it prints to stderr."""

    def log(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def warn(self, line: str) -> None:
        self.log(line)

    def table(self, key: str, description: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Only Prefect's UI shows these."""

    def skip(self, stage: str) -> None:
        """Likewise, a stage that is up to date."""

    def task(self, name: str, work: Callable[[], T], *, retry: bool = False) -> T:
        for seconds in RETRY_SECONDS if retry else ():
            try:
                return work()
            except Interrupted as error:
                self.warn(f"{name}: {error}; trying again in {seconds} seconds")
                time.sleep(seconds)
        return work()


Steps = Callable[[Monitor, Params], Outcome]


def run_flow(name: str, steps: Steps, monitor: Monitor) -> Outcome:
    """Do a flow's steps, and record how it went. The caller holds the workspace's lock."""
    upgrade_unasked()  # First, as it looks at how the last run ended.
    with recording(name) as run:
        prepare_workspace()
        check_references(load_params())
        with freezing_params():
            outcome = steps(monitor, load_params())
        run.outcome = outcome.message
    return outcome


def run_stages(
    monitor: Monitor,
    *targets: str,
    alone: bool = False,
    on_error: Callable[[str, GumunError], None] | None = None,
) -> dict[str, Reason]:
    """Bring the targets and what they need up to date, or else all stages. Returns those that ran.

    With `alone`, what they need is left as it is. A stage that fails is run once more if
    `on_error` returns.
    """
    ran = {}
    with open_pipeline() as pipeline:
        for name in targets if alone else stages_for(*targets, graph=pipeline.graph):
            if is_unused(name):
                pipeline.run(name)
            elif findings := pipeline.findings(name):
                ran[name] = explain(name, findings)
                try:
                    _run_stage(monitor, pipeline, name, ran[name])
                except GumunError as error:
                    if not on_error:
                        raise
                    on_error(name, error)
                    _run_stage(monitor, pipeline, name, ran[name])
            else:
                monitor.skip(name)
    if ran:
        apply_restrictions()
    return ran


def _run_stage(monitor: Monitor, pipeline: Pipeline, name: str, reason: Reason) -> None:
    def work() -> None:
        monitor.log(f"{name}: to run, since {reason.text} ({last_time([name])})")
        pipeline.run(name, monitor.log)

    monitor.task(name, work, retry=True)
