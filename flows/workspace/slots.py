"""Slots: the keys of params.yaml that name a stage's input, or are left out or `none`."""

import sys
from collections.abc import Iterator
from typing import Any

from gumun.flows.config import layout
from gumun.flows.config.params import (
    SECTIONS,
    edit_params,
    look_up,
    read_document,
    settings_of,
    validate_params,
)
from gumun.flows.dvc.lockfile import (
    Record,
    hashes,
    kind_of,
    read_records,
    recorded_params,
    write_records,
)
from gumun.flows.workspace.fitting import LONE_KEYS, is_set, missing_slots, slots_in_use


def fill_slots() -> None:
    """DVC reads a slot of every parser or of none, so write `none` in those that lack one in use.

    Writing or leaving out a `none` changes no setting, so dvc.lock is made to agree.
    """
    if missing := missing_slots(read_document()):
        edit_params(_fill)
        keys = ", ".join(".".join(key) for key in missing)
        print(f"Wrote `none` in {layout.PARAMS} for {keys}, which DVC reads.", file=sys.stderr)
    records, document = read_records(), read_document()
    respelt = [
        (recorded, key, section)
        for record in records.values()
        for recorded in [record.get("params", {}).get(str(layout.PARAMS), {})]
        for key, section in _sections(document, recorded)
        if section != recorded[key] and _in_use(section) == _in_use(recorded[key])
    ]
    for recorded, key, section in respelt:
        recorded[key] = section
    if _add_stand_ins(records, document) or respelt:
        write_records(records)


def forget_unset_keys() -> None:
    """DVC overlooks a dependency that has left dvc.yaml, so forget the runs that had one."""
    records, document = read_records(), read_document()
    unset = [key for key in LONE_KEYS if not is_set(look_up(document, key))]
    drawn = set() if validate_params(document).draws else {str(layout.DRAWN)}
    kept = {
        stage: record
        for stage, record in records.items()
        if not any(is_set(recorded_params(record, layout.PARAMS).get(key)) for key in unset)
        and drawn.isdisjoint(hashes(record, "deps"))
    }
    if len(kept) < len(records):
        write_records(kept)


def _add_stand_ins(records: dict[str, Record], document: Any) -> bool:
    """Record the file `none` as read by each stage that now names it. Returns whether any does."""
    stand_in = records.get("check", {}).get("outs", ())
    added = False
    for stage, record in records.items() if stand_in else ():
        section, entry = SECTIONS.get(kind_of(stage), ""), settings_of(document, stage) or {}
        names_it = any(entry.get(slot) == "none" for slot in slots_in_use(document, section))
        if names_it and str(layout.NONE) not in hashes(record, "deps"):
            record["deps"], added = [*record.get("deps", ()), *map(dict, stand_in)], True
    return added


def _fill(document: Any) -> None:
    for section, name, slot in missing_slots(document):
        look_up(document, section)[name][slot] = "none"


def _sections(document: Any, keys: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key in keys:
        if key.partition(".")[0] in ("treebank", "vocab", "encoders", "parsers", "probe"):
            yield key, _plain(look_up(document, key))


def _in_use(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _in_use(inner) for key, inner in value.items() if inner != "none"}


def _plain(value: Any) -> Any:
    """Without ruamel's comments and anchors."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
