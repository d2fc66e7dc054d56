"""Read and clean the locked files of one source."""

from gumun.base.errors import require
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.cleaning.build import clean_source
from gumun.corpus.executors import open_executor
from gumun.corpus.formats.reader import reading_source
from gumun.corpus.sources.lock import read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics


def run(params: Params, name: str) -> None:
    lock = read_lock(layout.SOURCES_LOCK, only=name)
    require(name in lock, f"source {name} is not in {layout.SOURCES_LOCK}; run `dvc repro lock`")
    with reading_source(name, params.sources[name]), open_executor(params.executor) as pool:
        counts = clean_source(
            name,
            params.sources[name],
            lock[name].files,
            layout.CLEAN / name,
            cache=layout.CACHE,
            downloads=layout.SOURCE_COPIES,
            screen=Screen.read(layout.BLOCKLIST, params.dedup.similarity, layout.CACHE),
            pool=pool,
        )
    write_metrics(f"corpus/clean/{name}", counts)
