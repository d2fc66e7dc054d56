"""The `pretrain` flow: refresh, train if enough has changed, and release what is no worse."""

from typing import Any

from prefect import State, flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from gumun.base.errors import require
from gumun.flows.config.params import Params, load_params
from gumun.flows.dvc.commands import stages_for
from gumun.flows.runs.refresh import refresh_corpus
from gumun.flows.runs.tasks import Outcome, publish_scores, run_in_workspace, run_stages
from gumun.flows.system import git
from gumun.flows.versions import resume_marker
from gumun.flows.versions.releases import promotion
from gumun.flows.workspace.upgrade import refit


@flow(name="pretrain")
def pretrain(workspace: str, force: bool = False) -> State[Any]:
    """Refresh the corpus, retrain on it, and gate the release of the parser or encoder."""
    return run_in_workspace("pretrain", workspace, lambda params: _pretrain(params, force))


@task(task_run_name="gate", cache_policy=NO_CACHE)
def gate() -> Outcome:
    """Judge the candidate, and record it as a commit and, if it passes, a tag."""
    if not (verdict := promotion.gate_candidate(params := load_params())):
        model = "parser" if params.parsers else "encoder"
        return "Skipped", f"training gave the {model} that was judged last time"
    return "Released" if verdict.tag else "HeldBack", str(verdict)


def _pretrain(params: Params, force: bool) -> Outcome:
    require(params.releases, "this workspace trains nothing; use `gumun flow refresh`")
    require(git.has_git(), "a release is a git tag; run `git init` here, and `gumun upgrade`")
    promotion.settle()
    notes = []
    if training := resume_marker.unfinished_training():
        if not (takedown := resume_marker.takedown_since(params)):
            return _resume(params, training)
        notes.append(f"not resuming {training}, since {takedown}")
        get_run_logger().warning(notes[0])
        force = True
    notes.append(refresh_corpus(params)[1])
    done = stages_for("analyze")
    if params.treebank and "treebank" not in done:  # Pinned hashes free the corpus from it.
        run_stages(stages_for("treebank"))
    if not force and (reason := promotion.reason_to_wait(params)):
        return "Skipped", "\n".join([*notes, f"not training: {reason}"])
    if params.release.continued:
        promotion.continue_from_release(params)
        refit()
    resume_marker.begin_training(params)
    state, verdict = _train(params, [s for s in stages_for() if s == "check" or s not in done])
    return state, "\n".join([*notes, verdict])


def _resume(params: Params, training: str) -> Outcome:
    """Finish on the corpus that the training began with, and only then look for a new one."""
    get_run_logger().info("resuming %s, before any refresh", training)
    state, verdict = _train(params, stages_for())
    return state, "\n".join([f"resumed {training}", refresh_corpus(params)[1], verdict])


def _train(params: Params, stages: list[str]) -> Outcome:
    run_stages(stages)
    publish_scores(params)
    outcome = gate()
    if params.probe:
        run_stages(["report"])
        git.commit("Report on the releases")
    resume_marker.end_training()
    return outcome
