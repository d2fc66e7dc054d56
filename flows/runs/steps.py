"""What each flow does, step by step."""

from collections.abc import Collection

from gumun.base.errors import require
from gumun.flows.config.params import Params, load_params
from gumun.flows.runs.corpus_refresh import refresh_corpus
from gumun.flows.runs.tasks import Monitor, Outcome, run_stages
from gumun.flows.system import git
from gumun.flows.system.metrics import read_metrics
from gumun.flows.versions import resume_marker


def refresh_steps(
    monitor: Monitor, params: Params, sources: Collection[str] = (), confirm_shrink: bool = False
) -> Outcome:
    if reason := resume_marker.reason_to_defer(params):
        return Outcome("Deferred", reason)
    outcome = refresh_corpus(monitor, params, sources, confirm_shrink)
    if params.is_corpus_alone:
        run_stages(monitor)
        git.commit("Report on the corpus")
    return outcome


def reproduce_steps(monitor: Monitor, params: Params) -> Outcome:
    run_stages(monitor)
    git.commit("Reproduce the pipeline")
    _publish_scores(monitor, params)
    if params.parsers:
        selected = read_metrics("selected")
        said = f"selected {selected['parser']}: dev LAS {selected['dev']['las']}"
    elif params.probe:
        scores = (f"{n} {read_metrics(f'probe/{n}')['score']}" for n in params.probe.encoders)
        said = f"probe: {', '.join(scores)}"
    else:
        said = f"corpus: {read_metrics('corpus/dedup').get('documents', 0):,} documents"
    return Outcome("Completed", said)


def pretrain_steps(monitor: Monitor, params: Params, force: bool = False) -> Outcome:
    """Refresh, train if enough has changed, and release what is no worse."""
    from gumun.flows.versions.releases import promotion

    require(params.releases, "this workspace trains nothing; use `gumun flow refresh`")
    require(git.has_git(), "a release is a git tag; run `git init` here, and `gumun upgrade`")
    promotion.settle()
    notes = []
    if training := resume_marker.unfinished_training():
        if not (takedown := resume_marker.takedown_since(params)):
            return _resume(monitor, params, training)
        notes.append(f"not resuming {training}, since {takedown}")
        monitor.warn(notes[0])
        force = True
    notes.append(refresh_corpus(monitor, params).message)
    if not force and (reason := promotion.reason_to_wait(params)):
        return Outcome("Skipped", "\n".join([*notes, f"not training: {reason}"]))
    if params.release.continued:
        promotion.continue_from_release(params)
    resume_marker.begin_training(params)
    state, verdict = _train(monitor, params)
    return Outcome(state, "\n".join([*notes, verdict]))


def _resume(monitor: Monitor, params: Params, training: str) -> Outcome:
    """Finish on the corpus that the training began with, and only then look for a new one."""
    monitor.log(f"resuming {training}, before any refresh")
    state, verdict = _train(monitor, params)
    refreshed = refresh_corpus(monitor, params).message
    return Outcome(state, "\n".join([f"resumed {training}", refreshed, verdict]))


def _train(monitor: Monitor, params: Params) -> Outcome:
    run_stages(monitor)
    _publish_scores(monitor, params)
    outcome = monitor.task("gate", _gate)
    if params.probe:
        run_stages(monitor, "report", alone=True)
        git.commit("Report on the releases")
    resume_marker.end_training()
    return outcome


def _gate() -> Outcome:
    """Judge the candidate, and record it as a commit and, if it passes, a tag."""
    from gumun.flows.versions.releases.promotion import gate_candidate

    if not (verdict := gate_candidate(params := load_params())):
        model = "parser" if params.parsers else "encoder"
        return Outcome("Skipped", f"training gave the {model} that was judged last time")
    return Outcome("Released" if verdict.tag else "HeldBack", str(verdict))


def _publish_scores(monitor: Monitor, params: Params) -> None:
    rows: list[dict[str, object]] = []
    for name in params.parsers:
        sides = read_metrics(f"parsers/{name}").items()
        scores = {f"{side} {key.upper()}": own[key] for side, own in sides for key in own}
        rows.append({"parser": name, **scores})
    if rows:
        monitor.table("parser-scores", "UAS and LAS of each parser", rows)
    if params.probe:
        probed = {name: read_metrics(f"probe/{name}") for name in params.probe.encoders}
        rows = [{"encoder": n, "mean score": m["score"], **m["tasks"]} for n, m in probed.items()]
        monitor.table("probe-scores", "Each encoder on the probe", rows)
