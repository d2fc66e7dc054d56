"""Serving the `refresh` and `pretrain` flows on their crons."""

import os
import sys
from pathlib import Path

from prefect import serve
from prefect.deployments import run_deployment
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from gumun.base.digests import digest
from gumun.flows.config.params import Params
from gumun.flows.runs.pretrain import pretrain
from gumun.flows.runs.refresh import refresh
from gumun.flows.system.locks import WORKSPACE, is_held
from gumun.flows.versions.resume_marker import unfinished_training
from gumun.flows.versions.run_history import read_runs
from gumun.flows.workspace.profiles import name_for


def serve_schedules(params: Params) -> None:
    """Run until stopped. A flow without a cron is served too, to be started from the UI."""
    workspace, settings, crons = str(Path.cwd()), params.schedule, params.schedule.crons()
    # Two workspaces may share a server, and the name of their folder.
    name = f"{name_for(workspace)}-{digest(os.uname().nodename, workspace)[:6]}"
    deployments = {
        flow.name: RunnerDeployment.from_flow(
            flow,
            name,
            schedules=[Cron(crons[flow.name], timezone=settings.timezone)]
            if flow.name in crons
            else [],
            parameters={"workspace": workspace},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in (refresh, pretrain)
        if flow.name in params.scheduled_flows()
    }
    # A training that a reboot cut short should not wait a week for its next turn.
    if "pretrain" in deployments and _was_cut_short() and not is_held(WORKSPACE):
        deployments["pretrain"].apply()
        run_deployment(f"pretrain/{name}", timeout=0, tags=["auto-scheduled"])

    for flow, time in settings.next_runs().items():
        if flow in deployments:
            print(f"Next {flow}: {time:%Y-%m-%d %H:%M %Z}", file=sys.stderr)
    print(f"UI: {os.environ['PREFECT_API_URL'].removesuffix('/api')}", file=sys.stderr)
    # Left unpaused, so that a run missed meanwhile is caught up at the next start.
    serve(*deployments.values(), limit=1, pause_on_shutdown=False, print_starting_message=False)


def _was_cut_short() -> bool:
    """Or stopped. One that failed by a mistake would only fail again."""
    last = [run for run in read_runs() if run.flow == "pretrain"][-1:]
    return any(not run.outcome or (run.stopped and unfinished_training()) for run in last)
