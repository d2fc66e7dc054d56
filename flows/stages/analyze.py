"""Split the deduplicated documents into sentences and morphemes."""

from corpus.analysis import analyze_corpus
from corpus.executors import open_executor
from flows import layout
from flows.metrics import write_metrics
from flows.params import Params


def run(params: Params) -> None:
    with open_executor(params.executor) as pool:
        counts = analyze_corpus(layout.DEDUPLICATED, layout.ANALYZED, cache=layout.CACHE, pool=pool)
    write_metrics("corpus/analyze", counts)
