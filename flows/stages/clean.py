"""Read and clean the locked files of one source."""

from gumun.base.errors import require
from gumun.corpus.cleaning.build import clean_source
from gumun.corpus.executors import open_executor
from gumun.corpus.formats.reader import reading_source
from gumun.corpus.sources.lock import read_lock
from gumun.corpus.takedown.screen import Screen
from gumun.flows.dvc.metrics import write_metrics
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params


def run(params: Params, name: str) -> None:
    lock = read_lock(layout.SOURCES_LOCK)
    require(name in lock, f"source {name} is not in {layout.SOURCES_LOCK}; run `dvc repro lock`")
    with reading_source(name, params.sources[name]), open_executor(params.executor) as pool:
        counts = clean_source(
            name,
            params.sources[name],
            lock[name].files,
            layout.CLEAN / name,
            cache=layout.CACHE,
            downloads=layout.DOWNLOADS,
            screen=Screen.read(layout.BLOCKLIST, params.dedup.similarity, layout.CACHE),
            pool=pool,
        )
    write_metrics(f"corpus/clean/{name}", counts)
