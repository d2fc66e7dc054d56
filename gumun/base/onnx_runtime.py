"""Open a graph in ONNX Runtime."""

from pathlib import Path

import onnxruntime


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """A session on the CPU, which many threads may call at once."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Small matrices gain more from a process or thread each than from sharing one product.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
