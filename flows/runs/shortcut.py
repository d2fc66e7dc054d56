"""A refresh that would find nothing, done without starting Prefect."""

from collections.abc import Collection

from gumun.flows.config.params import load_params
from gumun.flows.config.revisions import PIPELINE, Pins
from gumun.flows.versions.resume_marker import unfinished_training
from gumun.flows.versions.run_history import recording
from gumun.flows.workspace.idle import nothing_to_refresh


def refresh_if_idle(only: Collection[str]) -> str | None:
    """Its summary, or None if the flow must run. The caller holds the workspace's lock."""
    if unfinished_training() or Pins.read().pipeline != PIPELINE:
        return None
    if summary := nothing_to_refresh(load_params(), only):
        with recording("refresh") as run:
            run.outcome = summary
    return summary
