"""The Prefect flow `reproduce`."""

from typing import Any

from prefect import State, flow

from gumun.flows.runs.prefect_flow import run_in_workspace
from gumun.flows.runs.steps import reproduce_steps


@flow(name="reproduce")
def reproduce(workspace: str) -> State[Any]:
    """Bring every stage up to date, from the locked sources."""
    return run_in_workspace("reproduce", workspace, reproduce_steps)
