"""Encoders in transformers' folder layout, ours or a hub's. Importing this takes seconds."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import nn
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel
from transformers.initialization import no_init_weights
from transformers.utils import logging

from gumun.base.errors import GumunError, require
from gumun.parsing.inputs.pieces import PieceReader
from gumun.pretrain.architectures import RESERVED_POSITIONS, check_architecture
from gumun.pretrain.hub_tokenizer import FROM_DISK, find_tokenizer

# Sentences are short, and in bf16 on a CPU the fused attention is several times slower.
_OPTIONS: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager"}
# Eager attention's memory is quadratic in this.
_LONGEST_WINDOW = 512


def load_encoder(folder: Path, depth: int | None = None) -> tuple[PreTrainedModel, PieceReader]:
    """The encoder in `folder`, without its pretraining head, and the reader of its pieces.

    With `depth`, only that many of its lowest layers are kept.
    """
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    reserved = RESERVED_POSITIONS[check_architecture(folder, str(folder))]
    tokenizer = find_tokenizer(folder, str(folder))
    try:
        config = _lowest_layers(AutoConfig.from_pretrained(folder, **FROM_DISK), depth)
        # With kernels, the first step on a GPU would fetch code from the hub.
        encoder, loaded = AutoModel.from_pretrained(
            folder,
            config=config,
            **_OPTIONS,
            **FROM_DISK,
            use_kernels=False,
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise GumunError(f"{folder} is not an encoder's folder ({cause})") from error
    missing = sorted(name for name in loaded["missing_keys"] if "pooler" not in name)
    require(not missing, f"{folder} has no weights for {', '.join(missing[:3])}: fetch it again")
    positions = encoder.config.max_position_embeddings - reserved
    window = min(positions, tokenizer.model_max_length, _LONGEST_WINDOW)
    return encoder, PieceReader(tokenizer.backend_tokenizer, window)


def _lowest_layers(config: PreTrainedConfig, depth: int | None) -> PreTrainedConfig:
    if depth and depth < config.num_hidden_layers:
        require(
            getattr(config, "num_hidden_groups", 1) == 1,
            "this ALBERT shares its layers in several groups: remove encoder_depth",
        )
        config.num_hidden_layers = depth
        if kinds := getattr(config, "layer_types", None):
            config.layer_types = kinds[:depth]
    return config


def empty_encoder(description: dict[str, Any]) -> PreTrainedModel:
    """An encoder whose weights are yet to be assigned."""
    with no_init_weights():
        return AutoModel.from_config(AutoConfig.for_model(**description), **_OPTIONS)


def choose_attention(module: nn.Module, device: torch.device) -> None:
    """Give each encoder inside `module` the attention that is quickest on `device`.

    On a GPU that is SDPA, where the architecture has it. Call it with the CPU before an export.
    """
    for encoder in module.modules():
        if isinstance(encoder, PreTrainedModel):
            fused = device.type == "cuda" and encoder._supports_sdpa
            encoder.set_attn_implementation("sdpa" if fused else "eager")


def random_like(encoder: PreTrainedModel, seed: int) -> PreTrainedModel:
    """An encoder of the same shape, with random weights as transformers draws them."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return AutoModel.from_config(encoder.config, **_OPTIONS)
