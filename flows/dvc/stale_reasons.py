"""Why a stage is stale, in the user's terms: this param, that source."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gumun.flows.config import layout
from gumun.flows.config.params import read_document
from gumun.flows.config.revisions import pinned
from gumun.flows.config.stage_inputs import read_stage_params
from gumun.flows.config.stages import STAGES, fill_edges, kind_of, look_up
from gumun.flows.dvc.commands import stale_stages
from gumun.flows.dvc.lockfile import Record, hashes, read_records, recorded_params
from gumun.flows.system.metrics import read_json

_SHOWN = 3
_UNFINISHED = "it has not run to its end"
_SECTIONS = {row.each for row in STAGES.values() if row.each}
_CORPUS = (layout.CLEAN, layout.DEDUPLICATED, layout.ANALYZED, layout.PACKED)
_NAMES = {
    layout.BLOCKLIST: "the takedowns",
    layout.DRAWN: "the probe's sentences",
    layout.PROBE: "the probe's items",
    layout.VOCABULARY: "the vocabulary",
    layout.HELD_OUT: "the treebank's sentences",
    **{layout.TREEBANK / f"{side}.conllu": "the treebank" for side in layout.SIDES},
}


class Reason(NamedTuple):
    """If no input has changed, a checkpoint of the stage still holds."""

    text: str
    inputs_changed: bool


def stale_reasons(*targets: str) -> dict[str, Reason]:
    """For each of these stages, or of all, that is stale."""
    return {stage: explain(stage, found) for stage, found in stale_stages(*targets).items()}


def explain(stage: str, findings: list[Any]) -> Reason:
    if not (record := read_records().get(stage)):
        return Reason(_UNFINISHED, False)
    groups = {
        name: one for part in findings if isinstance(part, dict) for name, one in part.items()
    }
    if deps := groups.get("changed deps"):
        causes = list(dict.fromkeys(_changed_inputs(stage, deps, record)))
    else:
        causes = list(_changed_outputs(groups.get("changed outs", {})))
    causes += [part for part in findings if isinstance(part, str)]
    more = f", and {len(causes) - _SHOWN} more" if len(causes) > _SHOWN else ""
    return Reason(", ".join(causes[:_SHOWN]) + more or _UNFINISHED, bool(deps))


def _changed_inputs(stage: str, deps: dict[str, Any], record: Record) -> Iterator[str]:
    kind = kind_of(stage)
    for path, state in ((Path(path), state) for path, state in deps.items()):
        if path == layout.PARAMS and isinstance(state, dict):
            fill_edges(document := read_document())
            for key in state:
                before = recorded_params(record, path).get(key)
                yield from _differences(key, before, look_up(document, key))
        elif path == layout.STAGE_PARAMS:
            then, now = recorded_params(record, path).get(kind), read_stage_params().get(kind)
            if not (isinstance(then, dict) and isinstance(now, dict)):
                yield "it is no longer used" if now is False else "it is now used"
                continue
            for key in {**then, **now}:
                yield from _differences(key, then.get(key), now.get(key))
        elif path == layout.PINS:
            yield f"revision {pinned(kind)} was adopted"
        elif path == layout.DIGESTS:
            yield f"the files of source {stage.partition('@')[2]} changed"
        elif path.parent == layout.STAGE_INPUTS:
            yield f"{path.name.replace('.files', ': a file that it names')} changed"
        elif state == "deleted":
            yield f"{path} is missing"
        elif path in _CORPUS:
            yield f"the corpus changed{_changed_sources(record)}"
        else:
            yield f"{_NAMES.get(path, path)} changed"


def _changed_outputs(outs: dict[str, str]) -> Iterator[str]:
    words = {"deleted": "is missing", "modified": "was altered"}
    shown = {path: state for path, state in outs.items() if Path(path) != layout.DIGESTS} or outs
    return (f"{path} {words.get(state, f'is {state}')}" for path, state in shown.items())


def _differences(key: str, before: Any, after: Any) -> Iterator[str]:
    """A section that is left out has its defaults, but an entry of one is added or removed."""
    if not any(isinstance(value, dict) for value in (before, after)):
        if before != after:
            yield f"{key} went from {_spell(before)} to {_spell(after)}"
    elif (before is None or after is None) and key.rpartition(".")[0] in _SECTIONS:
        yield f"{key} was {'removed' if after is None else 'added'}"
    else:
        then, now = (one if isinstance(one, dict) else {} for one in (before, after))
        for name in {**then, **now}:
            yield from _differences(f"{key}.{name}", then.get(name), now.get(name))


def _spell(value: object) -> str:
    if value is None:
        return "its default"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _changed_sources(record: Record) -> str:
    """A model's lineage says which files of each source it learnt from."""
    files = (Path(folder, layout.LINEAGE_FILE) for folder in hashes(record, "outs"))
    corpora = [read_json(file).get("corpus", {}) for file in files if file.exists()]
    then = {n: s["digest"] for corpus in corpora for n, s in corpus.get("sources", {}).items()}
    now = read_json(layout.DIGESTS) if then and layout.DIGESTS.exists() else then
    names = [name for name in {**then, **now} if then.get(name) != now.get(name)]
    return f" (source {', '.join(names)})" if names else ""
