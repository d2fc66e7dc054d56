"""Make vectors for morphemes from the analysed corpus."""

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.pretrain.vectors.build import build_vectors


def run(params: Params, name: str) -> None:
    folder, scratch = layout.VECTORS / name, layout.CACHE / "glove" / name
    scores = build_vectors(layout.ANALYZED, folder, params.vectors[name], scratch=scratch)
    write_metrics(f"glove/{name}", scores)
