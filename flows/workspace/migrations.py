"""Carrying what earlier releases recorded over to today's pipeline, so that nothing is redone.

It rewrites dvc.lock from what that file says, and so works in a clone that has pulled no data.
"""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gumun.base.digests import file_md5
from gumun.base.errors import GumunError
from gumun.corpus.sources.lock import read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params, load_params, read_document, validate_params
from gumun.flows.config.revisions import Pins
from gumun.flows.config.stage_inputs import (
    linked_files,
    require_empty_outputs,
    stage_params,
    write_digests,
    write_empty_outputs,
)
from gumun.flows.config.stages import STAGES, look_up, row_of
from gumun.flows.dvc.cache import Entry, entries_for, store
from gumun.flows.dvc.commands import Declared, open_pipeline
from gumun.flows.dvc.lockfile import (
    Record,
    editing_records,
    hashes,
    read_records,
    recorded_params,
)
from gumun.flows.versions.corpus.snapshot import CorpusSnapshot
from gumun.flows.versions.resume_marker import begin_training
from gumun.flows.versions.run_history import read_runs

# The stages of pipeline 1 depended on the source files under this link.
_LINKED_CODE = Path(".gumun/code")
_FIRST_STAGE_SCRIPT = "95ef14575c581848ce7259e9e449f32a"


def recover_pins() -> Pins:
    """As they are saved or, if there is no revisions.yaml, as dvc.yaml and dvc.lock show them."""
    if (pins := Pins.read()).pipeline:
        return pins
    files = [file for file in (layout.PIPELINE, layout.LOCKFILE) if file.exists()]
    if any(bytes(_LINKED_CODE) in file.read_bytes() for file in files):
        return Pins(dict.fromkeys(pins.revisions, 1), 1)
    for record in read_records().values():
        pins.revisions |= recorded_params(record, layout.PINS)
    return pins


def is_outdated_script() -> bool:
    """Whether stage.sh is that of pipeline 1, unedited."""
    return file_md5(layout.STAGE_SCRIPT) == _FIRST_STAGE_SCRIPT


def keep_morphemes(document: Any) -> bool:
    """A corpus-only workspace that has morphemes keeps them. Returns whether that took an edit."""
    params = validate_params(document)
    has_them = params.sources and "analyze" in _earlier_records()
    if is_needed := bool(has_them and params.is_corpus_alone and "analyze" not in document):
        document.insert(1, "analyze", True)
    return is_needed


def require_room() -> None:
    """Stages that a workspace never had would delete what the user keeps in their outputs."""
    require_empty_outputs(_newly_unused(load_params(), read_records()))


@contextmanager
def carrying_records(pins: Pins) -> Iterator[None]:
    """Around the writing of dvc.yaml and its inputs. A stage that was stale for cause stays so."""
    if not (earlier := _earlier_records()):
        yield
        return
    read = {Path(path) for record in earlier.values() for path in hashes(record, "deps")}
    before = {path: entry["md5"] for path, entry in entries_for(read - _code(read)).items()}
    yield
    params = load_params()
    write_digests(read_lock(layout.SOURCES_LOCK))
    for kind in (unused := _newly_unused(params, earlier)):
        write_empty_outputs(kind)
    with open_pipeline() as pipeline:
        declared = {name: pipeline.declared(name) for name in pipeline.graph}
    stages = [name for name in declared if name in (*earlier, *unused) and row_of(name).outputs]
    paths = {path for name in stages for path in (*declared[name].deps, *declared[name].outs)}
    made = {Path(out["path"]): out for one in earlier.values() for out in one.get("outs", ())}
    now = made | entries_for(paths) | {p: store(p) for kind in unused for p in STAGES[kind].paths()}
    with editing_records() as records:
        for name in stages:
            record, stage = earlier.get(name, {}), declared[name]
            outs = {path: now[path] for path in stage.outs if path in now}
            outs |= _entries(record, "outs")
            deps = _carried_deps(stage, _entries(record, "deps"), before, now, params)
            records[name] = {
                "cmd": record.get("cmd", stage.command),
                "deps": sorted(deps, key=lambda entry: entry["path"]),
                "params": _carried_params(name, stage, record, pins),
                "outs": sorted(outs.values(), key=lambda entry: entry["path"]),
            }
    with open_pipeline() as pipeline:
        pipeline.revive_outputs()
    shutil.rmtree(_LINKED_CODE, ignore_errors=True)
    if pins.pipeline == 1 and _was_training():
        begin_training(params)


def _earlier_records() -> dict[str, Record]:
    """Empty once they have been carried over."""
    records = read_records()
    is_done = any(recorded_params(record, layout.STAGE_PARAMS) for record in records.values())
    return {} if is_done else records


def _newly_unused(params: Params, records: Collection[str]) -> list[str]:
    return [kind for kind, row in STAGES.items() if not row.is_used(params) and kind not in records]


def _code(paths: Iterable[Path]) -> set[Path]:
    return {path for path in paths if path.is_relative_to(_LINKED_CODE)}


def _entries(record: Record, side: str) -> dict[Path, Entry]:
    return {Path(entry["path"]): entry for entry in record.get(side, ())}


def _carried_deps(
    stage: Declared,
    read: dict[Path, Entry],
    before: dict[Path, str],
    now: dict[Path, Entry],
    params: Params,
) -> Iterator[Entry]:
    """A dependency is left out, which makes the stage stale, unless the stage really ran on it."""
    links = {path: files for path, files in linked_files(params).items() if path in stage.deps}
    named = {*stage.deps, layout.NONE, *_code(read), *(f for own in links.values() for f in own)}
    has_lost_input = bool(read.keys() - named)

    def is_unchanged(path: Path) -> bool:
        return path in read and read[path]["md5"] == before.get(path)

    for path in stage.deps:
        files = links.get(path, [path])
        if len(files) == 1 and files[0] in read and not is_unchanged(files[0]):
            yield read[files[0]] | {"path": str(path)}
        elif path in links and read and (has_lost_input or not all(map(is_unchanged, files))):
            continue
        elif path in now and (path in read or path != layout.DRAWN or not params.draws):
            yield now[path]


def _carried_params(name: str, stage: Declared, record: Record, pins: Pins) -> dict[str, Any]:
    """The values that the stage ran on, in the files where dvc.yaml now looks for them."""
    kind, _, entry = name.partition("@")
    row, recorded = STAGES[kind], record.get("params", {})
    settings, document = recorded_params(record, layout.PARAMS), read_document()
    for key in (*(row.reads if record else ()), *settings):
        parent, _, last = key.rpartition(".")
        if isinstance(section := look_up(document, parent) if parent else document, dict):
            section.pop(last, None)
            section.update({last: settings[key]} if key in settings else {})
    for edge in row.edges:
        settings.get(f"{row.each}.{entry}", {}).setdefault(edge, str(layout.NONE))
    digest = recorded.get(str(layout.SOURCES_LOCK), {}).get(f"sources.{entry}.digest")
    values = {layout.PARAMS: settings, layout.DIGESTS: {entry: digest}}
    values[layout.PINS] = recorded_params(record, layout.PINS) or pins.revisions
    with suppress(GumunError):  # They may not fit the rest of today's params.
        values[layout.STAGE_PARAMS] = stage_params(validate_params(document))
    return {
        str(file): {key: known[key] for key in keys if key in known}
        for file, keys in stage.params.items()
        if (known := values.get(file, recorded.get(str(file))))
    }


def _was_training() -> bool:
    """Whether the last flow was `pretrain`, and was killed or stopped after its refresh."""
    if not (runs := read_runs()) or CorpusSnapshot.exists():
        return False
    return runs[-1].flow == "pretrain" and (runs[-1].stopped or not runs[-1].outcome)
