"""Load a saved parser: an export with ONNX Runtime, and any other with torch."""

from pathlib import Path

import numpy as np

from gumun.base.errors import GumunError
from gumun.base.onnx_runtime import open_session
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.inputs.batches import Array, Batch
from gumun.parsing.prediction import Labeller, Predictor
from gumun.parsing.storage.description import (
    ARCS_FILE,
    DESCRIPTION_FILE,
    LABELS_FILE,
    explain_damage,
    read_description,
)

BUNDLED = Path(__file__).parent / "bundled"


class OnnxBackend:
    """Two graphs, since the decoder runs between them. Both may be called from many threads."""

    batch_cost = 400  # So that a layer's states stay in a core's own cache.

    def __init__(self, folder: Path) -> None:
        self._arcs, self._labels = map(open_session, (folder / ARCS_FILE, folder / LABELS_FILE))
        self._fields = [field.name for field in self._arcs.get_inputs()]

    def score(self, batch: Batch[Array]) -> tuple[Scores, Labeller]:
        inputs = {name: np.ascontiguousarray(getattr(batch, name)) for name in self._fields}
        scores, modifiers, headers = self._arcs.run(None, inputs)

        def label(heads: Indices) -> Indices:
            states = {"modifiers": modifiers, "headers": headers, "heads": heads}
            return self._labels.run(None, states)[0]

        return scores, label


def load_exported(folder: Path) -> Predictor:
    description = read_description(folder)
    with explain_damage(folder):
        return description.predictor(OnnxBackend(folder))


def load_predictor(folder: Path) -> Predictor:
    """Load a parser. If a release replaces its folder meanwhile, load it again."""
    while True:
        before = folder_version(folder)
        try:
            predictor = _load(folder)
        except (GumunError, OSError):
            if folder_version(folder) == before:
                raise
        else:
            if folder_version(folder) == before:
                return predictor


def folder_version(folder: Path) -> tuple[int, int] | None:
    """Changes when the folder is replaced. The time counts too, since inodes are soon reused."""
    try:
        return folder.stat().st_ino, (folder / DESCRIPTION_FILE).stat().st_mtime_ns
    except OSError:
        return None


def _load(folder: Path) -> Predictor:
    # A folder that holds no parser is refused without waiting for torch.
    if (folder / ARCS_FILE).is_file() or not (folder / DESCRIPTION_FILE).is_file():
        return load_exported(folder)
    from gumun.parsing.storage.weights import load_parser

    return load_parser(folder)[0]
