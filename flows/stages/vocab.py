"""Train a tokenizer on the analysed corpus, or adopt a frozen one."""

from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from pretrain.vocabulary.building import build_vocabulary


def run(params: Params) -> None:
    frozen = layout.slot(params.vocab.frozen)
    scores = build_vocabulary(layout.ANALYZED, layout.VOCABULARY, params.vocab, frozen=frozen)
    write_metrics("vocab", scores)
