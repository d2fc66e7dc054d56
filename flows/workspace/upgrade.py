"""Moving a workspace to the installed gumun, and what adopting a newer revision would cost.

Every step can be done again, and revisions.yaml is written last, so a kill costs nothing.
"""

import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from textwrap import wrap

from gumun.base.atomic import write_atomically
from gumun.base.errors import GumunError, require
from gumun.base.revisions import revision
from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import load_params, read_document, write_document
from gumun.flows.config.revisions import PIPELINE, Pins
from gumun.flows.config.stage_inputs import linked_files, write_stage_inputs
from gumun.flows.config.stages import fill_edges, kind_of, row_of
from gumun.flows.dvc.commands import Graph, stages_after
from gumun.flows.dvc.configuration import configure_dvc
from gumun.flows.dvc.lockfile import hashes, read_records
from gumun.flows.dvc.repair import repair_dvc_files
from gumun.flows.system.durations import last_time
from gumun.flows.system.locks import WORKSPACE, exclusive, writers
from gumun.flows.workspace.templates import TEMPLATES, updated_pipeline

EVERY_STAGE = "all"


def planned_files(*, overwrite: bool = False) -> dict[Path, str]:
    """The files that an upgrade would write, with their new text."""
    from gumun.flows.workspace.migrations import is_outdated_script

    pipeline, script, texts = layout.PIPELINE, layout.STAGE_SCRIPT, {}
    if overwrite or not pipeline.exists():
        texts[pipeline] = TEMPLATES[str(pipeline)].read_text(encoding="utf-8")
    elif Pins.read().needs_upgrade:
        present = pipeline.read_text(encoding="utf-8-sig")
        texts[pipeline] = updated_pipeline(present)
    if overwrite or not script.exists() or is_outdated_script():
        texts[script] = TEMPLATES[str(script)].read_text(encoding="utf-8")
    ignored = Path(".gitignore").read_text("utf-8") if Path(".gitignore").exists() else ""
    if Pins.read().needs_upgrade and f"/{layout.BUNDLED}" not in ignored:
        texts[Path(".gitignore")] = f"{ignored.rstrip()}\n/{layout.BUNDLED}\n".lstrip()
    return {
        f: text for f, text in texts.items() if not f.exists() or f.read_bytes() != text.encode()
    }


def upgrade(*, adopt: Collection[str] = (), overwrite: bool = False) -> Pins:
    """Leave every stage as fresh as it was, but those in `adopt`. Returns the old pins."""
    from gumun.flows.stages.check import prepare_workspace
    from gumun.flows.workspace import migrations

    configure_dvc()
    repair_dvc_files()
    pins, files = migrations.recover_pins(), planned_files(overwrite=overwrite)
    if pins.needs_upgrade:
        # DVC would record a stage that is under way in the old manner.
        running = [name for name in writers() if row_of(name).outputs]
        require(not running, f"{', '.join(running)} is running; let it end, or stop it to resume")
        migrations.require_room()
        if pins.pipeline:  # dvc.yaml is about to lose the signs of it.
            pins.write()
    with migrations.carrying_records(pins):
        document = read_document()
        if fill_edges(document) | migrations.keep_morphemes(document):
            write_document(document)
        for file, text in files.items():
            if overwrite and file.exists() and file.name != ".gitignore":
                write_atomically(Path(f"{file}.yours"), file.read_bytes())
            write_atomically(file, text.encode())
        prepare_workspace()
    Pins(pins.revisions | {kind: revision(kind) for kind in adopt}, PIPELINE).write()
    return pins


def upgrade_unasked() -> None:
    """So that a schedule goes on when its user forgot. It adopts nothing."""
    repair_dvc_files()
    if Pins.read().needs_upgrade:
        upgrade()
        print(
            "Ran `gumun upgrade`, which this workspace needed; it redid nothing.", file=sys.stderr
        )


def catch_up() -> None:
    """Before a `dvc repro`, which sees neither a new gumun nor a new file in a linked folder."""
    if writers():
        return
    if Pins.read().needs_upgrade:
        with exclusive(WORKSPACE):
            upgrade_unasked()
    try:
        params = load_params()
    except GumunError:  # `check` will say what is wrong.
        return
    write_stage_inputs(params)
    if not all(link.exists() for link in linked_files(params)):
        check_references(params)  # DVC would name only the link.


def chosen_stages(names: Collection[str]) -> list[str]:
    kinds = Pins.read().revisions
    for name in names:
        require(
            name in (*kinds, EVERY_STAGE),
            f"{name} has no revisions; choose {EVERY_STAGE}, or from {', '.join(kinds)}",
        )
    return [kind for kind in kinds if kind in names or EVERY_STAGE in names]


def describe_newer(pins: Pins) -> Iterator[str]:
    """It reads dvc.lock and not dvc.yaml, so it works before an upgrade too."""
    graph = _graph_on_record()
    for kind, improvements in pins.newer().items():
        own = [stage for stage in graph if kind_of(stage) == kind]
        pin = pins.revisions[kind]
        yield f"{kind}: revision {pin}, and {pin + len(improvements)} is here"
        for improvement in improvements:
            yield from wrap(improvement, 96, initial_indent="  - ", subsequent_indent="    ")
        if not own:
            yield "  Nothing would be redone."
            continue
        yield f"  Redoes {', '.join(own)} ({last_time(own)})."
        if after := list(stages_after(own, graph)):
            yield f"  If that changes the result, also {', '.join(after)} ({last_time(after)})."


def _graph_on_record() -> Graph:
    records = read_records()
    made = {path: stage for stage, record in records.items() for path in hashes(record, "outs")}
    return {
        stage: [
            maker
            for output, maker in made.items()
            if maker != stage and any(_overlap(output, path) for path in hashes(record, "deps"))
        ]
        for stage, record in records.items()
    }


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
