"""Make sources.lock cover the sources in params.yaml, without looking again at locked ones."""

from gumun.corpus.sources.lock import cover, read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import write_sources_lock


def run(params: Params) -> None:
    write_sources_lock(cover(read_lock(layout.SOURCES_LOCK), params.sources))
