"""Building an objective: from a recipe's shape, or from an encoder to continue."""

import copy
import json
import logging
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    AlbertConfig,
    AlbertForPreTraining,
    AutoTokenizer,
    ElectraConfig,
    ElectraForMaskedLM,
    ElectraForPreTraining,
)

from gumun.base.errors import GumunError, require
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.initialization import initialize_locally, initialize_segments
from gumun.pretrain.modeling.objectives import Albert, Electra, Objective
from gumun.pretrain.optim.schedule import longest_length
from gumun.pretrain.presets import Recipe
from gumun.pretrain.tokenization import SpecialIds, load_tokenizer

GENERATOR_FOLDER = "generator"

log = logging.getLogger(__name__)


def build_objective(recipe: Recipe, corpus: PackedCorpus, start_from: Path | None) -> Objective:
    """The model at step 0, on the CPU. Every rank builds the same one from the seed."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(recipe.seed)
    if start_from:
        return _continued(recipe, corpus, start_from).train()
    objective = new_objective(recipe, corpus.pieces, corpus.special)
    if recipe.initialization != "stock":
        initialize_locally(objective, corpus)
    if recipe.initialization == "segments":
        initialize_segments(objective.encoder)
    return objective


def new_objective(recipe: Recipe, pieces: int, special: SpecialIds) -> Objective:
    """The recipe's shape, with transformers' own initial weights."""
    shape: dict[str, Any] = {
        "vocab_size": pieces,
        "embedding_size": recipe.embedding_width,
        "hidden_size": recipe.hidden_width,
        "intermediate_size": 4 * recipe.hidden_width,
        "num_hidden_layers": recipe.layers,
        "num_attention_heads": recipe.heads,
        "hidden_act": "gelu",
        "max_position_embeddings": max(512, longest_length(recipe)),
        "pad_token_id": special.pad,
        "bos_token_id": special.cls,
        "eos_token_id": special.sep,
        **_dropout(recipe),
    }
    if recipe.objective == "albert":
        config = AlbertConfig(num_hidden_groups=recipe.layer_groups, **shape)
        return Albert(AlbertForPreTraining(config), recipe.order_weight)
    encoder = ElectraForPreTraining(ElectraConfig(**shape))
    return Electra(encoder, _new_generator(encoder.config, recipe.generator_width), special)


def _dropout(recipe: Recipe) -> dict[str, float]:
    names = ["hidden_dropout_prob", "attention_probs_dropout_prob"]
    if recipe.objective == "albert":
        names.append("classifier_dropout_prob")
    return dict.fromkeys(names, recipe.dropout)


def _new_generator(encoder: ElectraConfig, width: int) -> ElectraForMaskedLM:
    """As deep as the encoder, with heads as wide as its own where those divide the width."""
    config = copy.deepcopy(encoder)
    head_width = encoder.hidden_size // encoder.num_attention_heads
    config.hidden_size, config.intermediate_size = width, 4 * width
    config.num_attention_heads = 1 if width % head_width else width // head_width
    return ElectraForMaskedLM(config)


def _continued(recipe: Recipe, corpus: PackedCorpus, folder: Path) -> Objective:
    _check_fit(recipe, corpus, folder)
    if recipe.objective == "albert":
        return Albert(_load(AlbertForPreTraining, folder, recipe), recipe.order_weight)
    encoder = _load(ElectraForPreTraining, folder, recipe)
    if not (folder / GENERATOR_FOLDER).is_dir():
        log.warning("%s has no %s/, so a new generator is trained", folder, GENERATOR_FOLDER)
        generator = _new_generator(encoder.config, recipe.generator_width)
        return Electra(encoder, generator, corpus.special)
    generator = _load(ElectraForMaskedLM, folder / GENERATOR_FOLDER, recipe)
    require(
        generator.get_input_embeddings().weight.shape
        == encoder.get_input_embeddings().weight.shape,
        f"{folder / GENERATOR_FOLDER} cannot share the encoder's embeddings: remove it",
    )
    return Electra(encoder, generator, corpus.special)


def _check_fit(recipe: Recipe, corpus: PackedCorpus, folder: Path) -> None:
    path = folder / "config.json"
    require(path.is_file(), f"start_from names {folder}, which has no config.json: name an encoder")
    config = json.loads(path.read_text(encoding="utf-8"))
    require(
        config.get("model_type") == recipe.objective,
        f"{folder} holds a model of type {config.get('model_type')}, not {recipe.objective}: "
        "start from an ALBERT or an ELECTRA, with a preset of the same kind",
    )
    positions = config.get("max_position_embeddings", 512)
    require(
        longest_length(recipe) <= positions,
        f"{folder} has {positions} positions: lower length and long_length to that",
    )
    try:
        theirs = AutoTokenizer.from_pretrained(folder, local_files_only=True).get_vocab()
    except (OSError, ValueError) as error:
        raise GumunError(f"{folder} holds no tokenizer: name a whole encoder") from error
    require(
        theirs == load_tokenizer(corpus.folder).get_vocab(),
        f"the corpus was packed with another tokenizer than {folder}'s: "
        f"set vocab.frozen to {folder}",
    )


def _load(kind: Any, folder: Path, recipe: Recipe) -> Any:
    try:
        model, report = kind.from_pretrained(
            folder,
            local_files_only=True,
            # Or a GPU would fetch kernels from the hub, and any attention that config.json names.
            use_kernels=False,
            attn_implementation="sdpa",
            output_loading_info=True,
            dtype=torch.float32,
            **_dropout(recipe),
        )
    except (OSError, SafetensorError) as error:
        raise GumunError(f"cannot read the weights in {folder}: fetch them again") from error
    missing = sorted(report["missing_keys"])
    body = [key for key in missing if ".encoder." in key or ".embeddings." in key]
    require(not body, f"{folder} lacks weights such as {body[:1]}: name a whole encoder")
    if missing:
        log.warning("%s has no weights for %s, which start afresh", folder, ", ".join(missing))
    return model
