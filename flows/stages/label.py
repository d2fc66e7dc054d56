"""Have a teacher parse corpus text, for a student to learn from."""

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.silver.labelling import label_corpus


def run(params: Params, name: str) -> None:
    counts = label_corpus(
        layout.ANALYZED,
        layout.SILVER / name,
        params.silver[name],
        compute=params.compute,
        cache=layout.CACHE / "silver",
    )
    write_metrics(f"silver/{name}", counts)
