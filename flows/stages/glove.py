"""Make vectors for morphemes from the analysed corpus."""

from gumun.flows.dvc.metrics import write_metrics
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params
from gumun.pretrain.vectors.build import build_vectors


def run(params: Params, name: str) -> None:
    folder, scratch = layout.VECTORS / name, layout.CACHE / "glove" / name
    scores = build_vectors(layout.ANALYZED, folder, params.vectors[name], scratch=scratch)
    write_metrics(f"glove/{name}", scores)
