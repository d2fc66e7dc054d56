"""Tokenise the analysed corpus into memory maps."""

from corpus.executors import open_executor
from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from pretrain.packing import pack


def run(params: Params) -> None:
    with open_executor(params.executor) as executor:
        counts = pack(layout.ANALYZED, layout.VOCABULARY, layout.PACKED, params.pack, executor)
    write_metrics("pack", counts)
