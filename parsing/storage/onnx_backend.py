"""An exported parser, run by ONNX Runtime: its description, arcs.onnx and labels.onnx."""

from pathlib import Path

import numpy as np
import onnxruntime

from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.inputs.batches import Array, Batch
from gumun.parsing.prediction import Labeller, Predictor
from gumun.parsing.storage.description import explain_damage, read_description

ARCS_FILE, LABELS_FILE = "arcs.onnx", "labels.onnx"


class OnnxBackend:
    """Two graphs, since the decoder runs between them. Both may be called from many threads."""

    batch_cost = 400  # So that a layer's states stay in a core's own cache.

    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Small matrices gain more from a process or thread each than from sharing one product.
        options.intra_op_num_threads = 1
        self._arcs, self._labels = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in (ARCS_FILE, LABELS_FILE)
        )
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
