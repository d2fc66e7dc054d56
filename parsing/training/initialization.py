"""From a treebank and settings to an untrained parser."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from gumun.base.errors import require
from gumun.base.morphemes import Analysis
from gumun.parsing.inputs.examples import Indexer, build_lexicon
from gumun.parsing.inputs.lexicon import RESERVED
from gumun.parsing.models.features import EncoderFeature
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.settings import Decoder, ParserSettings
from gumun.parsing.treebanks.tree import Tree
from gumun.parsing.word_breaks import NO_BREAKS

# Below this share of head-final trees, the others are the treebank's convention, not errors.
HEAD_FINAL_SHARE = 0.9


def choose_decoder(settings: ParserSettings, trees: Sequence[Tree]) -> Decoder:
    """The decoder in the settings or, for `auto`, the one that fits the treebank."""
    share = sum(tree.is_head_final for tree in trees) / len(trees)
    if share >= HEAD_FINAL_SHARE:
        return "head-final" if settings.decoder == "auto" else settings.decoder
    require(
        settings.decoder in ("auto", "spanning") and settings.training.loss != "crf",
        f"only {share:.0%} of the treebank is head-final and projective; "
        "set decoder and loss to auto",
    )
    return "spanning"


def fit_to_treebank(settings: ParserSettings, trees: Sequence[Tree]) -> ParserSettings:
    """The settings with a decoder and a loss in place of each `auto`."""
    decoder, training = choose_decoder(settings, trees), settings.training
    if training.loss == "auto":
        training = replace(training, loss="mgp" if decoder == "spanning" else "crf")
    return replace(settings, decoder=decoder, training=training)


def new_parser(
    settings: ParserSettings, trees: Sequence[Tree], analyses: Sequence[Sequence[Analysis]]
) -> tuple[Predictor, Network]:
    """An untrained parser for these sentences, on the encoder and vectors in the settings."""
    torch.manual_seed(settings.training.seed)
    settings = fit_to_treebank(settings, trees)
    encoder = reader = vectors = None
    keys: list[str] = []
    if settings.encoder != "none":
        from gumun.parsing.models.pretrained import load_encoder

        model, reader = load_encoder(Path(settings.encoder), settings.features.encoder_depth)
        encoder = EncoderFeature(model, settings.features)
    if settings.vectors != "none":
        keys, vectors = _load_vectors(Path(settings.vectors))
    lexicon = build_lexicon(analyses, trees, keys)
    network = Network(settings, lexicon, encoder, vectors)
    indexer = Indexer(lexicon, settings.features.slots, reader)
    return Predictor(settings, indexer, network, breaks=NO_BREAKS.taught(trees)), network


def _load_vectors(folder: Path) -> tuple[list[str], Tensor]:
    """The vectors, scaled like the other features, after rows of zeros for the reserved ids."""
    from gumun.pretrain.vectors.build import load_vectors

    keys, table = load_vectors(folder)
    vectors = torch.tensor(table, dtype=torch.float32)
    return keys, torch.nn.functional.pad(0.3 * vectors / vectors.std(), (0, 0, RESERVED, 0))
