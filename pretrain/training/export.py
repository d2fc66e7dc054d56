"""Writing an encoder as a folder that plain transformers loads."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError
from transformers import PreTrainedModel

from gumun.base.errors import GumunError
from gumun.base.markdown import markdown_code, markdown_table
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import GENERATOR_FOLDER
from gumun.pretrain.modeling.objectives import Electra, Objective
from gumun.pretrain.optim.schedule import longest_length
from gumun.pretrain.presets import UNUSED, Recipe
from gumun.pretrain.tokenization import CONFIG_FILE, copy_tokenizer, load_tokenizer, reads_morphemes

CARD = """\
---
language: ko
library_name: transformers
tags: [{objective}, gumun]
---
# {name}

A Korean {title} encoder, {origin} with gumun.

```python
from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("{name}")
model = AutoModel.from_pretrained("{name}")
states = model(**tokenizer("학생이 책을 읽는다", return_tensors="pt")).last_hidden_state
```

It was trained on sequences of up to {length} tokens.{text_note}

## Data
The sources' licences may bind what you do with this model.

{data}

## Settings
{settings}

## Scores
Losses are in nats, on text that was held out of training.

{scores}
"""
MORPHEME_NOTE = (
    " Its text had U+001F between the morphemes of each eojeol, as MeCab found them. The tokenizer"
    " removes that character, and gives most eojeols the same tokens without it."
)
SHAPE = ("embedding_width", "hidden_width", "layers", "heads", "layer_groups", "generator_width")


def export(
    objective: Objective,
    folder: Path,
    *,
    corpus: PackedCorpus,
    recipe: Recipe,
    start_from: Path | None,
    licences: Mapping[str, str | None],
    scores: Mapping[str, object],
) -> None:
    """Write the model with its heads, the tokenizer, a model card, and ELECTRA's generator."""
    length = max(longest_length(recipe), _trained_length(objective, start_from))
    models: dict[Path, PreTrainedModel] = {folder: objective.encoder}
    if isinstance(objective, Electra):
        models[folder / GENERATOR_FOLDER] = objective.generator
    card = _card(folder.name, corpus, recipe, start_from, licences, scores, length)
    try:
        for path, model in models.items():
            model.save_pretrained(path)
            copy_tokenizer(corpus.folder, path, max_length=length)
            for weights in path.glob("*.safetensors"):  # Written for their owner alone.
                shutil.copymode(path / CONFIG_FILE, weights)
        (folder / "README.md").write_text(card, encoding="utf-8")
    except (OSError, SafetensorError) as error:
        raise GumunError(
            f"cannot write {folder} ({error}): free some disk space and run again; "
            "training is not repeated"
        ) from error


def _trained_length(objective: Objective, start_from: Path | None) -> int:
    """The longest sequences of the earlier training, if there was any."""
    if not start_from:
        return 0
    positions, path = objective.encoder.config.max_position_embeddings, start_from / CONFIG_FILE
    config = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    return min(positions, config.get("model_max_length", positions))


def _card(
    name: str,
    corpus: PackedCorpus,
    recipe: Recipe,
    start_from: Path | None,
    licences: Mapping[str, str | None],
    scores: Mapping[str, object],
    length: int,
) -> str:
    data = [
        (
            source,
            licences.get(source) or "not given",
            f"{extent.documents:,}",
            f"{extent.held_out - extent.start:,}",
            recipe.weights.get(source, 1.0),
        )
        for source, extent in corpus.sources.items()
    ]
    unused = {"weights", *UNUSED[recipe.objective]}
    if start_from:
        unused |= {*SHAPE, "initialization"}
    if not recipe.long_share:
        unused |= {"long_share", "long_length", "long_learning_rate"}
    settings = [item for item in asdict(recipe).items() if item[0] not in unused]
    return CARD.format(
        name=name,
        objective=recipe.objective,
        title=recipe.objective.upper(),
        origin=f"continued from {markdown_code(start_from.name)}" if start_from else "pretrained",
        length=length,
        text_note=MORPHEME_NOTE if reads_morphemes(load_tokenizer(corpus.folder)) else "",
        data=markdown_table(("source", "licence", "documents", "tokens", "weight"), data),
        settings=markdown_table(("setting", "value"), settings),
        scores=markdown_table(("score", "value"), list(scores.items())),
    )
