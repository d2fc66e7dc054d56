"""The figures that the two papers print, and which of their rows a parser's settings make."""

from pathlib import Path

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.parsing.settings import ParserSettings

Row = tuple[str, str]

# UAS and LAS on Sejong. Kim et al. (2020), table 2: by encoder and scorer.
KIM: dict[Row, tuple[float, float]] = {
    ("BERT + BiLSTM", "bilinear"): (93.85, 91.78),
    ("BERT + BiLSTM", "biaffine"): (94.06, 92.00),
    ("albert-base", "biaffine"): (93.92, 92.41),
    ("albert-base", "specific-abstraction"): (94.31, 93.22),
    ("albert-large", "biaffine"): (94.68, 93.52),
    ("albert-large", "specific-abstraction"): (94.77, 94.06),
    ("electra-small", "biaffine"): (92.83, 91.91),
    ("electra-small", "specific-abstraction"): (93.84, 93.39),
    ("electra-base", "biaffine"): (93.88, 93.23),
    ("electra-base", "specific-abstraction"): (94.69, 94.01),
}
# Lee et al. (2020), table 1: by features and loss.
LEE: dict[Row, tuple[float, float]] = {
    ("BERT+PoS", "mgp"): (90.92, 88.56),
    ("BERT+PoS", "ce"): (91.45, 88.87),
    ("BERT+PoS", "hinge"): (91.78, 89.43),
    ("BERT+PoS+Char", "mgp"): (90.98, 88.56),
    ("BERT+PoS+Char", "ce"): (91.41, 88.98),
    ("BERT+PoS+Char", "hinge"): (91.72, 89.40),
    ("GloVe+PoS+Char", "mgp"): (89.79, 86.53),
    ("GloVe+PoS+Char", "ce"): (89.85, 86.61),
    ("GloVe+PoS+Char", "hinge"): (90.53, 87.41),
}
# Its table 2, for BERT+PoS: each role's share of all arcs, its mean distance, and UAS by loss.
LEE_ROLES = {
    "NP_SBJ": (12.30, 3.23, {"mgp": 87.96, "ce": 89.03, "hinge": 89.57}),
    "NP_AJT": (11.37, 2.85, {"mgp": 84.88, "ce": 86.04, "hinge": 86.48}),
    "NP_OBJ": (8.92, 1.38, {"mgp": 92.94, "ce": 93.08, "hinge": 93.49}),
}


def kim_row(parser: ParserSettings, params: Params) -> Row | None:
    """The row of any parser on an encoder alone, whether or not the paper has that row."""
    features, network = parser.features, parser.network
    others = features.morpheme_width + features.tag_width + features.character_width
    encoder_alone = parser.encoder != "none" and parser.vectors == "none" and not others
    if network.scorer == "pointer" or not encoder_alone:
        return None
    encoder = Path(parser.encoder)
    if encoder.parent == layout.ENCODERS:
        name = params.encoders[encoder.name].preset
    else:
        name = "BERT" if network.lstm_layers else encoder.name
    return name + " + BiLSTM" * bool(network.lstm_layers), network.scorer


def lee_row(parser: ParserSettings, params: Params) -> Row | None:
    """The row of any pointer network."""
    counted = [layout.VECTORS / name for name, v in params.vectors.items() if v.method != "glove"]
    used = {
        "BERT": parser.encoder != "none",
        "Neighbours" if Path(parser.vectors) in counted else "GloVe": parser.vectors != "none",
        "Morphemes": parser.features.morpheme_width,
        "PoS": parser.features.tag_width,
        "Char": parser.features.character_width,
    }
    features = "+".join(name for name, present in used.items() if present)
    return (features, parser.training.loss) if parser.network.scorer == "pointer" else None
