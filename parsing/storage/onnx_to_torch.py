"""Read a network's weights back from its export, as near as int8 has kept them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from gumun.parsing.inputs.batches import Array
from gumun.parsing.storage.onnx_backend import ARCS_FILE, LABELS_FILE

_OWN, _FOLDED = "network.", "onnx::"
_TORCH_GATES = (0, 2, 3, 1)


def weights_from_onnx(folder: Path) -> dict[str, Tensor]:
    weights: dict[str, Array] = {}
    for file in (ARCS_FILE, LABELS_FILE):
        graph = onnx.load(folder / file).graph
        stored = _constants(graph)
        weights |= {**stored, **dict(_unfolded(graph, stored))}
    own = (name for name in weights if name.startswith(_OWN))
    return {name.removeprefix(_OWN): torch.tensor(weights[name]).contiguous() for name in own}


def _constants(graph: onnx.GraphProto) -> dict[str, Array]:
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for name in [name.removesuffix(".int8") for name in stored if name.endswith(".int8")]:
        stored[name] = stored.pop(f"{name}.int8") * stored.pop(f"{name}.scales")
    for node in graph.node:  # Of equal weights, the exporter stores one.
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    return stored


def _unfolded(graph: onnx.GraphProto, stored: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """Format 1 has some weights in ONNX's layout and without names, but their neighbours tell."""
    added = {a: b for n in graph.node if n.op_type == "Add" for a, b in (n.input[::-1], n.input)}
    for node in graph.node:
        if len(node.input) < 2 or node.input[1] not in stored or _FOLDED not in node.input[1]:
            continue
        weight = stored[node.input[1]]
        if node.op_type == "MatMul":
            yield added[node.output[0]].removesuffix("bias") + "weight", weight.T
        elif node.op_type == "Conv":
            yield node.input[2].removesuffix("bias") + "weight", weight[:, :, 0]
        elif node.op_type == "LSTM":
            layer = ".".join(node.name.split("/")[1:-1])
            parts = weight[0], stored[node.input[2]][0], *np.split(stored[node.input[3]][0], 2)
            for name, part in zip(
                ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), parts, strict=True
            ):
                gates = np.split(part, 4)
                yield f"{layer}.{name}_l0", np.concatenate([gates[n] for n in _TORCH_GATES])
