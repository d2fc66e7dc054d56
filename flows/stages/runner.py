"""Run one stage of dvc.yaml in the current workspace."""

import logging
import os
import sys
from importlib import import_module
from importlib.util import find_spec

from gumun.base.errors import Interrupted, require
from gumun.flows.config import layout
from gumun.flows.config.params import Params, read_document, settings_of, validate_params
from gumun.flows.config.revisions import FORGOTTEN, Pins
from gumun.flows.dvc.repair import keep_spare_records
from gumun.flows.dvc.rewiring import make_unknown_inputs
from gumun.flows.system.durations import timing
from gumun.flows.system.locks import exclusive
from gumun.flows.system.metrics import write_metrics
from gumun.flows.versions.lineage import MODELS, note_maker

# DVC cannot leave a single stage out. Without sources, these have only empty outputs to give.
_CORPUS_OUTPUTS = {
    "dedup": (layout.DEDUPLICATED, "corpus/dedup"),
    "analyze": (layout.ANALYZED, "corpus/analyze"),
    "vocab": (layout.VOCABULARY, "vocab"),
    "pack": (layout.PACKED, "pack"),
}


def run_stage(stage: str, *names: str) -> None:
    """Call `run` in flows/stages/STAGE.py, with the name of the item if it is one of several."""
    module, whole_name = f"gumun.flows.stages.{stage}", "@".join([stage, *names])
    require(stage.isidentifier() and find_spec(module), f"no stage {stage}; see `dvc stage list`")
    params = validate_params(document := read_document())
    require(not Pins.read().must_move, FORGOTTEN)
    _log_progress()
    if "LOCAL_RANK" in os.environ:  # One of torchrun's ranks, whose parent does the rest.
        import_module(module).run(params, *names)
        return
    make_unknown_inputs(whole_name)
    takedowns = _takedowns()
    # Killing dvc leaves its stage running, so DVC's own lock is not enough.
    with exclusive(whole_name), timing(whole_name):
        _run(module, params, stage, *names)
    # DVC records the params that it finds now, not those that ran.
    if settings_of(read_document(), whole_name) != settings_of(document, whole_name):
        raise Interrupted(f"{layout.PARAMS} changed {whole_name} while it ran; run it again")
    if stage in ("clean", "dedup", "draw") and _takedowns() != takedowns:
        raise Interrupted(f"{layout.BLOCKLIST} changed while {whole_name} ran; run it again")
    keep_spare_records()


def _takedowns() -> bytes:
    return layout.BLOCKLIST.read_bytes() if layout.BLOCKLIST.exists() else b""


def _run(module: str, params: Params, stage: str, *names: str) -> None:
    if stage in _CORPUS_OUTPUTS and not params.sources:
        folder, metrics = _CORPUS_OUTPUTS[stage]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / layout.NONE).touch()  # DVC warns of an empty folder at every turn.
        write_metrics(metrics, {})
    elif stage == "pretrain" and params.compute.processes * params.compute.nodes > 1:
        from gumun.flows.stages.torchrun import start_ranks

        start_ranks(names[0], params.compute)
    else:
        import_module(module).run(params, *names)
    if stage in MODELS:
        from gumun.flows.versions.lineage import write_lineage

        write_lineage(params, stage, names[0])
    else:
        note_maker("@".join([stage, *names]))


def _log_progress() -> None:
    """Where no progress bar shows, as in a flow's log, trainers report in lines."""
    logger = logging.getLogger("gumun")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)
