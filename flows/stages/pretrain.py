"""Pretrain one encoder on the packed corpus."""

import os
import sys
from functools import partial

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.revisions import pinned
from gumun.flows.stages.torchrun import start_ranks, stop_file
from gumun.flows.system.metrics import start_curves, write_metrics


def run(params: Params, name: str) -> None:
    if "LOCAL_RANK" not in os.environ:
        if params.compute.processes * params.compute.nodes > 1:
            start_ranks(name, params.compute)
            return
        stop_file(name).unlink(missing_ok=True)
    # Not at the top, since the parent of several ranks has no use for torch.
    from gumun.pretrain.devices import describe_device
    from gumun.pretrain.training.run import pretrain

    print(f"Pretraining {name} on {describe_device(params.compute)}.", file=sys.stderr)
    settings = params.encoders[name]
    scores = pretrain(
        layout.PACKED,
        layout.ENCODERS / name,
        layout.CHECKPOINTS / "encoders" / name,
        settings.recipe(),
        params.compute,
        start_from=layout.optional_path(settings.start_from),
        licences={source: spec.licence for source, spec in params.sources.items()},
        start_curves=partial(start_curves, layout.PLOTS / "pretrain" / name),
        stop_file=stop_file(name),
        adopted=pinned("pretrain"),
    )
    if scores:
        write_metrics(f"pretrain/{name}", scores)
