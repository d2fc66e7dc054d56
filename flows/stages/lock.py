"""Make sources.lock cover the sources in params.yaml, without looking again at locked ones."""

from gumun.corpus.sources.lock import cover, read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import write_digests, write_sources_lock


def run(params: Params) -> None:
    lock = cover(locked := read_lock(layout.SOURCES_LOCK), params.sources)
    if lock == locked and layout.SOURCES_LOCK.exists():
        write_digests(lock)
    else:
        write_sources_lock(lock)
