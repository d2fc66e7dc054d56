"""Writing an encoder as a folder that plain transformers loads."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel

from gumun.base.errors import GumunError
from gumun.base.markdown import markdown_code, markdown_table
from gumun.pretrain.continuing import trained_length
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import GENERATOR_FOLDER, dropout_settings
from gumun.pretrain.modeling.objectives import Electra, Objective
from gumun.pretrain.presets import UNUSED, Recipe
from gumun.pretrain.tokenization import CONFIG_FILE, copy_tokenizer, load_tokenizer, reads_morphemes

CARD = """\
---
language: ko
library_name: transformers
tags: [{kind}, gumun]
---
# {name}

A Korean encoder of type `{kind}`, {origin} with gumun.

```python
{imports}from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("{name}")
model = AutoModel.from_pretrained("{name}")
states = model(**tokenizer({text}, return_tensors="pt")).last_hidden_state
```

{text_note}
It was trained on up to {length} tokens at a time. Pipelines and `truncation=True` cut text there.

## Data
The sources' licences may bind what you do with this model. The last two columns give the
masked-token loss on each source's held-out text.

{data}

## Settings
{settings}

## Scores
Losses are in nats, on text that was held out of training.

{scores}
"""
_TEXT = '"학생이 책을 읽는다"'
RAW = {"imports": "", "text": _TEXT, "text_note": "It reads text as it is written."}
SEGMENTED = {
    "imports": "from gumun import segment\n",
    "text": f"segment({_TEXT})",
    "text_note": "It reads text with U+001F between morphemes, so pass yours through `segment`.",
}
# Fine-tuning needs some, even where pretraining had none.
DEFAULT_DROPOUT = 0.1
SHAPE = ("embedding_width", "hidden_width", "layers", "heads", "layer_groups", "generator_width")


def export(
    objective: Objective,
    folder: Path,
    *,
    corpus: PackedCorpus,
    recipe: Recipe,
    start_from: Path | None,
    licences: Mapping[str, str | None],
    scores: Mapping[str, Any],
) -> None:
    """Write the model with its heads, the tokenizer, a model card, and ELECTRA's generator."""
    length = max(recipe.longest_length, trained_length(start_from) if start_from else 0)
    models: dict[Path, PreTrainedModel] = {folder: objective.encoder}
    if isinstance(objective, Electra):
        models[folder / GENERATOR_FOLDER] = objective.generator
    kind = objective.encoder.config.model_type
    card = _card(folder.name, kind, corpus, recipe, start_from, licences, scores, length)
    try:
        for path, model in models.items():
            model.config.update(dropout_settings(kind, recipe.dropout or DEFAULT_DROPOUT))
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


def _card(
    name: str,
    kind: str,
    corpus: PackedCorpus,
    recipe: Recipe,
    start_from: Path | None,
    licences: Mapping[str, str | None],
    scores: Mapping[str, Any],
    length: int,
) -> str:
    losses = scores["sources"]
    data = [
        (
            source,
            licences.get(source) or "not given",
            f"{extent.documents:,}",
            f"{extent.held_out - extent.start:,}",
            recipe.weights.get(source, 1.0),
            *(losses.get(source, {}).get(when, "") for when in ("before", "after")),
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
        kind=kind,
        origin=f"continued from {markdown_code(start_from.name)}" if start_from else "pretrained",
        length=length,
        data=markdown_table(
            ("source", "licence", "documents", "tokens", "weight", "before", "after"), data
        ),
        settings=markdown_table(("setting", "value"), settings),
        scores=markdown_table(("score", "value"), [s for s in scores.items() if s[0] != "sources"]),
        **(SEGMENTED if reads_morphemes(load_tokenizer(corpus.folder)) else RAW),
    )
