"""The `pretrain` stage: the packed corpus in, an encoder and its curves out."""

from functools import partial

from flows import layout
from flows.curves import open_curves
from flows.metrics import write_metrics
from flows.params import Params
from pretrain.training.run import pretrain


def run(params: Params, name: str) -> None:
    settings = params.encoders[name]
    scores = pretrain(
        layout.PACKED,
        layout.ENCODERS / name,
        layout.CHECKPOINTS / name,
        settings.recipe(),
        params.compute,
        start_from=layout.slot(settings.start_from),
        licences={source: spec.licence for source, spec in params.sources.items()},
        open_curves=partial(open_curves, layout.PLOTS / "pretrain" / name),
    )
    if scores:
        write_metrics(f"pretrain/{name}", scores)
