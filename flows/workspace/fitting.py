"""gumun's dvc.yaml, fitted to one params.yaml.

DVC has no default for a key that it reads. So that params.yaml need name only what it uses, each
line that reads an optional key is commented out until the key is there.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gumun.flows.config import layout
from gumun.flows.config.params import ITEM_SLOTS, Params, look_up

# Keys that a stage reads by themselves, and not with their section.
LONE_KEYS = ("dictionary", "probe.sentences", "probe.tasks", "probe.seed")
_CORPUS_STAGES = ("check", "lock", "clean", "dedup", "analyze", "report")
_PROBE_STAGES = ("download", "draw", "task", "probe")
_ENCODER_STAGES = ("download", "vocab", "pack", "pretrain", "glove")
_SECTIONS = (
    *("sources", "treebank", "dedup", "vocab", "pack", "encoders", "probe", "parsers", "select"),
)
_STAGE = re.compile(r"(?m)^(?=  (?:# )?\w+:$)")
_FOREACH = re.compile(r"foreach: \$\{(.+)\}")
_ITEM = re.compile(r"(?m)^( +)(?:# )?- (\S+)$")
_OWN_FILE = "  # named in params.yaml\n"
_FIRST_DEP = "      - none\n"


def fit_pipeline(template: str, document: Any, params: Params, *, whole: bool = False) -> str:
    """A workspace without a treebank gets only its stages, unless the file must stay `whole`."""
    wanted, optional = dict(_wanted_lines(document, params)), _optional_stages(params)
    own_files = {
        "lock": [file for source in params.sources.values() for file in source.own_files()],
        "dedup": params.dedup.own_files(),
    }
    head, *stages = _STAGE.split(re.sub(f".*{_OWN_FILE}", "", template))
    for stage in stages:
        stage = re.sub(r"(?m)^  # ", "  ", stage) if stage.startswith("  # ") else stage
        name = stage.partition(":")[0].strip()
        if whole or params.treebank or name in _stages_without_parsers(params):
            lines = "".join(map(_dependency, sorted(set(own_files.get(name, ())))))
            stage = _switch_lines(stage, wanted | dict(_wanted_slots(document, stage)))
            stage = stage.replace(_FIRST_DEP, _FIRST_DEP + lines)
            head += stage if optional.get(name, True) else re.sub(r"(?m)^  ", "  # ", stage)
    return head


def missing_slots(document: Any) -> list[tuple[str, str, str]]:
    """The section, name and slot of each entry that lacks a slot which another entry uses."""
    return [
        (section, name, slot)
        for section in ITEM_SLOTS
        for slot in slots_in_use(document, section)
        for name, entry in look_up(document, section).items()
        if slot not in entry
    ]


def slots_in_use(document: Any, section: str) -> list[str]:
    """Those that DVC reads of each entry of the section."""
    entries = look_up(document, section) or {}
    return [slot for slot in ITEM_SLOTS.get(section, ()) if _is_read(entries, slot)]


def is_set(value: object) -> bool:
    return value not in (None, "none", {})


def _stages_without_parsers(params: Params) -> Iterator[str]:
    yield from _CORPUS_STAGES
    yield from _PROBE_STAGES if params.probe else ()
    yield from _ENCODER_STAGES if params.encoders or params.vectors else ()


def _optional_stages(params: Params) -> dict[str, bool]:
    """Those that are commented out until they are used."""
    probes = dict.fromkeys(("task", "probe"), bool(params.probe))
    return {"bundled": params.starts_from_bundled, "draw": params.draws, **probes}


def _wanted_lines(document: Any, params: Params) -> Iterator[tuple[str, bool]]:
    yield from ((section, section in document) for section in _SECTIONS)
    yield from ((key, is_set(look_up(document, key))) for key in LONE_KEYS)
    for section, slot in (("treebank", "dev"), ("treebank", "test"), ("vocab", "frozen")):
        yield f"${{{section}.{slot}}}", slot in document.get(section, {})
    yield "${dictionary}", is_set(params.dictionary)
    yield "${held_out}", "held_out" in document
    yield str(layout.HELD_OUT), "held_out" not in document and bool(params.treebank)
    yield str(layout.DRAWN), params.draws
    yield str(layout.EVALUATION), bool(params.parsers)
    yield str(layout.PLOTS), params.releases
    yield str(layout.RELEASES), bool(params.probe)


def _wanted_slots(document: Any, stage: str) -> Iterator[tuple[str, bool]]:
    for section in _FOREACH.findall(stage):
        for slot in ITEM_SLOTS.get(section, ()):
            yield f"${{item.{slot}}}", slot in slots_in_use(document, section)


def _switch_lines(stage: str, wanted: Mapping[str, bool]) -> str:
    def switch(line: re.Match[str]) -> str:
        indent, item = line.groups()
        return f"{indent}{'' if wanted[item] else '# '}- {item}" if item in wanted else line[0]

    return _ITEM.sub(switch, stage)


def _is_read(entries: Mapping[str, Any], slot: str) -> bool:
    values = [entry.get(slot) for entry in entries.values()]
    return bool(values) and (all(values) or any(map(is_set, values)))


def _dependency(path: str) -> str:
    escaped = path.replace("${", "\\${")
    return f"      - {json.dumps(escaped, ensure_ascii=False)}{_OWN_FILE}"
