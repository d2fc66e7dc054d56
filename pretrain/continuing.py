"""Whether an encoder can be continued, and with which objective. It loads no weights."""

import json
from dataclasses import replace
from pathlib import Path

from tokenizers import Tokenizer

from gumun.base.errors import require
from gumun.pretrain.architectures import RESERVED_POSITIONS, check_architecture
from gumun.pretrain.presets import Recipe
from gumun.pretrain.tokenization import CONFIG_FILE, is_ours, load_tokenizer


def fit_recipe(recipe: Recipe, folder: Path) -> Recipe:
    """The recipe, with the objective that the encoder in `folder` was trained with."""
    kind, positions = check_architecture(folder, str(folder)), _count_positions(folder)
    require(
        recipe.longest_length <= positions,
        f"{folder} has {positions} positions: lower length and long_length to that",
    )
    objective = kind if kind in ("albert", "electra") else "mlm"
    if objective == recipe.objective:
        return recipe
    return replace(recipe, objective=objective, initialization="stock")  # type: ignore[arg-type]


def check_start(recipe: Recipe, folder: Path, frozen: Path | None) -> None:
    """Raise now for what pretraining would refuse. `frozen` is the vocabulary's folder, if any."""
    fit_recipe(recipe, folder)
    require(
        any(folder.glob("model*.safetensors")) or any(folder.glob("pytorch_model*.bin")),
        f"{folder} has no weights for PyTorch: name a whole encoder",
    )
    require(
        frozen or is_ours(folder),
        f"{folder} reads only its own vocabulary: set vocab.frozen to {folder}",
    )
    theirs = tokenizer_of(folder)
    if frozen and frozen != folder and frozen.exists():
        require_same_pieces(tokenizer_of(frozen), theirs, folder)


def tokenizer_of(folder: Path) -> Tokenizer:
    if is_ours(folder):
        return load_tokenizer(folder)
    from gumun.pretrain.hub_tokenizer import find_tokenizer  # It imports transformers.

    tokenizer = find_tokenizer(folder, str(folder))
    require(
        tokenizer.mask_token,
        f"the tokenizer of {folder} has no mask token: name a masked language model",
    )
    return tokenizer.backend_tokenizer


def require_same_pieces(ours: Tokenizer, theirs: Tokenizer, folder: Path) -> None:
    """Ours may have more pieces, after theirs."""
    require(
        theirs.get_vocab().items() <= ours.get_vocab().items(),
        f"the corpus has another tokenizer than {folder}'s: set vocab.frozen to {folder}",
    )


def trained_length(folder: Path) -> int:
    """The longest input that the encoder's tokenizer announces, and that its positions allow."""
    positions, path = _count_positions(folder), folder / CONFIG_FILE
    config = json.loads(path.read_bytes()) if path.is_file() else {}
    return int(min(positions, config.get("model_max_length", positions)))


def _count_positions(folder: Path) -> int:
    config = json.loads((folder / "config.json").read_bytes())
    return config.get("max_position_embeddings", 512) - RESERVED_POSITIONS[config["model_type"]]
