"""A `pretrain` flow that began to train and has not reached its verdict.

Until it has, the corpus stays as it is, since a new one would set its checkpoints aside.
"""

import json
from datetime import UTC, datetime

from gumun.base.atomic import write_atomically
from gumun.base.digests import file_digest
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import read_json

FORMAT = 1
_MARK = layout.STATE / "training.json"


def begin_training(params: Params) -> None:
    mark = {
        "format": FORMAT,
        "began": datetime.now(UTC).isoformat(),
        "blocklist": _blocklist(),
        "sources": list(params.sources),
    }
    write_atomically(_MARK, json.dumps(mark, ensure_ascii=False).encode())


def end_training() -> None:
    _MARK.unlink(missing_ok=True)


def unfinished_training() -> str | None:
    """Words for it, if there is one."""
    if not _MARK.exists():
        return None
    began = datetime.fromisoformat(read_json(_MARK)["began"]).astimezone()
    return f"the training of {began:%Y-%m-%d %H:%M}"


def takedown_since(params: Params) -> str | None:
    """Why the unfinished training may not go on with the corpus that it began with, if so."""
    mark = read_json(_MARK)
    if removed := [name for name in mark["sources"] if name not in params.sources]:
        return f"the source {removed[0]} was taken out"
    return f"a takedown changed {layout.BLOCKLIST}" if mark["blocklist"] != _blocklist() else None


def reason_to_defer(params: Params, doing: str = "refreshing") -> str | None:
    """Why a change of the corpus must wait, if it must."""
    if not (training := unfinished_training()) or takedown_since(params):
        return None
    return (
        f"not {doing}: {training} was cut short, and must keep its corpus; finish it with "
        "`gumun flow pretrain`, or give it up with `gumun flow refresh --force`"
    )


def _blocklist() -> str | None:
    return file_digest(layout.BLOCKLIST) if layout.BLOCKLIST.exists() else None
