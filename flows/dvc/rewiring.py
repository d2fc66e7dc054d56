"""When params.yaml first uses a slot, `check` adds its line to dvc.yaml, after DVC has read that.

The run goes on all the same: a stage whose input DVC does not yet know of has it made first.
"""

import re
from collections.abc import Iterator

from gumun.base.atomic import write_atomically
from gumun.base.errors import GumunError
from gumun.flows.config import layout
from gumun.flows.dvc.commands import read_graph, run_dvc, stages_for, stale_stages
from gumun.flows.dvc.lockfile import kind_of, read_records

_PENDING = layout.STATE / "rewired"
# The slots that each stage reads.
_READERS = {
    "treebank": ("${treebank.dev}", "${treebank.test}"),
    "vocab": ("${vocab.frozen}",),
    "pretrain": ("${item.start_from}",),
    "task": ("${item.train}", "${item.test}"),
    "train": ("${item.encoder}", "${item.vectors}", "${item.silver}", "${item.start_from}"),
}


def note_rewiring(before: str, after: str) -> None:
    """Given dvc.yaml as DVC read it, and as it now is. Raises if this run cannot go on."""
    old, new = set(_wiring(before)), set(_wiring(after))
    slots = {(stage, slot) for stage, own in _READERS.items() for slot in own}
    gained, lost = new - old - slots, old - new - slots
    has_new_stage = any(not item for _, item in gained)
    if lost or has_new_stage or (gained and len(read_records()) > 1):
        raise GumunError(f"{layout.PIPELINE} now fits {layout.PARAMS}; run this again")
    readers = {stage for stage, _ in (new - old) & slots}
    for stage in read_graph() if readers else ():
        if kind_of(stage) in readers:
            write_atomically(_PENDING / stage, b"")


def _wiring(pipeline: str) -> Iterator[tuple[str, str]]:
    """Each stage with "", and with each item of its lists."""
    stage = ""
    for name, item in re.findall(r"(?m)^(?:  (\w+):| +- (\S+))$", pipeline):
        stage = name or stage
        yield stage, item


def make_unknown_inputs(stage: str) -> None:
    if not (_PENDING / stage).exists():
        return
    graph = read_graph()
    # DVC has run these, and holds their outputs for us to read.
    known = [name for name in graph[stage] if "@" not in name]
    done = stages_for(*known, graph=graph) if known else []
    for name in stages_for(stage, graph=graph)[:-1]:
        if name not in done and stale_stages(name):
            run_dvc("repro", "--single-item", name, log=print)
    (_PENDING / stage).unlink()
