"""Telling, without Prefect and its server, that a refresh would find nothing to do."""

from collections.abc import Collection

from gumun.base.errors import GumunError
from gumun.corpus.sources.lock import Change, look_for_changes, read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.dvc.commands import stages_for, stale_stages
from gumun.flows.system import git
from gumun.flows.versions.corpus.ledger import CorpusLedger
from gumun.flows.versions.corpus.snapshot import Baseline
from gumun.flows.versions.corpus.stats import summarize
from gumun.flows.versions.corpus.takedown import owed_documents


def nothing_to_refresh(params: Params, only: Collection[str] = ()) -> str | None:
    """What the refresh would print, if it would change nothing. Cheap questions come first.

    The caller holds the workspace's lock.
    """
    ledger, names = CorpusLedger.read(), list(only or params.sources)
    unsettled = [*ledger.failing, *ledger.outdated, *owed_documents(names)]
    if not ledger.current or ledger.rolling_back or Baseline.exists():
        return None
    if any(name in unsettled for name in names) or _is_uncommitted():
        return None
    locked, changes = read_lock(layout.SOURCES_LOCK), dict[str, Change]()
    for name in names:
        lock, found = look_for_changes(locked, params.sources, only=[name])
        if lock != locked or found[name].failure:
            return None
        changes |= found
    try:
        if stale_stages(*stages_for("analyze", *["report"] * params.is_corpus_alone)):
            return None
    except GumunError:  # The flow will wait for DVC, or say what is wrong.
        return None
    version = ledger.find()
    if not ledger.is_built():
        return None
    return summarize(changes, version.sizes, version.sizes, version.name)


def _is_uncommitted() -> bool:
    files = map(str, git.PIPELINE_FILES)
    status = ("--no-optional-locks", "status", "--porcelain", "--ignored", "--untracked-files=all")
    return bool(git.ask(*status, "--", *files))
