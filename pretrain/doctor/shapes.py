"""The encoders of a workspace, at the size that they will have."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from gumun.base.errors import require
from gumun.pretrain.doctor.run import Encoder
from gumun.pretrain.modeling.models import GENERATOR_FOLDER
from gumun.pretrain.presets import Recipe
from gumun.pretrain.tokenization import TOKENIZER_FILE, load_tokenizer

_SHAPE = {
    "embedding_size": "embedding_width",
    "hidden_size": "hidden_width",
    "num_hidden_layers": "layers",
    "num_attention_heads": "heads",
    "num_hidden_groups": "layer_groups",
}


def count_pieces(frozen: Path) -> int:
    """The size of the vocabulary in a tokenizer's folder, or in a model's."""
    if (frozen / TOKENIZER_FILE).is_file():
        return int(load_tokenizer(frozen).get_vocab_size())
    return int(_read_config(frozen, "vocab.frozen")["vocab_size"])


def continued(recipe: Recipe, start_from: Path) -> Encoder:
    """An encoder that is continued keeps its own shape, whatever the preset's."""
    config = _read_config(start_from, "start_from")
    shape = {ours: config[theirs] for theirs, ours in _SHAPE.items() if theirs in config}
    if (generator := start_from / GENERATOR_FOLDER).is_dir():
        shape["generator_width"] = _read_config(generator, "start_from")["hidden_size"]
    return Encoder(replace(recipe, **shape), config["vocab_size"])


def _read_config(folder: Path, setting: str) -> Any:
    path = folder / "config.json"
    require(
        path.is_file(),
        f"{setting} names {folder}, which holds no model yet: build it, or give --preset",
    )
    return json.loads(path.read_bytes())
