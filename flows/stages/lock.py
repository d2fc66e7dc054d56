"""Make sources.lock cover the sources in params.yaml, without looking again at locked ones."""

from corpus.sources.lock import cover, read_lock, write_lock
from flows import layout
from flows.params import Params


def run(params: Params) -> None:
    write_lock(cover(read_lock(layout.SOURCES_LOCK), params.sources), layout.SOURCES_LOCK)
