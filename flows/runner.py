"""Run one stage of dvc.yaml in the current workspace."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from importlib.util import find_spec

from filelock import FileLock, Timeout

from corpus.errors import require
from flows import layout
from flows.metrics import write_metrics
from flows.params import load_params

# DVC cannot leave a single stage out. Without sources, these have only empty outputs to give.
_CORPUS_OUTPUTS = {
    "dedup": (layout.DEDUPLICATED, "corpus/dedup"),
    "analyze": (layout.ANALYZED, "corpus/analyze"),
    "vocab": (layout.VOCABULARY, "vocab"),
    "pack": (layout.PACKED, "pack"),
}


def run_stage(stage: str, *names: str) -> None:
    """Call `run` in flows/stages/STAGE.py, with the name of the item if it is one of several."""
    module = f"flows.stages.{stage}"
    require(stage.isidentifier() and find_spec(module), f"no stage {stage}; see `dvc stage list`")
    params = load_params()
    if stage in _CORPUS_OUTPUTS and not params.sources:
        folder, metrics = _CORPUS_OUTPUTS[stage]
        folder.mkdir(parents=True, exist_ok=True)
        write_metrics(metrics, {})
        return
    # Killing dvc leaves its stage running. The ranks that torchrun starts are under their parent's lock.
    with nullcontext() if "LOCAL_RANK" in os.environ else exclusive("@".join([stage, *names])):
        import_module(module).run(params, *names)


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Hold the workspace's lock on `name`, waiting for any process that has it."""
    layout.LOCKS.mkdir(parents=True, exist_ok=True)
    lock = FileLock(layout.LOCKS / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another run of {name} to end.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
