"""One writer at a time. The kernel frees a lock when its holder dies, so none goes stale."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from gumun.flows.config import layout

# Held by whatever changes the workspace from outside a stage: a flow, or a command.
WORKSPACE = "workspace"
# Held by `gumun schedule`, and by whoever runs the workspace's own Prefect server.
SCHEDULE, SERVER = "schedule", "server"
CLAIMS = Path(".dvc/tmp/rwlock")


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Hold the workspace's lock on `name`, waiting for any process that has it."""
    lock = _lock(name)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        print(f"Waiting for another run to let go of {name}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def wait_for_dvc(*paths: Path) -> None:
    """Until no stage of a `dvc repro` reads or writes any of these, up to when DVC records it."""
    for turn in count():
        if not any(p.is_relative_to(c) or c.is_relative_to(p) for c in _claimed() for p in paths):
            return
        if not turn:
            print("Waiting for a stage of `dvc repro` to end.", file=sys.stderr)
        time.sleep(0.2)


def _claimed() -> Iterator[Path]:
    """By DVC's own list, which a process that is killed stays on."""
    import psutil

    with suppress(FileNotFoundError, ValueError):
        for claims in json.loads(CLAIMS.read_bytes()).values():
            for path, holders in claims.items():
                holders = holders if isinstance(holders, list) else [holders]
                if any(psutil.pid_exists(holder["pid"]) for holder in holders):
                    yield Path(os.path.relpath(path))


def is_held(name: str) -> bool:
    try:
        with _lock(name).acquire(blocking=False):
            return False
    except Timeout:
        return True


def writers() -> list[str]:
    """The locks that are held by stages, and by whatever else changes the workspace."""
    names = (path.stem for path in sorted(layout.LOCKS.glob("*.lock")))
    return [name for name in names if name not in (SCHEDULE, SERVER) and is_held(name)]


def _lock(name: str) -> FileLock:
    layout.LOCKS.mkdir(parents=True, exist_ok=True)
    return FileLock((layout.LOCKS / f"{name}.lock").absolute())
