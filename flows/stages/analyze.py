"""Split the deduplicated documents into sentences and morphemes."""

from gumun.corpus.analysis import analyze_corpus
from gumun.corpus.executors import open_executor
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics


def run(params: Params) -> None:
    with open_executor(params.executor) as pool:
        counts = analyze_corpus(
            layout.DEDUPLICATED,
            layout.ANALYZED,
            cache=layout.CACHE,
            pool=pool,
            dictionary=params.user_dictionary(),
        )
    write_metrics("corpus/analyze", counts)
