"""Moving a workspace on from the first pipeline, whose stages depended on gumun's source files."""

import shutil
from contextlib import suppress

from gumun.base.digests import file_md5
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.config.revisions import LINKED_CODE, Pins
from gumun.flows.dvc.commands import open_repository, stages_for
from gumun.flows.dvc.lockfile import hashes, kind_of, read_records, write_records
from gumun.flows.versions.corpus.ledger import LEDGER
from gumun.flows.versions.resume_marker import begin_training
from gumun.flows.versions.run_history import read_runs


def pin_records(pins: Pins) -> None:
    """Record each stage as having run at its pin. A stage that was stale for cause stays so."""
    records = read_records()
    for stage, record in records.items():
        if (kind := kind_of(stage)) in pins.revisions:
            record.setdefault("params", {})[str(layout.PINS)] = {kind: pins.revisions[kind]}
        elif stage == "lock":
            record["params"][str(layout.PARAMS)]["format"] = 1
    if records:
        write_records(records)


def finish_move() -> None:
    """Once dvc.yaml is the new one."""
    records = read_records()
    for record in records.values():
        deps = [dep for dep in record.pop("deps", ()) if not dep["path"].startswith(LINKED_CODE)]
        record.update({"deps": deps} if deps else {})
    if (report := records.get("report")) and str(LEDGER) not in hashes(report, "deps"):
        ledger = {"path": str(LEDGER), "hash": "md5", "md5": file_md5(LEDGER)}
        report["deps"].append({**ledger, "size": LEDGER.stat().st_size})
    if records:
        write_records(records)
        _revive_outputs()
    shutil.rmtree(LINKED_CODE, ignore_errors=True)
    if _was_training():
        begin_training(load_params())


def _was_training() -> bool:
    """Whether the last flow was `pretrain`, and was killed or stopped after its refresh."""
    if not (runs := read_runs()) or (layout.STATE / "refresh.json").exists():
        return False
    return runs[-1].flow == "pretrain" and (runs[-1].stopped or not runs[-1].outcome)


def _revive_outputs() -> None:
    """Bring back what a `dvc repro` deleted before it found the source files gone.

    And put fresh stages in the run cache anew, so that undoing a later change still costs nothing.
    """
    from dvc.exceptions import CheckoutError

    order = stages_for()
    with open_repository() as repo, repo.lock:
        stages = {stage.addressing: stage for stage in repo.index.stages}
        for stage in (stages[name] for name in order):
            if stage.changed_stage() or stage.changed_deps() or not stage.outs_cached():
                continue
            if not any(out.exists for out in stage.outs):
                with suppress(CheckoutError):
                    stage.checkout()
            if not stage.changed_outs():
                repo.stage_cache.save(stage)
