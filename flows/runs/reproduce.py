"""The `reproduce` flow: `dvc repro`, one task a stage."""

from typing import Any

from prefect import State, flow

from gumun.flows.config.params import Params
from gumun.flows.dvc.commands import stages_for
from gumun.flows.runs.tasks import Outcome, publish_scores, run_in_workspace, run_stages
from gumun.flows.system.git import commit
from gumun.flows.system.metrics import read_metrics


@flow(name="reproduce")
def reproduce(workspace: str) -> State[Any]:
    """Bring every stage up to date, from the locked sources."""
    return run_in_workspace("reproduce", workspace, _reproduce)


def _reproduce(params: Params) -> Outcome:
    run_stages(stages_for())
    commit("Reproduce the pipeline")
    if params.is_corpus_alone:
        corpus = read_metrics("corpus/dedup")
        return "Completed", f"corpus: {corpus.get('documents', 0):,} documents"
    publish_scores(params)
    if not params.parsers:
        names = params.probe_settings().encoders
        scores = (f"{name} {read_metrics(f'probe/{name}')['score']}" for name in names)
        return "Completed", f"probe: {', '.join(scores)}"
    selected = read_metrics("selected")
    return "Completed", f"selected {selected['parser']}: dev LAS {selected['dev']['las']}"
