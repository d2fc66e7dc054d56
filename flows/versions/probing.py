"""The probe in a workspace: running it, and what it last found."""

from pathlib import Path

from gumun.flows.dvc.metrics import read_metrics
from gumun.flows.versions.ledger import Probed
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params
from gumun.parsing.probe.results import Results


def probe_folder(folder: Path, params: Params, *, random_weights: bool = False) -> Results:
    from gumun.parsing.probe.scoring import probe_encoder

    probe = params.probe_settings()
    return probe_encoder(
        folder,
        probe.task_files(),
        seed=probe.seed,
        compute=params.compute,
        dictionary=params.user_dictionary(),
        random_weights=random_weights,
    )


def results_file(name: str) -> Path:
    return layout.PROBED / f"{name}.json"


def last_probed(params: Params) -> dict[str, Probed]:
    """The scores of the encoders that the workspace pretrains."""
    names = params.probe.pretrained() if params.probe else {}
    metrics = {encoder: read_metrics(f"probe/{name}") for encoder, name in names.items()}
    return {name: Probed(m["score"], m["random"]["score"], m["key"]) for name, m in metrics.items()}
