"""Saved vectors: vectors.json lists the `form/TAG` keys, and vectors.npy has a row for each."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumun.base.errors import GumunError, require

FORMAT = 1
KEYS_FILE, TABLE_FILE = "vectors.json", "vectors.npy"


def save_vectors(keys: Sequence[str], table: NDArray[np.float32], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / TABLE_FILE, table)
    text = json.dumps({"format": FORMAT, "keys": keys}, ensure_ascii=False)
    (folder / KEYS_FILE).write_text(text + "\n", encoding="utf-8")


def load_vectors(folder: Path) -> tuple[list[str], NDArray[np.float32]]:
    """The keys, and their vectors: [keys, dimensions]."""
    try:
        saved = json.loads((folder / KEYS_FILE).read_text(encoding="utf-8"))
        require(saved["format"] <= FORMAT, f"{folder} was saved by a later gumun; upgrade")
        return saved["keys"], np.load(folder / TABLE_FILE)
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise GumunError(f"{folder} holds no vectors; name one under models/vectors") from error
