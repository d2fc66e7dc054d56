"""Making an earlier version the corpus again. The caller holds the workspace's lock.

Its cleaned shards come from DVC, so no source is read. They are deduplicated anew, under today's
blocklist; DVC's run cache spares that work when nothing has changed.
"""

import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from gumun.base.atomic import replace_folder, write_atomically
from gumun.base.errors import GumunError, require
from gumun.corpus.blocklist.matching import read_blocklist
from gumun.corpus.sources.lock import Lock, cover, read_lock
from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import (
    Params,
    load_params,
    read_document,
    validate_params,
    write_document,
)
from gumun.flows.config.stage_inputs import write_sources_lock, write_stage_inputs
from gumun.flows.dvc.commands import reproduce
from gumun.flows.dvc.overriding import accept_outputs, redo
from gumun.flows.system import git
from gumun.flows.system.metrics import write_json
from gumun.flows.versions.corpus.ledger import (
    PREFIX,
    CorpusLedger,
    Version,
    built_version,
    clean_metrics,
    clean_stages,
    name_unnamed,
)
from gumun.flows.versions.corpus.reading import cleaned_folders, fetched
from gumun.flows.versions.corpus.snapshot import CorpusSnapshot
from gumun.flows.versions.corpus.takedown import cut_blocked
from gumun.flows.versions.restriction import apply_restrictions, restore_flags
from gumun.flows.versions.resume_marker import reason_to_defer

_SECTIONS = ("sources", "dedup")


def roll_back(name: str | None) -> Version:
    """To the named version, or to the one that the current one replaced. Returns the result."""
    require(git.has_git(), "a version's settings are kept in git; run `git init` here, and refresh")
    if reason := reason_to_defer(load_params(), "rolling back"):
        raise GumunError(reason)
    if name:
        CorpusLedger.read().find(name)
    if not CorpusSnapshot.exists():
        name_unnamed(load_params())
    ledger, before = CorpusLedger.read(), load_params()
    name = name or ledger.rolling_back or ledger.find().parent
    require(name, f"{ledger.current} replaced no version; name one of `gumun corpus versions`")
    goal = ledger.find(name)
    document = _with_settings_of(goal)
    params = validate_params(document)
    with fetched(goal, cleaned_folders(goal)) as root:
        write_atomically(root / layout.SOURCES_LOCK, _stored(goal, layout.SOURCES_LOCK))
        then = read_lock(root / layout.SOURCES_LOCK)
        lock = cover(then, params.sources)
        git.commit("Keep the corpus's settings before a rollback")
        _lock_if_usable(lock, params)
        ledger.rolling_back = goal.name
        ledger.write()
        write_document(document)
        restore_flags()
        write_stage_inputs(params)
        layout.CLEAN.mkdir(parents=True, exist_ok=True)
        for source, figures in goal.sources.items():
            replace_folder(root / layout.CLEAN / source, layout.CLEAN / source)
            write_json(clean_metrics(source), figures.clean)
    CorpusSnapshot.drop()
    _remove_sources([source for source in before.sources if source not in params.sources])
    if read_blocklist(layout.BLOCKLIST):
        cut_blocked(params)
    accept_outputs(clean_stages(params.sources))
    reproduce("analyze")
    ledger.outdated = [name for name in lock if lock[name] != then[name]]
    version = _record(ledger, goal, params)
    if params.is_corpus_alone:
        reproduce()
    apply_restrictions()
    git.commit(f"Roll the corpus back to {goal.name}")
    return version


def _with_settings_of(version: Version) -> Any:
    """Today's params.yaml with the version's sources and `dedup`. A restriction is never lifted."""
    document, then, restrictions = read_document(), _params_of(version), apply_restrictions()
    for name, source in then.get("sources", {}).items():
        today = document.get("sources", {}).get(name, {})
        if today.get("restricted") or restrictions.covers(source["location"]):
            source["restricted"] = True
    for section in _SECTIONS:
        if section not in then:
            document.pop(section, None)
        elif document.get(section) != then[section]:
            document[section] = then[section]
    return document


def _params_of(version: Version) -> Any:
    return YAML().load(_stored(version, layout.PARAMS))


def _stored(version: Version, file: Path) -> bytes:
    text = git.ask("cat-file", "blob", version.files.get(str(file), "none"))
    require(text, f"git lacks the {file} of {version.name}; fetch the whole history")
    return text.encode()


def _lock_if_usable(lock: Lock, params: Params) -> None:
    """A source whose files are gone passes the checks only once it is locked."""
    before = read_lock(layout.SOURCES_LOCK)
    write_sources_lock(lock)
    try:
        check_references(params)
    except GumunError:
        write_sources_lock(before)
        raise


def _remove_sources(names: list[str]) -> None:
    for name in names:
        shutil.rmtree(layout.CLEAN / name, ignore_errors=True)
        clean_metrics(name).unlink(missing_ok=True)
    redo(clean_stages(names))


def _record(ledger: CorpusLedger, goal: Version, params: Params) -> Version:
    """The goal itself, unless a takedown or a newer `dedup` has left it other documents."""
    built = built_version(params, f"{PREFIX}{len(ledger.versions) + 1}", goal.parent)
    same = [one for one in (goal, ledger.find()) if one.content == built.content]
    if same:
        same[0].objects, same[0].sources = built.objects, built.sources
    else:
        built.origin, built.files = goal.name, goal.files
        ledger.versions.append(built)
    version = same[0] if same else built
    ledger.current, ledger.rolling_back = version.name, None
    ledger.failing = {name: one for name, one in ledger.failing.items() if name in params.sources}
    ledger.write()
    return version
