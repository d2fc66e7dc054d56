"""A rough cost of training everything in params.yaml, from its floating-point operations."""

from pathlib import Path

from gumun.base.files import list_files
from gumun.corpus.executors import count_cores
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.durations import spell_duration
from gumun.parsing.settings import ParserSettings
from gumun.pretrain.presets import Recipe

# Sustained rates, well under the peaks.
_CORE_FLOPS, _GPU_FLOPS = 40e9, 100e12
_WORTH_SAYING_SECONDS = 2 * 3600
_PIECES_AN_EOJEOL = 2.5
_TREEBANK_BYTES_AN_EOJEOL = 60
_KLUE_EOJEOLS = 140_000
_BASE_ENCODER_WEIGHTS = 85e6
# Parsers' batches are too small to fill a GPU.
_PARSER_GPU_EOJEOLS_A_SECOND = 10_000


def describe_cost(params: Params) -> str | None:
    """One line, or None for a run that is short on this machine's cores."""
    pretraining = sum(_pretraining_flops(e.recipe()) for e in params.encoders.values())
    eojeols = _treebank_eojeols(Path(params.treebank.train)) if params.treebank else 0
    passes = [(parser, eojeols * parser.training.epochs) for parser in params.parsers.values()]
    parsing = sum(6 * _parser_weights(parser, params) * seen for parser, seen in passes)
    cores = count_cores()
    on_cores = (pretraining + parsing) / (_CORE_FLOPS * cores)
    if on_cores < _WORTH_SAYING_SECONDS:
        return None
    parsers_on_gpu = sum(seen for _, seen in passes) / _PARSER_GPU_EOJEOLS_A_SECOND
    for_parsers = f" and up to {spell_duration(parsers_on_gpu)} for the parsers" * bool(passes)
    return (
        f"From scratch, training takes roughly {spell_duration(on_cores)} on these {cores} cores, "
        f"or on one large GPU {spell_duration(pretraining / _GPU_FLOPS)} for the encoders"
        f"{for_parsers}. Remove rows from {layout.PARAMS} to cut it."
    )


def _transformer_weights(width: int, layers: int) -> float:
    """Counted once a use, so ALBERT's sharing saves nothing."""
    return 12 * layers * width**2


def _pretraining_flops(recipe: Recipe) -> float:
    length = recipe.length + recipe.long_share * (recipe.long_length - recipe.length)
    weights = _transformer_weights(recipe.hidden_width, recipe.layers)
    return 6 * weights * recipe.steps * recipe.batch * length


def _parser_weights(parser: ParserSettings, params: Params) -> float:
    """The weights that each eojeol passes through in training."""
    network = parser.network
    weights = 24.0 * network.lstm_layers * network.lstm_width**2
    if network.scorer in ("specific-abstraction", "non-autoregressive"):
        weights += 2 * _transformer_weights(network.arc_width, network.transformer_layers)
    if parser.encoder == "none" or parser.features.freeze == "encoder":
        return weights
    encoder = Path(parser.encoder)
    if encoder.parent != layout.ENCODERS:
        return weights + _PIECES_AN_EOJEOL * _BASE_ENCODER_WEIGHTS
    recipe = params.encoders[encoder.name].recipe()
    return weights + _PIECES_AN_EOJEOL * _transformer_weights(recipe.hidden_width, recipe.layers)


def _treebank_eojeols(path: Path) -> float:
    if not path.exists():  # It is yet to be downloaded.
        return _KLUE_EOJEOLS
    return sum(file.stat().st_size for file in list_files(path)) / _TREEBANK_BYTES_AN_EOJEOL
