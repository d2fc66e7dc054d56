"""Train GloVe vectors on the analysed corpus."""

from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from pretrain.glove.training import train_glove


def run(params: Params, name: str) -> None:
    folder, scratch = layout.VECTORS / name, layout.CACHE / "glove" / name
    scores = train_glove(layout.ANALYZED, folder, params.vectors[name], scratch=scratch)
    write_metrics(f"glove/{name}", scores)
