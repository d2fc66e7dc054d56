"""Overruling DVC on whether a stage is done, for outputs that were changed from outside it.

Left alone, `dvc repro` would put the former outputs back: by dvc.lock, or by its run cache.
"""

import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

from gumun.flows.dvc.cache import store
from gumun.flows.dvc.commands import open_repository, run_dvc
from gumun.flows.dvc.lockfile import read_records, write_records


def accept_outputs(stages: Collection[str]) -> None:
    """Record the outputs as they are for the inputs as they are, in dvc.lock alone."""
    if stages:
        run_dvc("commit", "--force", *stages)
        forget_runs(stages)


def record_outputs(stages: Collection[str], *, stale_for: Path | None = None) -> None:
    """Record the outputs as they are, for the inputs that the stages last ran on.

    A stage whose outputs differ then counts as not having read `stale_for`.
    """
    records, changed = read_records(), []
    for stage in records.keys() & set(stages):
        for out in (out for out in records[stage]["outs"] if Path(out["path"]).exists()):
            stored = store(Path(out["path"]))
            if stored.md5 != out["md5"]:
                out |= {key: value for key, value in stored._asdict().items() if value is not None}
                changed.append(stage)
        if stage in changed and stale_for:
            deps = records[stage]["deps"]
            deps[:] = [dep for dep in deps if dep["path"] != str(stale_for)]
    if changed:
        forget_runs(changed)
        write_records(records)


def redo(stages: Collection[str]) -> None:
    """Have these stages really run at the next build."""
    if stages:
        forget_runs(stages)
        write_records({name: one for name, one in read_records().items() if name not in stages})


def forget_runs(stages: Collection[str]) -> None:
    """Take the stages out of the run cache, where an entry starts with the stage's command."""
    endings = tuple(f" {stage.replace('@', ' ')}" for stage in stages)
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
