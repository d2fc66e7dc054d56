"""The first stage: refuse bad params and paths, and put in place what the others depend on."""

import sys

from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import Params
from gumun.flows.dvc.rewiring import note_rewiring
from gumun.flows.versions.restriction import apply_restrictions
from gumun.flows.workspace.estimate import describe_cost
from gumun.flows.workspace.upgrade import refit

_NONE_TEXT = (
    "DVC wants a file for every input, so params.yaml names this one where there is none.\n"
)


def run(params: Params) -> None:
    apply_restrictions()  # Even if the rest is refused.
    check_references(params)
    read_by_dvc = layout.PIPELINE.read_text(encoding="utf-8")
    refit()
    note_rewiring(read_by_dvc, layout.PIPELINE.read_text(encoding="utf-8"))
    layout.CLEAN.mkdir(parents=True, exist_ok=True)
    layout.NONE.write_text(_NONE_TEXT, encoding="utf-8")
    if cost := describe_cost(params):
        print(cost, file=sys.stderr)
