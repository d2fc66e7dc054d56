"""Have a teacher parse corpus text, for a student to learn from."""

from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from parsing.silver import label_corpus


def run(params: Params, name: str) -> None:
    counts = label_corpus(
        layout.ANALYZED,
        layout.SILVER / name,
        params.silver[name],
        compute=params.compute,
        cache=layout.CACHE / "silver",
    )
    write_metrics(f"silver/{name}", counts)
