"""Where the stages that train keep their checkpoints."""

from pathlib import Path

from gumun.base.checkpoints import Run, list_runs
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import SECTIONS

_TRAINERS = ("pretrain", "train")


def present_run(stage: str) -> Run | None:
    """The training that `stage` last worked on, if it is one that keeps checkpoints."""
    kind, _, name = stage.partition("@")
    runs = list_runs(layout.CHECKPOINTS / SECTIONS[kind] / name) if kind in _TRAINERS else []
    return runs[0] if runs else None


def checkpoint_roots() -> dict[str, Path]:
    """By stage, even one that params.yaml no longer has."""
    return {
        f"{kind}@{root.name}": root
        for kind in _TRAINERS
        for root in sorted((layout.CHECKPOINTS / SECTIONS[kind]).glob("*/"))
    }
