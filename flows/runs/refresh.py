"""The Prefect flow `refresh`."""

from functools import partial
from typing import Any

from prefect import State, flow

from gumun.flows.runs.prefect_flow import run_in_workspace
from gumun.flows.runs.steps import refresh_steps


@flow(name="refresh")
def refresh(
    workspace: str, sources: tuple[str, ...] = (), confirm_shrink: bool = False
) -> State[Any]:
    """Look for added, changed and withdrawn files, and rebuild the corpus."""
    steps = partial(refresh_steps, sources=sources, confirm_shrink=confirm_shrink)
    return run_in_workspace("refresh", workspace, steps)
