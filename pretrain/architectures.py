"""The kinds of encoder that gumun can train and export, told from config.json without torch."""

import json
from pathlib import Path

from gumun.base.errors import GumunError, require

# By `model_type`. RoBERTa keeps two of its positions for padding.
RESERVED_POSITIONS = {
    **dict.fromkeys(["bert", "distilbert", "electra", "albert"], 0),
    **dict.fromkeys(["roberta", "xlm-roberta"], 2),
    **dict.fromkeys(["deberta", "deberta-v2", "modernbert"], 0),
}


def check_architecture(folder: Path, name: str) -> str:
    """The `model_type` of the encoder in `folder`, which messages call `name`."""
    try:
        kind = str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GumunError(
            f"{name} is not an encoder's folder; it needs a config.json that names its model_type"
        ) from error
    require(
        kind in RESERVED_POSITIONS,
        f"{name} holds a {kind}: use one of {', '.join(RESERVED_POSITIONS)}",
    )
    return kind
