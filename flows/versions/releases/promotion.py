"""Releasing a candidate, and going back to an earlier release."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gumun.base.atomic import write_if_changed
from gumun.base.digests import digest, file_digest
from gumun.base.errors import GumunError, require
from gumun.base.files import list_files
from gumun.corpus.audit.diff import Sketch, changed_share, sketch_corpus
from gumun.flows.config import layout
from gumun.flows.config.checks import own_starts
from gumun.flows.config.params import Params, edit_params
from gumun.flows.config.revisions import Pins
from gumun.flows.config.stages import STAGES
from gumun.flows.dvc.cache import pointed_at, prepare_tracked, restore_tracked
from gumun.flows.system import git
from gumun.flows.versions.releases.gate import candidate, candidate_digest, evidence, judge
from gumun.flows.versions.releases.ledger import Ledger, Verdict

_TAG = "release-"
_ENCODERS = Path("encoders")


def reason_to_wait(params: Params) -> str | None:
    """Why there is nothing to train, if that is so."""
    ledger, least = Ledger.read(), params.release.min_change
    if ledger.recipe != _recipe(params):
        return None
    share = changed_share(ledger.corpus, _sketch(params))
    if share and share >= least:
        return None
    return f"{share:.1%} of the corpus changed since the last training; min_change is {least:.1%}"


def continue_from_release(params: Params) -> None:
    """Point each encoder in params.yaml, and the vocabulary, at a copy of the released one."""
    names = [name for name in params.encoders if (layout.RELEASED / _ENCODERS / name).is_dir()]
    if not names:
        return
    encoders = [(Path(), layout.RELEASED / _ENCODERS)]
    prepare_tracked(layout.PREVIOUS_POINTER, layout.PREVIOUS, encoders)
    restore_tracked(pointed_at(layout.PREVIOUS_POINTER.read_bytes()), layout.PREVIOUS)

    def point_at_them(document: Any) -> None:
        document.setdefault("vocab", {})["frozen"] = str(layout.PREVIOUS / names[0])
        for name in document.get("encoders", {}).keys() & names:
            document["encoders"][name]["start_from"] = str(layout.PREVIOUS / name)

    edit_params(point_at_them)


def settle() -> None:
    """Finish or undo what a killed release or rollback left, and fetch the release into a clone.

    The ledger decides: it is written once the release is in DVC's cache, and the rest follows it.
    """
    ledger = Ledger.read()
    if not ledger.current:
        layout.RELEASED_POINTER.unlink(missing_ok=True)
        return
    _record_if_cut_short(ledger)
    _check_out(ledger.current)
    if _rollback_is_unrecorded(ledger):
        _record_rollback(ledger.current)


def gate_candidate(params: Params) -> Verdict | None:
    """Judge the candidate, release it if it passes, and commit. None if it is no new one."""
    ledger = Ledger.read()
    ledger.recipe, ledger.corpus = _recipe(params), _sketch(params)
    if ledger.verdicts and ledger.verdicts[-1].digest == candidate_digest(params):
        ledger.write()
        git.commit(f"Retrain, to the same {'parser' if params.parsers else 'encoder'}")
        return None
    taken = {*git.tags(f"{_TAG}*"), *(verdict.tag for verdict in ledger.verdicts)}
    tag = next(f"{_TAG}{n}" for n in range(1, len(taken) + 2) if f"{_TAG}{n}" not in taken)
    verdict = judge(params, ledger.current, tag)
    if verdict.tag:
        _copy_candidate(params)
        ledger.current = verdict.tag
    ledger.verdicts.append(verdict)
    ledger.write()
    _record(verdict)
    if verdict.tag:
        _check_out(verdict.tag)
    return verdict


def roll_back(tag: str | None) -> str:
    """Make `tag`, or the release that the current one replaced, the current one. Returns it."""
    ledger = Ledger.read()
    replaced = {verdict.tag: verdict.rival for verdict in ledger.verdicts if verdict.tag}
    require(replaced, "nothing has been released; run `gumun flow pretrain`")
    if not tag and _rollback_is_unrecorded(ledger):
        tag = ledger.current
    if not (tag := tag or replaced[ledger.current or ""]):
        raise GumunError(f"{ledger.current} replaced no release; name one to go to")
    require(tag in replaced, f"there is no {tag}; choose from {', '.join(replaced)}")
    _record_if_cut_short(ledger)
    _check_out(tag)
    ledger.current = tag
    ledger.write()
    _record_rollback(tag)
    return tag


def _check_out(tag: str) -> None:
    require(git.tags(tag), f"git has no tag {tag}; run `git fetch --tags`")
    pointer = git.file_at(tag, layout.RELEASED_POINTER)
    try:
        restore_tracked(pointed_at(pointer), layout.RELEASED)
    except GumunError as error:
        raise GumunError(f"cannot restore {tag}, so {layout.RELEASED} stays: {error}") from error
    write_if_changed(layout.RELEASED_POINTER, pointer)


def _record_if_cut_short(ledger: Ledger) -> None:
    last = ledger.verdicts[-1]
    if last.tag and last.tag == ledger.current and not git.tags(last.tag):
        _record(last)


def _rollback_is_unrecorded(ledger: Ledger) -> bool:
    committed = json.loads(git.file_at("HEAD", layout.RELEASES) or "{}")
    same_verdicts = len(committed.get("verdicts", ())) == len(ledger.verdicts)
    return same_verdicts and committed["current"] != ledger.current


def _record_rollback(tag: str) -> None:
    git.commit(f"Roll back to {tag}", [layout.RELEASES, layout.RELEASED_POINTER])


def _record(verdict: Verdict) -> None:
    message = str(verdict)[0].upper() + str(verdict)[1:]
    git.commit(message)
    if verdict.tag:
        git.tag(verdict.tag, message)


def _copy_candidate(params: Params) -> None:
    encoders = {_ENCODERS / name: layout.ENCODERS / name for name in params.encoders}
    with evidence(params) as folder:
        contents = [(Path(), folder), (Path(), candidate(params)), *encoders.items()]
        prepare_tracked(layout.RELEASED_POINTER, layout.RELEASED, contents)


def _sketch(params: Params) -> Sketch:
    return sketch_corpus(layout.DEDUPLICATED) if params.sources else {}


def _recipe(params: Params) -> str:
    """A digest of the treebank, and of the settings and revisions that decide the candidate.

    Ledgers hold it, so the same settings must give the same digest in every release.
    """
    sections = ("downloads", "vocab", "pack", "encoders", "vectors", "parsers", "silver")
    given = params.model_dump(include=set(sections), exclude_defaults=True)
    settings = {**{name: given.get(name, {}) for name in sections}, "select": params.select}
    sides = ("train", "dev") if params.treebank else ()
    treebank = [file_digest(layout.TREEBANK / f"{side}.conllu") for side in sides]
    pins = Pins.read().revisions
    decisive = [kind for kind, row in STAGES.items() if row.decides_release]
    adopted = [(kind, pins[kind]) for kind in decisive if pins[kind] > 1]
    return digest(settings, treebank, *adopted, *_optional_inputs(params))


def _optional_inputs(params: Params) -> Iterator[object]:
    """What else decides the candidate. There is nothing for a workspace that uses none of it."""
    if params.draws:
        yield params.probe_settings().sentences
    if words := params.user_dictionary():
        yield words.to_json()
    for folder in own_starts(params).values():
        yield list(map(file_digest, list_files(folder)))
