"""A refresh: look for new, changed and withdrawn files, rebuild the corpus, and name it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from gumun.base.errors import DiskFull, GumunError
from gumun.base.revisions import revision
from gumun.corpus.blocklist.requests import now
from gumun.corpus.sources.lock import Change, Lock, look_for_changes, read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.revisions import Pins
from gumun.flows.config.stage_inputs import write_sources_lock, write_stage_inputs
from gumun.flows.dvc.overriding import accept_revision, redo
from gumun.flows.dvc.stale_reasons import Reason, stale_reasons
from gumun.flows.runs.tasks import Monitor, Outcome, run_stages
from gumun.flows.system import git
from gumun.flows.system.locks import writers
from gumun.flows.versions.corpus import stats
from gumun.flows.versions.corpus.ledger import (
    CorpusLedger,
    Failure,
    clean_metrics,
    clean_stages,
    name_corpus,
    name_unnamed,
)
from gumun.flows.versions.corpus.snapshot import CorpusSnapshot
from gumun.flows.versions.corpus.stats import Size, Sizes
from gumun.flows.versions.corpus.takedown import restore_unblocked
from gumun.flows.versions.lineage import maker_of


def refresh_corpus(
    monitor: Monitor, params: Params, only: Collection[str] = (), confirm_shrink: bool = False
) -> Outcome:
    """Ends `Incomplete` if a source failed. Any step can be cut short, and is then done again."""
    if not CorpusSnapshot.exists():
        name_unnamed(params)
    snapshot, ledger = CorpusSnapshot.take(params), CorpusLedger.read()
    locked = snapshot.lock()
    changes, ran = _rebuild(monitor, params, locked, only, ledger.outdated)

    after, most = stats.measure(layout.DEDUPLICATED), params.refresh.max_shrink
    earlier = ledger.find() if ledger.current else None
    lines = _describe(changes, ran, earlier.sizes if earlier else snapshot.sizes, after)
    rows = [{"source": name, "change": line} for name, line in lines]
    monitor.table("corpus-changes", "What the refresh found", rows)
    shrunk = list(snapshot.shrinkage(after, params.sources, most))
    if shrunk and not confirm_shrink:
        snapshot.restore(locked, params)
        raise GumunError(
            f"{' and '.join(shrunk)}, past max_shrink ({most:.0%}), so the corpus is left as it "
            "was; if that is meant, run `gumun flow refresh --confirm-shrink`"
        )
    snapshot.drop()
    if "clean" in Pins.read().newer() and not any(map(_has_older_rules, params.sources)):
        accept_revision("clean")
    if params.analyzes:
        run_stages(monitor, "analyze", alone=True)

    figures = earlier.sources if earlier else {}
    version = name_corpus(ledger, params)
    _note_failures(ledger, changes, params)
    ledger.write()
    git.commit(f"Refresh the corpus to {version.name}: {stats.spell_size(stats.total(after))}")
    warnings = list(stats.reject_jumps(figures, version.sources))
    for warning in warnings:
        monitor.warn(warning)
    state = "Incomplete" if any(change.failure for change in changes.values()) else "Completed"
    said = [*warnings, *(f"{name}: {line}" for name, line in lines)]
    return Outcome(state, "\n".join(said) + f" ({version.name})")


def preview_refresh(params: Params, only: Collection[str] = ()) -> Iterator[str]:
    """The files that have changed, and the stages that a refresh would redo for other reasons."""
    _, changes = look_for_changes(read_lock(layout.SOURCES_LOCK), params.sources, only=only)
    for name, change in changes.items():
        yield f"{name}: {change}"
        yield from (f"  {line}" for line in change.files())
    for name in filter(_has_older_rules, changes):
        yield f"clean@{name} would run, since there are newer rules"
    if not (writers() or Pins.read().needs_upgrade):
        write_stage_inputs(params)
        stages = [*clean_stages(params.sources), "dedup", "analyze"]
        for stage, reason in stale_reasons(*stages).items():
            yield f"{stage} would run, since {reason.text}"


def _rebuild(
    monitor: Monitor, params: Params, locked: Lock, only: Collection[str], outdated: Collection[str]
) -> tuple[dict[str, Change], dict[str, Reason]]:
    """Lock the files that are there now, and build through `dedup`."""
    lock, changes = look_for_changes(locked, params.sources, only=only)
    write_sources_lock(lock)
    readable = [name for name in params.sources if name in changes and not changes[name].failure]
    restore_unblocked(readable)
    older = clean_stages(list(filter(_has_older_rules, readable)))
    redo([*older, *clean_stages([name for name in readable if name in outdated])])

    def fall_back(stage: str, error: GumunError) -> None:
        """Give a source whose new files cannot be cleaned its last locked state."""
        kind, _, name = stage.partition("@")
        is_known = name in locked and locked[name].address == lock[name].address
        if kind != "clean" or not is_known or isinstance(error, DiskFull):
            raise error
        lock[name] = replace(locked[name], own_files=lock[name].own_files)
        write_sources_lock(lock)
        changes[name] = Change(failure=str(error))

    ran = run_stages(monitor, "dedup", on_error=fall_back)
    return changes, ran | dict.fromkeys(older, Reason("there are newer rules", True))


def _has_older_rules(source: str) -> bool:
    is_built = clean_metrics(source).exists()
    return is_built and maker_of(f"clean@{source}")["revision"] < revision("clean")


def _describe(
    changes: Mapping[str, Change], ran: Mapping[str, Reason], before: Sizes, after: Sizes
) -> list[tuple[str, str]]:
    """A line for each source that was looked at or changed in size, and one for the corpus."""
    lines = []
    for name in {**changes, **after, **before}:
        old, new = before.get(name, Size()), after.get(name, Size())
        said = [str(changes[name])] if changes.get(name, Change()) != Change() else []
        if not said and old != new:
            why = ran.get(f"clean@{name}") or ran.get("dedup")
            is_new, is_gone = name not in before, name not in {**after, **changes}
            said = ["new" if is_new else "removed" if is_gone else why.text if why else "rebuilt"]
        said += [stats.spell_change(old, new)] if old != new else []
        if name and (said or name in changes):
            lines.append((name, "; ".join(said) or "unchanged"))
    return [*lines, ("corpus", stats.spell_change(stats.total(before), stats.total(after)))]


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
