"""Overruling DVC on whether a stage is done, for outputs that were changed from outside it.

Left alone, `dvc repro` would put the former outputs back: by dvc.lock, or by its run cache.
"""

import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

from gumun.base.revisions import revision
from gumun.flows.config import layout
from gumun.flows.config.revisions import Pins
from gumun.flows.config.stages import kind_of
from gumun.flows.dvc.cache import store
from gumun.flows.dvc.commands import open_repository
from gumun.flows.dvc.lockfile import editing_records


def accept_outputs(stages: Collection[str]) -> None:
    """Record the outputs as they are for the inputs as they are, in dvc.lock alone."""
    with open_repository(wait=True) as repo:
        for stage in stages:
            repo.commit(stage, force=True)
    forget_runs(stages)


def accept_revision(kind: str) -> None:
    """Pin the newest revision of a stage whose outputs it has already made."""
    pins = Pins.read()
    pins.revisions[kind] = revision(kind)
    with editing_records() as records:
        for record in (one for stage, one in records.items() if kind_of(stage) == kind):
            record["params"][str(layout.PINS)] = {kind: revision(kind)}
    pins.write()


def record_outputs(stages: Collection[str], *, stale_for: Path | None = None) -> None:
    """Record the outputs as they are, for the inputs that the stages last ran on.

    A stage whose outputs differ then counts as not having read `stale_for`.
    """
    changed = set()
    with editing_records() as records:
        for stage in records.keys() & set(stages):
            for out in (out for out in records[stage]["outs"] if Path(out["path"]).exists()):
                if (stored := store(Path(out["path"])))["md5"] != out["md5"]:
                    out |= stored
                    changed.add(stage)
            if stage in changed and stale_for:
                deps = records[stage]["deps"]
                deps[:] = [dep for dep in deps if dep["path"] != str(stale_for)]
        forget_runs(changed)


def redo(stages: Collection[str]) -> None:
    """Have these stages really run at the next build."""
    forget_runs(stages)
    with editing_records() as records:
        for stage in stages:
            records.pop(stage, None)


def forget_runs(stages: Collection[str]) -> None:
    """Take the stages out of the run cache, where an entry starts with the stage's command."""
    if not (endings := tuple(f" {stage.replace('@', ' ')}" for stage in stages)):
        return
    with open_repository() as repo:
        runs = Path(repo.stage_cache.cache_dir)
    commands = {
        entry.parent: entry.read_text("utf-8", "replace").partition("\n")[0]
        for entry in runs.glob("*/*/[!.]*")
    }
    for inputs, command in commands.items():
        if command.endswith(endings):
            # By a rename, since DVC fails on finding such a folder empty.
            shutil.rmtree(inputs.rename(inputs.with_name(f"{uuid.uuid4().hex}.tmp")))
