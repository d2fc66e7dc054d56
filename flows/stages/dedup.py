"""Remove copies, blocked documents and treebank sentences from the cleaned sources."""

from gumun.corpus.dedup.build import deduplicate
from gumun.corpus.executors import open_executor
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics


def run(params: Params) -> None:
    with open_executor(params.executor) as pool:
        counts = deduplicate(
            [layout.CLEAN / name for name in params.sources],
            layout.DEDUPLICATED,
            params.dedup,
            held_out=layout.optional_path(params.held_out),
            blocklist=layout.BLOCKLIST,
            cache=layout.CACHE,
            pool=pool,
        )
    write_metrics("corpus/dedup", counts)
