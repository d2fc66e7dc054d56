"""What decides a parser's weights, and so which checkpoints its training may resume from."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from gumun.base.checkpoints import Identity, KeyedSettings
from gumun.base.morphemes import Analysis
from gumun.parsing.settings import INPUTS, ParserSettings
from gumun.parsing.silver.trees import SilverTree
from gumun.parsing.treebanks.tree import Tree

KEY_FORMAT = 2
# Inputs are keyed by their content, not by their paths.
KEYED = KeyedSettings(first=("decoder", "beam"), ignored=(*INPUTS, "start_from"))
KEYED_SECTIONS = {
    "features": KeyedSettings(
        first=(
            *("morpheme_width", "tag_width", "character_width", "slots", "analysis"),
            *("encoder_layers", "freeze", "morpheme_dropout"),
        ),
        later={"reranker": False, "encoder_depth": None},
    ),
    "network": KeyedSettings(
        first=(
            *("scorer", "lstm_layers", "lstm_width", "arc_width", "label_width"),
            *("transformer_layers", "attention_heads", "dropout", "transformer_dropout"),
            "distances",
        ),
        later={"projection_width": 0, "decoder_input": "states"},
    ),
    "training": KeyedSettings(
        first=(
            *("loss", "margin", "mgp_steps", "mask_leftward", "epochs", "most_steps", "patience"),
            *("stop_on", "batch", "learning_rate", "encoder_learning_rate", "betas", "clip"),
            *("schedule", "averaging", "gold_repeats", "seed"),
        ),
        later={"soft_targets": False},
    ),
}
_IGNORED_FILES = ("README.md", "lineage.json")


def identify(
    settings: ParserSettings,
    sides: dict[str, Sequence[Tree]],
    analyses: Iterable[Sequence[Analysis]],
    adopted: int,
) -> Identity:
    """Stored checkpoints are found by this key, so the way it is made must never change."""
    values = KEYED.of(settings)
    for section, keyed in KEYED_SECTIONS.items():
        values |= {f"{section}.{k}": v for k, v in keyed.of(getattr(settings, section)).items()}
    inputs = {
        f"the {side} trees": _digest((t.forms, t.heads, t.labels, t.morphemes) for t in trees)
        for side, trees in sides.items()
    }
    inputs["the trees' morphemes"] = _digest(analyses)
    for name in ("encoder", "vectors", "start_from"):
        if (folder := getattr(settings, name)) != "none":
            inputs[f"the {name}"] = _digest(map(_read, _model_files(Path(folder))))
    if settings.training.soft_targets:
        silver = (t for trees in sides.values() for t in trees if isinstance(t, SilverTree))
        inputs["the teacher's marginals"] = _digest(tree.alternatives for tree in silver)
    key = _digest([KEY_FORMAT, values, inputs, adopted])[:16]
    return Identity("train", key, values, inputs, adopted)


def v1_checkpoint_name(
    settings: ParserSettings,
    trees: list[Tree],
    gold: int,
    dev: Sequence[Tree],
    untrained: nn.Module,
) -> str:
    """The file in which the first release kept this run. It hashed the settings' `repr`."""

    def as_repr(section: object, values: Iterable[tuple[str, object]]) -> str:
        return f"{type(section).__name__}({', '.join(f'{k}={v}' for k, v in values)})"

    reprs = {name: repr(getattr(settings, name)) for name in INPUTS}
    for name, keyed in KEYED_SECTIONS.items():
        section = getattr(settings, name)
        reprs[name] = as_repr(section, ((k, repr(v)) for k, v in keyed.of(section).items()))
    reprs |= {name: repr(value) for name, value in KEYED.of(settings).items()}
    text = f"({as_repr(settings, reprs.items())}, {trees!r}, {gold}, {dev!r})"
    return f"{fingerprint(text, untrained, [])}.v1.pt"


def fingerprint(text: str, module: nn.Module, arrays: Iterable[NDArray[Any]]) -> str:
    """A name that changes with the text, with any weight, and with any array."""
    digest = hashlib.sha256(text.encode())
    weights = (w.cpu().numpy() for name, w in module.state_dict().items() if "pooler" not in name)
    for array in (*weights, *arrays):
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _digest(items: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in items:
        digest.update(json.dumps(item, sort_keys=True).encode())
    return digest.hexdigest()


def _model_files(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.glob("[!.]*")) if path.is_file())
    return [path for path in files if path.name not in _IGNORED_FILES]


def _read(path: Path) -> tuple[str, object]:
    if path.name == "config.json":
        return path.name, json.loads(path.read_bytes()) | {"transformers_version": None}
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()
