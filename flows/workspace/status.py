"""What `gumun status` says of a workspace."""

from collections.abc import Iterator

from gumun.flows.config.params import Params
from gumun.flows.config.revisions import NEEDS_UPGRADE, Pins
from gumun.flows.config.stage_inputs import write_stage_inputs
from gumun.flows.config.stages import row_of
from gumun.flows.dvc.commands import read_graph, stages_after
from gumun.flows.dvc.stale_reasons import Reason, stale_reasons
from gumun.flows.system.durations import last_time, present_run
from gumun.flows.system.locks import SCHEDULE, WORKSPACE, is_held, writers
from gumun.flows.versions.corpus.ledger import describe as describe_corpus
from gumun.flows.versions.lineage import changed_libraries
from gumun.flows.versions.releases.ledger import Ledger
from gumun.flows.versions.resume_marker import takedown_since, unfinished_training
from gumun.flows.versions.run_history import read_runs

_LAST_RUNS = 5


def describe_status(params: Params) -> dict[str, list[str]]:
    """The lines of each section that has any."""
    locks, runs = writers(), read_runs()
    running = [name for name in locks if name != WORKSPACE]
    if WORKSPACE in locks and runs and not runs[-1].outcome:
        run = runs.pop()
        running.insert(0, f"flow {run.flow}, since {run.start.astimezone():%Y-%m-%d %H:%M}")
    idle = "" if is_held(SCHEDULE) else " (once `gumun schedule` is running)"
    sections = {
        "Release": list(_release()) or (["none yet"] if params.releases else []),
        "Corpus": describe_corpus() if params.sources else [],
        "Running": running or ["nothing"],
        "Stale": ["not known during a run"] if running else list(_stale(params)) or ["nothing"],
        "Notes": list(_notes(params, running=bool(running))),
        "Last runs": [
            f"{run.start.astimezone():%Y-%m-%d %H:%M}  {run.flow}: "
            + (run.outcome or "cut short").splitlines()[-1]
            for run in runs[-_LAST_RUNS:]
        ]
        or ["none yet"],
        "Next runs": [
            f"{time:%Y-%m-%d %H:%M %Z}  {flow}{idle}"
            for flow, time in params.schedule.next_runs().items()
            if flow in params.scheduled_flows()
        ]
        or ["none scheduled"],
    }
    return {title: lines for title, lines in sections.items() if lines}


def _release() -> Iterator[str]:
    ledger = Ledger.read()
    for verdict in ledger.verdicts:
        if verdict.tag and verdict.tag == ledger.current:
            yield f"{verdict.tag}: {verdict.summary}, of {verdict.date[:10]}"
    if ledger.verdicts and ledger.verdicts[-1].tag != ledger.current:
        yield f"the last verdict: {ledger.verdicts[-1]}"


def _stale(params: Params) -> Iterator[str]:
    """Stages whose own inputs or outputs differ from dvc.lock, and the costly ones after them."""
    if Pins.read().needs_upgrade:
        yield f"not known: {NEEDS_UPGRADE}"
        return
    if not writers():
        write_stage_inputs(params)
    reasons = stale_reasons()
    # It runs at every edit of params.yaml, and always gives the same.
    if changed := reasons.keys() - {"check"}:
        for stage, origin in stages_after(changed, read_graph()).items():
            if row_of(stage).is_costly:
                reasons[stage] = Reason(f"if {origin} gives another result", True)
    for stage, (text, inputs_changed) in reasons.items():
        if (run := present_run(stage)) and not (run.finished or inputs_changed):
            text += f"; a checkpoint has step {run.step:,}"
        cost = f" ({last_time([stage])})" if row_of(stage).is_costly else ""
        yield f"{stage}: {text}{cost}"


def _notes(params: Params, *, running: bool) -> Iterator[str]:
    if not running and (training := unfinished_training()):
        if takedown := takedown_since(params):
            yield f"{training} was cut short, and will start again, since {takedown}"
        else:
            yield f"{training} was cut short; refreshes wait until `gumun flow pretrain` ends it"
    if newer := Pins.read().newer():
        yield f"newer revisions of {', '.join(newer)} await you: see `gumun upgrade`"
    yield from changed_libraries(params)
