"""Draw the probe's sentences from the corpus, or keep those that were drawn."""

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import is_empty_output
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.probe.corpus_task import update_corpus_task


def run(params: Params) -> None:
    if is_empty_output(layout.DRAWN):
        layout.DRAWN.unlink(missing_ok=True)
    counts = update_corpus_task(
        layout.ANALYZED,
        layout.DRAWN,
        sentences=params.probe_settings().sentences,
        blocklist=layout.BLOCKLIST,
        restricted=[name for name, source in params.sources.items() if source.restricted],
    )
    write_metrics("tasks/corpus", counts)
