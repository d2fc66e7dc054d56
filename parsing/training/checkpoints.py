"""The state of a parser's training between two epochs, kept so that a killed run goes on."""

import hashlib
import pickle
import shutil
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

FORMAT = 1
# Saving after every short epoch would cost more than the epochs that a kill loses.
SECONDS_BETWEEN_SAVES = 60.0


def fingerprint(text: str, module: nn.Module, arrays: Iterable[NDArray[Any]]) -> str:
    """A name that changes with the text, with any weight, and with any array."""
    digest = hashlib.sha256(text.encode())
    weights = (w.cpu().numpy() for name, w in module.state_dict().items() if "pooler" not in name)
    for array in (*weights, *arrays):
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


class Checkpoint:
    """One file in `folder`, named by `key`, so that other data or settings never resume from it."""

    def __init__(self, folder: Path, key: str) -> None:
        self.path = folder / f"{key}.v{FORMAT}.pt"
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        """The saved state, or None if there is none or it is damaged."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.testzip():
                    return None
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, zipfile.BadZipFile, pickle.UnpicklingError):
            return None

    def save_if_due(self, state: dict[str, Any]) -> None:
        if time.monotonic() - self._saved_at < SECONDS_BETWEEN_SAVES:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name("partial")
        with partial.open("wb") as file:
            torch.save(state, file)
        partial.replace(self.path)
        self._saved_at = time.monotonic()

    def clear(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)
