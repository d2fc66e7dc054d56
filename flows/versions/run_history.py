"""The workspace's own record of flow runs, which needs no server to read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from gumun.base.atomic import write_atomically
from gumun.base.errors import Interrupted, masked
from gumun.flows.config import layout
from gumun.flows.system.metrics import read_json

FORMAT = 2
_KEPT = 200


@dataclass
class Run:
    """A run with no `outcome` is under way, or was killed. One that was `stopped` may go on."""

    flow: str
    started: str
    outcome: str | None = None
    stopped: bool = False

    @property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.started)


def read_runs() -> list[Run]:
    """Oldest first."""
    saved = read_json(layout.RUNS)["runs"] if layout.RUNS.exists() else []
    # Format 1 said so only in its words.
    return [Run(**{"stopped": "to resume" in (run["outcome"] or ""), **run}) for run in saved]


@contextmanager
def recording(flow: str) -> Iterator[Run]:
    """Record a run, whose `outcome` the block sets. The caller holds the workspace's lock."""
    run = Run(flow, datetime.now(UTC).isoformat())
    runs = [*read_runs(), run][-_KEPT:]
    _write(runs)
    try:
        yield run
    except Exception as error:
        run.outcome, run.stopped = masked(f"failed: {error}"), isinstance(error, Interrupted)
        raise
    finally:
        _write(runs)


def _write(runs: list[Run]) -> None:
    record = {"format": FORMAT, "runs": [asdict(run) for run in runs]}
    write_atomically(layout.RUNS, json.dumps(record, ensure_ascii=False, indent=1).encode())
