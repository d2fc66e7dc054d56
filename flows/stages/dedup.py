"""Remove copies, blocked documents and treebank sentences from the cleaned sources."""

from corpus.dedup.build import deduplicate
from corpus.executors import open_executor
from flows import layout
from flows.metrics import write_metrics
from flows.params import Params


def run(params: Params) -> None:
    with open_executor(params.executor) as pool:
        counts = deduplicate(
            [layout.CLEAN / name for name in params.sources],
            layout.DEDUPLICATED,
            params.dedup,
            held_out=layout.slot(params.held_out),
            blocklist=layout.BLOCKLIST,
            cache=layout.CACHE,
            pool=pool,
        )
    write_metrics("corpus/dedup", counts)
