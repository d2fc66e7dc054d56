"""Pretrain one encoder on the packed corpus."""

import os
from functools import partial

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.revisions import pinned
from gumun.flows.stages.torchrun import stop_file
from gumun.flows.system.metrics import start_curves, write_metrics
from gumun.pretrain.training.run import pretrain


def run(params: Params, name: str) -> None:
    settings = params.encoders[name]
    if "LOCAL_RANK" not in os.environ:  # The ranks' parent has, and may since have asked again.
        stop_file(name).unlink(missing_ok=True)
    scores = pretrain(
        layout.PACKED,
        layout.ENCODERS / name,
        layout.CHECKPOINTS / "encoders" / name,
        settings.recipe(),
        params.compute,
        start_from=layout.slot(settings.start_from),
        licences={source: spec.licence for source, spec in params.sources.items()},
        start_curves=partial(start_curves, layout.PLOTS / "pretrain" / name),
        stop_file=stop_file(name),
        adopted=pinned("pretrain"),
    )
    if scores:
        write_metrics(f"pretrain/{name}", scores)
