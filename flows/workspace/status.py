"""What `gumun status` says of a workspace."""

from collections.abc import Iterator

from gumun.flows.config.params import Params
from gumun.flows.config.revisions import FORGOTTEN, Pins
from gumun.flows.dvc.commands import read_graph, stages_after, stale_stages
from gumun.flows.dvc.lockfile import kind_of
from gumun.flows.dvc.stale_reasons import explain_stale
from gumun.flows.runs.server import SCHEDULE, SERVER
from gumun.flows.system.durations import last_time, present_run
from gumun.flows.system.locks import WORKSPACE, held_locks
from gumun.flows.versions.corpus.ledger import describe as describe_corpus
from gumun.flows.versions.lineage import changed_libraries
from gumun.flows.versions.releases.ledger import Ledger
from gumun.flows.versions.resume_marker import takedown_since, unfinished_training
from gumun.flows.versions.run_history import read_runs

_LAST_RUNS = 5
_COSTLY = ("pretrain", "probe", "glove", "train", "label")


def describe_status(params: Params) -> dict[str, list[str]]:
    """The lines of each section that has any."""
    locks, runs = held_locks(), read_runs()
    running = [name for name in locks if name not in (WORKSPACE, SCHEDULE, SERVER)]
    if WORKSPACE in locks and runs and not runs[-1].outcome:
        run = runs.pop()
        running.insert(0, f"flow {run.flow}, since {run.start.astimezone():%Y-%m-%d %H:%M}")
    idle = "" if SCHEDULE in locks else " (once `gumun schedule` is running)"
    sections = {
        "Release": list(_release()) or (["none yet"] if params.releases else []),
        "Corpus": describe_corpus() if params.sources else [],
        "Running": running or ["nothing"],
        "Stale": ["not known during a run"] if running else list(_stale()) or ["nothing"],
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


def _stale() -> Iterator[str]:
    """Stages whose own inputs or outputs differ from dvc.lock, and the costly ones after them."""
    if Pins.read().must_move:
        yield f"not known: {FORGOTTEN}"
        return
    causes = explain_stale(stale_stages())
    # It runs at every edit of params.yaml, and always gives the same.
    changed = causes.keys() - {"check"}
    for stage, origin in stages_after(changed, read_graph()).items() if changed else ():
        if kind_of(stage) in _COSTLY:
            causes[stage] = f"if {origin} gives another result"
    for stage, cause in causes.items():
        cost = f" ({last_time([stage])})" if kind_of(stage) in _COSTLY else ""
        run = present_run(stage)
        saved = f"; a checkpoint has step {run.step:,}" if run and not run.finished else ""
        yield f"{stage}: {cause}{saved if cause.endswith(('its end', 'missing')) else ''}{cost}"


def _notes(params: Params, *, running: bool) -> Iterator[str]:
    if not running and (training := unfinished_training()):
        if takedown := takedown_since(params):
            yield f"{training} was cut short, and will start again, since {takedown}"
        else:
            yield f"{training} was cut short; refreshes wait until `gumun flow pretrain` ends it"
    if newer := Pins.read().newer():
        yield f"newer revisions of {', '.join(newer)} await you: see `gumun upgrade`"
    yield from changed_libraries(params)
