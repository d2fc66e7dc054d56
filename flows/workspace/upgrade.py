"""Moving a workspace to the installed gumun, and keeping its dvc.yaml fitted to its params.

Every step can be done again, and revisions.yaml is written last, so a kill costs nothing.
"""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap

from gumun.base.atomic import write_atomically, write_if_changed
from gumun.base.errors import require
from gumun.base.revisions import IMPROVEMENTS, revision
from gumun.corpus.blocklist.matching import start_blocklist
from gumun.flows.config import layout
from gumun.flows.config.params import load_params, read_document, validate_params
from gumun.flows.config.revisions import PIPELINE, Pins
from gumun.flows.dvc.commands import Graph, stages_after
from gumun.flows.dvc.configuration import configure_dvc
from gumun.flows.dvc.lockfile import hashes, kind_of, read_records
from gumun.flows.dvc.ownership import start_noting
from gumun.flows.dvc.repair import mend_dvc_files
from gumun.flows.system.durations import last_time
from gumun.flows.system.locks import held_locks
from gumun.flows.versions.corpus.ledger import start_ledger
from gumun.flows.versions.releases.ledger import Ledger
from gumun.flows.versions.restriction import apply_restrictions, restore_flags
from gumun.flows.workspace import migrations
from gumun.flows.workspace.fitting import fit_pipeline
from gumun.flows.workspace.installation import TEMPLATES, link_programs
from gumun.flows.workspace.merging import Conflict, blob_hash, carry_over, remember
from gumun.flows.workspace.slots import fill_slots, forget_unset_keys

EVERY_STAGE = "all"


@dataclass(frozen=True)
class Rewrite:
    """`given` is gumun's own text of a file, and `text` that with the user's edits."""

    name: str
    given: str
    text: str
    overwritten: Conflict | None = None

    @property
    def is_needed(self) -> bool:
        return not Path(self.name).exists() or Path(self.name).read_bytes() != self.text.encode()


@dataclass(frozen=True)
class Plan:
    """`pins` are as they were before, and `changed` names the files that get another text."""

    pins: Pins
    rewrites: list[Rewrite]
    changed: list[str]


def plan_upgrade(*, overwrite: bool = False) -> Plan:
    """Writes nothing. Raises `Conflict`, unless told to `overwrite`."""
    rewrites = list(_rewrites(pins := Pins.read(), overwrite))
    return Plan(pins, rewrites, [rewrite.name for rewrite in rewrites if rewrite.is_needed])


def upgrade(*, adopt: Collection[str] = (), overwrite: bool = False) -> Plan:
    """Leave every output as fresh as it was, but those of the stages in `adopt`."""
    configure_dvc()
    mend_dvc_files()
    _require_idle()
    plan, pins = plan_upgrade(overwrite=overwrite), Pins.read()
    if pins.must_move:
        pins.write()
        migrations.pin_records(pins)
    _apply(plan.rewrites, pins)
    if pins.must_move:
        migrations.finish_move()
    pins.revisions |= {stage: revision(stage) for stage in adopt}
    pins.pipeline = PIPELINE
    pins.write()
    return plan


def _require_idle() -> None:
    """The first pipeline's DVC would record a stage that is under way in the old manner."""
    stages = [name for name in held_locks() if kind_of(name) in IMPROVEMENTS]
    require(
        not stages or not Pins.read().must_move,
        f"{', '.join(stages)} is running; let it end, or stop it: it will resume",
    )


def upgrade_unasked() -> None:
    """For a flow, so that a schedule goes on when its user forgot. It adopts nothing."""
    mend_dvc_files()
    if Pins.read().pipeline != PIPELINE:
        upgrade()
        print(
            "Ran `gumun upgrade`, which this workspace needed; it redid nothing.", file=sys.stderr
        )


def refit() -> None:
    """Follow a change of params.yaml. A workspace of the first gumun is left for `upgrade`."""
    pins = Pins.read()
    if pins.must_move:
        apply_restrictions()
        return
    _apply(list(_rewrites(pins, False)), pins)
    pins.pipeline = PIPELINE
    pins.write()


def chosen_stages(names: Collection[str]) -> list[str]:
    for name in names:
        require(
            name in (*IMPROVEMENTS, EVERY_STAGE),
            f"{name} has no revisions; choose {EVERY_STAGE}, or from {', '.join(IMPROVEMENTS)}",
        )
    return [stage for stage in IMPROVEMENTS if stage in names or EVERY_STAGE in names]


def _rewrites(pins: Pins, overwrite: bool) -> Iterator[Rewrite]:
    params = validate_params(document := read_document())
    for name in (str(layout.PIPELINE), "stage.sh"):
        given = TEMPLATES[name].read_text(encoding="utf-8")
        if name == str(layout.PIPELINE):
            is_template = TEMPLATES[name].resolve() == Path(name).resolve()
            given = fit_pipeline(given, document, params, whole=is_template)
            if is_template:  # In a checkout, the file is gumun's own however it is edited.
                yield Rewrite(name, given, given)
                continue
        try:
            yield Rewrite(name, given, carry_over(name, pins.files.get(name), given))
        except Conflict as conflict:
            if not overwrite:
                raise
            yield Rewrite(name, given, given, conflict)


def _apply(rewrites: Collection[Rewrite], pins: Pins) -> None:
    link_programs()
    start_blocklist(layout.BLOCKLIST)
    start_ledger()
    start_noting()
    restore_flags()
    if load_params().probe and not layout.RELEASES.exists():
        Ledger().write()  # The report depends on it.
    fill_slots()
    forget_unset_keys()
    for rewrite in rewrites:
        file = Path(rewrite.name)
        if rewrite.overwritten:
            write_atomically(Path(f"{file}.yours"), file.read_bytes())
        if pins.files.get(rewrite.name) != blob_hash(rewrite.given):
            remember(rewrite.given)
            pins.files[rewrite.name] = blob_hash(rewrite.given)
        write_if_changed(file, rewrite.text.encode())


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
