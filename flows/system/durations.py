"""How far each stage's training has come, and how long the stage took last time.

Times are in no output, so that equal runs give equal files.
"""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from gumun.base.atomic import write_atomically
from gumun.base.checkpoints import Run, list_runs
from gumun.flows.config import layout
from gumun.flows.config.stages import STAGES, row_of
from gumun.flows.system.metrics import read_curve, read_json, read_metrics

FORMAT = 1
_FOLDER = layout.STATE / "durations"


@contextmanager
def timing(stage: str) -> Iterator[None]:
    """A training that resumed is scaled up to all its steps."""
    before, started = present_run(stage), time.monotonic()
    yield
    seconds, after = time.monotonic() - started, present_run(stage)
    if before and after and before.folder == after.folder:
        if after.step <= before.step:
            return
        seconds *= after.step / (after.step - before.step)
    record = {"format": FORMAT, "seconds": round(seconds, 1)}
    write_atomically(_FOLDER / f"{stage}.json", json.dumps(record).encode())


def last_time(stages: Iterable[str]) -> str:
    """Such as `3 hours last time`."""
    seconds = list(map(_seconds, stages))
    if not (known := list(filter(None, seconds))):
        return "no time on record"
    return f"{'' if all(seconds) else 'over '}{spell_duration(sum(known))} last time"


def _seconds(stage: str) -> float | None:
    """An encoder that was not timed here still has the curve of its speed."""
    kind, _, name = stage.partition("@")
    if (file := _FOLDER / f"{stage}.json").exists():
        return max(0.1, float(read_json(file)["seconds"]))
    speeds = read_curve(layout.PLOTS / kind / name, "tokens_per_second") if name else []
    if not speeds or not (layout.METRICS / kind / f"{name}.json").exists():
        return None
    return float(read_metrics(f"{kind}/{name}")["tokens"] / median(speed for _, speed in speeds))


def spell_duration(seconds: float) -> str:
    units = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}
    for unit, length in units.items():
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"


def present_run(stage: str) -> Run | None:
    """The training that `stage` last worked on, if it is one that keeps checkpoints."""
    row, name = row_of(stage), stage.partition("@")[2]
    runs = list_runs(layout.CHECKPOINTS / row.each / name) if row.has_checkpoints else []
    return runs[0] if runs else None


def checkpoint_roots() -> dict[str, Path]:
    """By stage, even one that params.yaml no longer has."""
    return {
        f"{kind}@{root.name}": root
        for kind, row in STAGES.items()
        if row.has_checkpoints
        for root in sorted((layout.CHECKPOINTS / row.each).glob("*/"))
    }
