"""The `refresh` flow: look for new, changed and withdrawn files, and rebuild the corpus."""

import errno
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from prefect import State, flow, get_run_logger
from prefect.artifacts import create_table_artifact

from gumun.base.errors import GumunError
from gumun.corpus.blocklist.requests import now
from gumun.corpus.sources.lock import Change, Lock, look_for_changes, write_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.dvc.commands import stages_for
from gumun.flows.dvc.overriding import redo
from gumun.flows.runs.tasks import Outcome, run_in_workspace, run_stages, stage
from gumun.flows.system.git import commit
from gumun.flows.versions.corpus.ledger import (
    CorpusLedger,
    Failure,
    clean_stages,
    name_corpus,
    name_unnamed,
)
from gumun.flows.versions.corpus.snapshot import Baseline
from gumun.flows.versions.corpus.stats import (
    Size,
    Sizes,
    measure,
    reject_jumps,
    spell_change,
    spell_size,
    summarize,
    total,
)
from gumun.flows.versions.corpus.takedown import restore_unblocked
from gumun.flows.versions.resume_marker import reason_to_defer

_DISK_FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


@flow(name="refresh")
def refresh(
    workspace: str, sources: tuple[str, ...] = (), confirm_shrink: bool = False
) -> State[Any]:
    """Update sources.lock, and rebuild the corpus through morpheme analysis."""
    return run_in_workspace(
        "refresh", workspace, lambda params: _refresh(params, sources, confirm_shrink)
    )


def _refresh(params: Params, only: Collection[str], confirm_shrink: bool) -> Outcome:
    if reason := reason_to_defer(params):
        return "Deferred", reason
    outcome = refresh_corpus(params, only, confirm_shrink)
    if params.is_corpus_alone:
        run_stages(["report"])
        commit("Report on the corpus")
    return outcome


def refresh_corpus(
    params: Params, only: Collection[str] = (), confirm_shrink: bool = False
) -> Outcome:
    """Ends `Incomplete` if a source failed. Any step can be cut short, and is then done again."""
    earlier = CorpusLedger.read().current
    if not Baseline.exists():
        name_unnamed(params)
    baseline, ledger = Baseline.take(params), CorpusLedger.read()
    locked = baseline.lock()
    changes = _rebuild(params, locked, only, ledger.outdated)

    before, after, most = baseline.sizes, measure(layout.DEDUPLICATED), params.refresh.max_shrink
    _publish(changes, before, after)
    shrunk = list(baseline.shrinkage(after, params.sources, most))
    if shrunk and not confirm_shrink:
        baseline.restore(locked, params)
        raise GumunError(
            f"{' and '.join(shrunk)}, past max_shrink ({most:.0%}), so the corpus is left as it "
            "was; if that is meant, run `gumun flow refresh --confirm-shrink`"
        )
    baseline.drop()
    run_stages(["analyze"])

    figures = ledger.find(earlier).sources if ledger.current else {}
    version = name_corpus(ledger, params)
    _note_failures(ledger, changes, params)
    ledger.write()
    commit(f"Refresh the corpus to {version.name}: {spell_size(total(after))}")
    warnings = list(reject_jumps(figures, version.sources))
    for warning in warnings:
        get_run_logger().warning("%s", warning)
    state = "Incomplete" if any(change.failure for change in changes.values()) else "Completed"
    return state, "\n".join([*warnings, summarize(changes, before, after, version.name)])


def _rebuild(
    params: Params, locked: Lock, only: Collection[str], outdated: Collection[str]
) -> dict[str, Change]:
    """Lock the files that are there now, and build through `dedup`."""
    lock, changes = look_for_changes(locked, params.sources, only=only)
    write_lock(lock, layout.SOURCES_LOCK)
    readable = [name for name in params.sources if name in changes and not changes[name].failure]
    restore_unblocked(readable)
    redo(clean_stages([name for name in readable if name in outdated]))
    for name in stages_for("dedup"):
        try:
            stage(name)
        except GumunError as error:
            source = _fall_back(name, locked, lock, error)
            changes[source] = Change(failure=str(error))
    return changes


def _fall_back(name: str, locked: Lock, lock: Lock, error: GumunError) -> str:
    """Give a source whose new files cannot be cleaned its last locked state. Returns its name."""
    kind, _, source = name.partition("@")
    if kind != "clean" or source not in locked or locked[source].address != lock[source].address:
        raise error
    if any(cause in str(error) for cause in _DISK_FULL):  # No fault of the source's.
        raise error
    lock[source] = replace(locked[source], own_files=lock[source].own_files)
    write_lock(lock, layout.SOURCES_LOCK)
    stage(name)
    return source


def _note_failures(ledger: CorpusLedger, changes: Mapping[str, Change], params: Params) -> None:
    """A source that was not looked at stays as the ledger has it."""
    for name, change in changes.items():
        earlier = ledger.failing.pop(name, None)
        if change.failure:
            ledger.failing[name] = Failure(earlier.since if earlier else now(), change.failure)
    ledger.failing = {n: ledger.failing[n] for n in params.sources if n in ledger.failing}
    unread = [name for name in params.sources if name not in changes or changes[name].failure]
    ledger.outdated = [name for name in ledger.outdated if name in unread]
    ledger.rolling_back = None


def _publish(changes: Mapping[str, Change], before: Sizes, after: Sizes) -> None:
    rows = []
    for name, change in changes.items():
        log = get_run_logger().warning if change.failure else get_run_logger().info
        log("%s: %s", name, change)
        size = spell_change(before.get(name, Size()), after.get(name, Size()))
        rows.append({"source": name, "change": f"{change}; {size}"})
    rows.append({"source": "(all)", "change": spell_change(total(before), total(after))})
    create_table_artifact(rows, key="corpus-changes", description="What the refresh found")
