"""Read and clean the locked files of one source."""

from corpus.cleaning.build import clean_source
from corpus.errors import require
from corpus.executors import open_executor
from corpus.sources.lock import read_lock
from flows import layout
from flows.metrics import write_metrics
from flows.params import Params


def run(params: Params, name: str) -> None:
    lock = read_lock(layout.SOURCES_LOCK)
    require(name in lock, f"source {name} is not in {layout.SOURCES_LOCK}; run `dvc repro lock`")
    with open_executor(params.executor) as pool:
        counts = clean_source(
            name,
            params.sources[name],
            lock[name].files,
            layout.CLEAN / name,
            cache=layout.CACHE,
            downloads=layout.DOWNLOADS,
            pool=pool,
        )
    write_metrics(f"corpus/clean/{name}", counts)
