"""Which checkpoints a pretraining may resume from, and writing them while it goes on."""

import hashlib
import json
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from gumun.base.checkpoints import Checkpoints, Identity, KeyedSettings, State
from gumun.pretrain.presets import Recipe

KEY_FORMAT = 1
KEYED = KeyedSettings(
    first=(
        *("objective", "embedding_width", "hidden_width", "layers", "heads", "layer_groups"),
        *("generator_width", "dropout", "initialization", "masking", "mask_share", "weights"),
        *("steps", "batch", "length", "learning_rate", "warmup_share", "betas"),
        *("long_share", "long_length", "long_learning_rate", "seed"),
    ),
    later={"order_weight": 1.0, "rivals": 0, "embedding_rate_share": 1.0, "bias_rate_share": 1.0},
)


def identify(recipe: Recipe, corpus_digest: str, start_from: Path | None, adopted: int) -> Identity:
    """Stored checkpoints are found by this key, so the way it is made must never change."""
    settings, inputs, start = KEYED.of(recipe), {"the packed corpus": corpus_digest}, b""
    if start_from:
        for path in sorted(start_from.rglob("*")):
            if path.suffix in (".safetensors", ".bin") or path.name == "config.json":
                with path.open("rb") as file:
                    start += hashlib.file_digest(file, "sha256").digest()
        inputs["the encoder in start_from"] = hashlib.sha256(start).hexdigest()
    described = [KEY_FORMAT, settings, corpus_digest]
    if adopted > 1:
        described.append(adopted)
    key = hashlib.sha256(json.dumps(described, sort_keys=True).encode() + start).hexdigest()[:16]
    return Identity("pretrain", key, settings, inputs, adopted)


class AsyncCheckpointer:
    """Writes one checkpoint at a time, from a copy. Leaving its context waits for the last."""

    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints, self._writer = checkpoints, ThreadPoolExecutor(1, "checkpoints")
        self._writing: Future[None] | None = None

    def save(self, step: int, state: State) -> None:
        """Returns once the state is copied to the host, and may change again."""
        self.wait()
        self._writing = self._writer.submit(self._checkpoints.save, step, _copy(state, {}))

    def check(self) -> None:
        """Raise the error of a write that has failed, so that no more work goes unsaved."""
        if self._writing and self._writing.done():
            self.wait()

    def wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._writer.shutdown()
        if not failure:
            self.wait()


def _copy(state: Any, copies: dict[object, Tensor]) -> Any:
    """Tied weights stay one tensor, so that the file holds them once."""
    if isinstance(state, Tensor):
        key = (state.data_ptr(), state.shape, state.stride())
        if key not in copies:
            copies[key] = state.to("cpu", copy=True)
        return copies[key]
    if isinstance(state, dict):
        return {name: _copy(value, copies) for name, value in state.items()}
    # What a list holds, such as a curve's points, is never changed.
    return state.copy() if isinstance(state, list) else state
