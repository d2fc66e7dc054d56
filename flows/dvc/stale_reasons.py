"""Why a stage is stale, in the user's terms: this param, that source."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gumun.base.errors import GumunError
from gumun.corpus.sources.lock import read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import look_up, read_document
from gumun.flows.config.revisions import Pins
from gumun.flows.dvc.commands import stale_stages
from gumun.flows.dvc.lockfile import Record, hashes, kind_of, read_records, recorded_params
from gumun.flows.system.metrics import read_json

_SHOWN = 3
_CORPUS = tuple(map(str, (layout.CLEAN, layout.DEDUPLICATED, layout.ANALYZED, layout.PACKED)))
_NAMES = {
    str(layout.BLOCKLIST): "the takedowns",
    str(layout.DRAWN): "the probe's sentences",
    str(layout.PROBE): "the probe's items",
    str(layout.RELEASES): "the releases",
    str(layout.VOCABULARY): "the vocabulary",
    str(layout.HELD_OUT): "the treebank's sentences",
    **{
        str(layout.TREEBANK / f"{side}.conllu"): "the treebank" for side in ("train", "dev", "test")
    },
}


def why_stale(stage: str) -> str | None:
    """None if it is fresh. Asking here saves the seconds that DVC takes to start."""
    try:
        findings = stale_stages(stage)
    except GumunError:  # `dvc repro` will wait for the lock, or say what is wrong.
        return "DVC cannot tell that it is fresh"
    return explain_stale(findings).get(stage) if findings else None


def explain_stale(findings: Mapping[str, list[Any]]) -> dict[str, str]:
    """A line for each stage of DVC's status."""
    records, document, lines = read_records(), read_document(), {}
    for stage, found in findings.items():
        record = records.get(stage)
        causes = list(dict.fromkeys(_causes(stage, found, record, document))) if record else []
        more = f", and {len(causes) - _SHOWN} more" if len(causes) > _SHOWN else ""
        lines[stage] = ", ".join(causes[:_SHOWN]) + more or "it has not run to its end"
    return lines


def _causes(stage: str, found: list[Any], record: Record, document: Any) -> Iterator[str]:
    groups = {name: group for one in found if isinstance(one, dict) for name, group in one.items()}
    for path, state in groups.get("changed deps", {}).items():
        if path == str(layout.PARAMS) and stage != "check":
            for key in state if isinstance(state, dict) else ():
                before = recorded_params(record, layout.PARAMS).get(key)
                yield from _differences(key, before, look_up(document, key))
        elif path == str(layout.PINS):
            yield f"revision {Pins.read().revisions[kind_of(stage)]} was adopted"
        elif path == str(layout.SOURCES_LOCK):
            yield f"the files of source {stage.partition('@')[2]} changed"
        elif state == "deleted":
            yield f"{path} is missing"
        elif path in _CORPUS:
            yield f"the corpus changed{_changed_sources(record)}"
        else:
            yield f"{_NAMES.get(path, path)} changed"
    if "changed deps" not in groups:
        words = {"deleted": "is missing", "modified": "was altered"}
        for path, state in groups.get("changed outs", {}).items():
            yield f"{path} {words.get(state, f'is {state}')}"
    yield from (one for one in found if isinstance(one, str))


def _differences(key: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in {**before, **after}:
            yield from _differences(f"{key}.{name}", before.get(name), after.get(name))
    elif isinstance(before, dict) or isinstance(after, dict):
        yield f"{key} was {'removed' if after is None else 'added'}"
    elif before != after:
        yield f"{key} went from {_spell(before)} to {_spell(after)}"


def _spell(value: object) -> str:
    if value is None:
        return "its default"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _changed_sources(record: Record) -> str:
    """A model's lineage says which files of each source it learnt from."""
    files = (Path(folder, layout.LINEAGE_FILE) for folder in hashes(record, "outs"))
    corpora = [read_json(file).get("corpus", {}) for file in files if file.exists()]
    then = {n: s["digest"] for corpus in corpora for n, s in corpus.get("sources", {}).items()}
    now = {name: snapshot.digest for name, snapshot in read_lock(layout.SOURCES_LOCK).items()}
    names = [name for name in {**then, **now} if then.get(name) != now.get(name)] if then else []
    return f" (source {', '.join(names)})" if names else ""
