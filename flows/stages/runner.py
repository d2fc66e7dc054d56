"""Run one stage of dvc.yaml in the current workspace."""

import logging
import os
import sys
from importlib import import_module

from gumun.base.errors import Interrupted, require
from gumun.flows.config import layout
from gumun.flows.config.revisions import NEEDS_UPGRADE, Pins
from gumun.flows.config.stage_inputs import (
    is_unused,
    read_stage_params,
    write_empty_outputs,
    write_stage_inputs,
)
from gumun.flows.config.stages import STAGES, entry_of, fill_edges, kind_of


def run_stage(kind: str, *names: str) -> None:
    """Call `run` in flows/stages/KIND.py, with the name of the entry if it is one of several."""
    require(kind in STAGES, f"no stage {kind}; see `dvc stage list`")
    require(not Pins.read().needs_upgrade, NEEDS_UPGRADE)
    # First, since an unused stage should not pay for the imports of the others.
    if is_unused(kind):
        write_empty_outputs(kind)
        return
    from gumun.flows.config.params import load_params
    from gumun.flows.dvc.repair import keep_spare_records
    from gumun.flows.system.durations import timing
    from gumun.flows.system.locks import exclusive
    from gumun.flows.versions.lineage import note_maker

    params, stage = load_params(), "@".join([kind, *names])
    run = import_module(f"gumun.flows.stages.{kind}").run
    _log_progress()
    if "LOCAL_RANK" in os.environ:  # One of torchrun's ranks, whose parent does the rest.
        run(params, *names)
        return
    write_stage_inputs(params)  # params.yaml may have been edited since `check`.
    if not STAGES[kind].is_used(params):
        write_empty_outputs(kind)
        return
    before = _what_dvc_records(stage)
    # Killing dvc leaves its stage running, so DVC's own lock is not enough.
    with exclusive(stage), timing(stage):
        run(params, *names)
        note_maker(params, stage)
    for name, value in _what_dvc_records(stage).items():
        if value != before[name] and kind != "check":
            raise Interrupted(f"{name} changed while {stage} ran; run it again")
    keep_spare_records()


def _what_dvc_records(stage: str) -> dict[object, object]:
    """DVC records the inputs that it finds after a stage, and not those that the stage read."""
    from gumun.flows.config.params import read_document

    fill_edges(document := read_document())
    reads_blocklist = kind_of(stage) in ("clean", "dedup", "draw") and layout.BLOCKLIST.exists()
    return {
        layout.PARAMS: (entry_of(document, stage), read_stage_params().get(kind_of(stage))),
        layout.BLOCKLIST: reads_blocklist and layout.BLOCKLIST.read_bytes(),
    }


def _log_progress() -> None:
    """Where no progress bar shows, as in a flow's log, long work reports in lines."""
    logger = logging.getLogger("gumun")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)
