"""What decides an encoder's weights, and so which checkpoints its training may resume from."""

import hashlib
import json
from pathlib import Path

from gumun.base.identity import Identity, KeyedSettings
from gumun.pretrain.presets import Recipe

KEY_FORMAT = 1
KEYED = KeyedSettings(
    first=(
        *("objective", "embedding_width", "hidden_width", "layers", "heads", "layer_groups"),
        *("generator_width", "dropout", "initialization", "masking", "mask_share", "weights"),
        *("steps", "batch", "length", "learning_rate", "warmup_share", "betas"),
        *("long_share", "long_length", "long_learning_rate", "seed"),
    ),
    later={"order_weight": 1.0, "rivals": 0, "embedding_rate_share": 1.0},
)


def identify(recipe: Recipe, corpus_digest: str, start_from: Path | None, adopted: int) -> Identity:
    """Stored checkpoints are found by this key, so the way it is made must never change."""
    settings, inputs, start = KEYED.of(recipe), {"the packed corpus": corpus_digest}, b""
    for path in sorted(start_from.rglob("*")) if start_from else []:
        if path.suffix in (".safetensors", ".bin") or path.name == "config.json":
            with path.open("rb") as file:
                start += hashlib.file_digest(file, "sha256").digest()
    if start_from:
        inputs["the encoder in start_from"] = hashlib.sha256(start).hexdigest()
    described = [KEY_FORMAT, settings, corpus_digest, *([adopted] if adopted > 1 else [])]
    key = hashlib.sha256(json.dumps(described, sort_keys=True).encode() + start).hexdigest()[:16]
    return Identity("pretrain", key, settings, inputs, adopted)
