"""The Prefect flow `pretrain`."""

from functools import partial
from typing import Any

from prefect import State, flow

from gumun.flows.runs.prefect_flow import run_in_workspace
from gumun.flows.runs.steps import pretrain_steps


@flow(name="pretrain")
def pretrain(workspace: str, force: bool = False) -> State[Any]:
    """Refresh the corpus, retrain on it, and gate the release of the parser or encoder."""
    return run_in_workspace("pretrain", workspace, partial(pretrain_steps, force=force))
