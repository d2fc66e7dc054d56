"""The revision and libraries that really made each output, and whether the installed ones differ.

A stage that makes no model notes them in its metrics file, which travels with its outputs through
DVC's caches and remotes. A model has them in its lineage.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gumun.base.revisions import made_with
from gumun.flows.dvc.checkpointed import checkpoint_roots, present_run
from gumun.flows.dvc.metrics import MADE_WITH, read_json, write_json
from gumun.flows.dvc.records import kind_of
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import SECTIONS, Params

_METRICS = {
    "treebank": "treebank",
    "clean": "corpus/clean/{}",
    "dedup": "corpus/dedup",
    "analyze": "corpus/analyze",
    "vocab": "vocab",
    "pack": "pack",
    "draw": "tasks/corpus",
    "task": "tasks/{}",
    "probe": "probe/{}",
    "label": "silver/{}",
}
MODELS = {
    "pretrain": layout.ENCODERS,
    "glove": layout.VECTORS,
    "train": layout.PARSERS,
    "export": layout.EXPORTS,
}
# Of an output that has no such note.
_FIRST_RELEASE = {"revision": 1, "libraries": {}}


def note_maker(stage: str) -> None:
    """After a stage has written its metrics."""
    if kind_of(stage) in _METRICS:
        write_json(_file(stage), read_json(_file(stage)) | {MADE_WITH: made_with(kind_of(stage))})


def maker_of(stage: str) -> dict[str, Any]:
    noted = read_json(_file(stage)) if _file(stage).exists() else {}
    return dict(noted.get(MADE_WITH, _FIRST_RELEASE))


def maker_of_new_model(stage: str) -> dict[str, Any]:
    """A model's checkpoints know what trained it, over one or more sittings."""
    run = present_run(stage)
    *earlier, last = run.made_with if run and run.made_with else [made_with(kind_of(stage))]
    return {**last, **({"earlier": earlier} if earlier else {})}


def changed_libraries(params: Params) -> Iterator[str]:
    """A line for each library whose installed version did not make some output or checkpoint."""
    kinds = ("clean", "label", *MODELS)
    stages = [f"{kind}@{name}" for kind in kinds for name in getattr(params, SECTIONS[kind])]
    stages += [f"probe@{name}" for name in params.probe.encoders] if params.probe else []
    makers = [(stage, maker_of(stage)) for stage in ("dedup", "analyze", "vocab", "pack", *stages)]
    for stage in checkpoint_roots().keys() & stages:
        if (run := present_run(stage)) and not run.finished:
            makers += [(stage, dict(maker)) for maker in run.made_with]
    users: dict[tuple[str, str, str], dict[str, None]] = {}
    for stage, maker in makers:
        for library, now in made_with(kind_of(stage))["libraries"].items():
            if (then := maker["libraries"].get(library, now)) != now:
                users.setdefault((library, now, then), {})[stage] = None
    for (library, now, then), names in users.items():
        yield f"{library} is now {now}, but {', '.join(names)} ran with {then}"


def _file(stage: str) -> Path:
    kind, _, name = stage.partition("@")
    if kind in MODELS:
        return MODELS[kind] / name / layout.LINEAGE_FILE
    return layout.METRICS / f"{_METRICS[kind].format(name)}.json"
