"""Building an objective: from a recipe's shape, or from an encoder to continue."""

import copy
import logging
import re
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import (
    AlbertConfig,
    AlbertForPreTraining,
    AutoModelForMaskedLM,
    ElectraConfig,
    ElectraForMaskedLM,
    ElectraForPreTraining,
)

from gumun.base.errors import GumunError, require
from gumun.pretrain.architectures import check_architecture
from gumun.pretrain.continuing import fit_recipe, require_same_pieces, tokenizer_of
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.initialization import initialize_locally, initialize_segments
from gumun.pretrain.modeling.objectives import Albert, Electra, MaskedLM, Objective
from gumun.pretrain.presets import Recipe
from gumun.pretrain.tokenization import SpecialIds, load_tokenizer

GENERATOR_FOLDER = "generator"
# The names of the weights that may have a row for each piece.
_BY_PIECE = re.compile(r"(word|tok)_embeddings|decoder|lm_head|predictions\.bias|vocab_projector")

log = logging.getLogger(__name__)


def build_objective(recipe: Recipe, corpus: PackedCorpus, start_from: Path | None) -> Objective:
    """The model at step 0, on the CPU. Every rank builds the same one from the seed."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(recipe.seed)
    if start_from:
        return _continued(fit_recipe(recipe, start_from), corpus, start_from)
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
        "max_position_embeddings": max(512, recipe.longest_length),
        "pad_token_id": special.pad,
        "bos_token_id": special.cls,
        "eos_token_id": special.sep,
        **dropout_settings(recipe.objective, recipe.dropout),
    }
    if recipe.objective == "albert":
        config = AlbertConfig(num_hidden_groups=recipe.layer_groups, **shape)
        return Albert(AlbertForPreTraining(config), recipe.order_weight)
    encoder = ElectraForPreTraining(ElectraConfig(**shape))
    return Electra(encoder, _new_generator(encoder.config, recipe.generator_width), special)


def dropout_settings(kind: str, rate: float) -> dict[str, float]:
    """What a `model_type` calls its dropouts. ModernBERT is trained and fine-tuned with none."""
    names = ["hidden_dropout_prob", "attention_probs_dropout_prob"]
    own = {
        "albert": [*names, "classifier_dropout_prob"],
        "distilbert": ["dropout", "attention_dropout"],
        "modernbert": [],
    }
    return dict.fromkeys(own.get(kind, names), rate)


def _new_generator(encoder: ElectraConfig, width: int) -> ElectraForMaskedLM:
    """As deep as the encoder, with heads as wide as its own where those divide the width."""
    config = copy.deepcopy(encoder)
    head_width = encoder.hidden_size // encoder.num_attention_heads
    config.hidden_size, config.intermediate_size = width, 4 * width
    config.num_attention_heads = 1 if width % head_width else width // head_width
    return ElectraForMaskedLM(config)


def _continued(recipe: Recipe, corpus: PackedCorpus, folder: Path) -> Objective:
    theirs, ours = tokenizer_of(folder), load_tokenizer(corpus.folder)
    require_same_pieces(ours, theirs, folder)
    objective = load_objective(recipe, folder, corpus.special)
    if ours.get_vocab_size() > theirs.get_vocab_size():
        _embed_new_pieces(objective, theirs, ours)
    return objective


def load_objective(recipe: Recipe, folder: Path, special: SpecialIds) -> Objective:
    """The encoder in `folder`, ready to train. `recipe` must have been fitted to it."""
    if recipe.objective == "mlm":
        return MaskedLM(_load(AutoModelForMaskedLM, folder, recipe))
    if recipe.objective == "albert":
        return Albert(_load(AlbertForPreTraining, folder, recipe), recipe.order_weight)
    encoder = _load(ElectraForPreTraining, folder, recipe)
    if not (folder / GENERATOR_FOLDER).is_dir():
        log.warning("%s has no %s/, so a new generator is trained", folder, GENERATOR_FOLDER)
        return Electra(encoder, _new_generator(encoder.config, recipe.generator_width), special)
    generator = _load(ElectraForMaskedLM, folder / GENERATOR_FOLDER, recipe)
    require(
        generator.get_input_embeddings().weight.shape
        == encoder.get_input_embeddings().weight.shape,
        f"{folder / GENERATOR_FOLDER} cannot share the encoder's embeddings: remove it",
    )
    return Electra(encoder, generator, special)


def _embed_new_pieces(objective: Objective, theirs: Tokenizer, ours: Tokenizer) -> None:
    """Each starts as the mean of the pieces that spelt it. A model may have spare rows for some."""
    first, end = theirs.get_vocab_size(), ours.get_vocab_size()
    spellings = [theirs.model.tokenize(ours.id_to_token(new)) for new in range(first, end)]
    rows = objective.encoder.config.vocab_size
    for name, weight in objective.named_parameters():
        if _BY_PIECE.search(name) and len(weight) == rows:
            old = weight.detach()
            means = [old[[piece.id for piece in pieces]].mean(0) for pieces in spellings]
            weight.data = torch.cat([old[:first], torch.stack(means), old[end:]])
    models: Any = objective.children()
    for model in models:
        model.config.vocab_size = max(rows, end)


def _load(auto: Any, folder: Path, recipe: Recipe) -> Any:
    kind = check_architecture(folder, str(folder))
    try:
        model, report = auto.from_pretrained(
            folder,
            local_files_only=True,
            trust_remote_code=False,
            # Or a GPU would fetch kernels from the hub, and any attention that config.json names.
            use_kernels=False,
            attn_implementation="eager" if kind.startswith("deberta") else "sdpa",
            output_loading_info=True,
            dtype=torch.float32,
            **dropout_settings(kind, recipe.dropout),
        )
    except (OSError, SafetensorError) as error:
        raise GumunError(f"cannot read the weights in {folder}: fetch them again") from error
    missing = sorted(report["missing_keys"])
    body = [k for k in missing if k.startswith(f"{model.base_model_prefix}.") and "pooler" not in k]
    require(not body, f"{folder} lacks weights such as {body[:1]}: name a whole encoder")
    if missing:
        log.warning("%s has no weights for %s, which start afresh", folder, ", ".join(missing))
    return model.train()
