"""The `vocab` stage: the analysed corpus in, a tokenizer out."""

from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from pretrain.vocabulary.building import build_vocabulary


def run(params: Params) -> None:
    frozen = layout.slot(params.vocab.frozen)
    scores = build_vocabulary(layout.ANALYZED, layout.VOCABULARY, params.vocab, frozen=frozen)
    write_metrics("vocab", scores)
