"""Train a tokenizer on the analysed corpus, or adopt a frozen one."""

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.pretrain.data.vocabulary import build_vocabulary


def run(params: Params) -> None:
    frozen = layout.optional_path(params.vocab.frozen)
    entries = params.user_dictionary().entries if params.vocab.add_words else ()
    scores = build_vocabulary(
        layout.ANALYZED,
        layout.VOCABULARY,
        params.vocab,
        frozen=frozen,
        words={word for word, _ in entries},
    )
    write_metrics("vocab", scores)
