"""Tokenise the analysed corpus into memory maps, without the probe's sentences."""

from gumun.corpus.executors import open_executor
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.probe.decontamination import OverlapFilter
from gumun.pretrain.data.packing import pack


def run(params: Params) -> None:
    overlaps = OverlapFilter.of(layout.DRAWN) if params.draws else None
    with open_executor(params.executor) as executor:
        counts = pack(
            layout.ANALYZED, layout.VOCABULARY, layout.PACKED, params.pack, executor, overlaps
        )
    write_metrics("pack", counts)
