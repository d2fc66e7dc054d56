"""Export a parser to ONNX with int8 weights, and read those weights back into torch."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from gumun.base.morphemes import analyze
from gumun.parsing.inputs.batches import Array, Batch, collate
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.storage.description import ARCS_FILE, LABELS_FILE, write_description

_TRACED_SENTENCES = ("비가 온다", "우리는 어제 산 책을 함께 읽었다", "길이 멀다")
_SMALLEST_QUANTIZED = 4096
_OWN, _FOLDED = "network.", "onnx::"
_LSTM_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_TORCH_GATES = (0, 2, 3, 1)


class _Traced(nn.Module):
    """A function of a network's weights, as the module that the exporter asks for."""

    def __init__(self, network: Network, function: Callable[..., object]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *inputs: Tensor) -> object:
        return self.function(*inputs)


def export_parser(predictor: Predictor, network: Network, folder: Path) -> None:
    """Write the folder that `load_exported` opens."""
    examples = predictor.indexer(analyze([text.split() for text in _TRACED_SENTENCES]))
    fields = collate(examples).convert(torch.tensor)._asdict()
    inputs = {name: field for name, field in fields.items() if field is not None}

    def arcs(*fields: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        scores, roles = network(Batch(*fields))
        return scores.log_softmax(-1), roles.label_modifiers, roles.label_headers

    def labels(modifiers: Tensor, headers: Tensor, heads: Tensor) -> Tensor:
        return network.label_scores(modifiers, headers, heads).argmax(-1)

    scores, modifiers, headers = arcs(*inputs.values())
    states = {"modifiers": modifiers, "headers": headers, "heads": scores.argmax(-1)}
    write_description(predictor, folder, network.features.encoder_configuration())
    _export(_Traced(network, arcs), inputs, folder / ARCS_FILE)
    _export(_Traced(network, labels), states, folder / LABELS_FILE)


def _export(module: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
    graph = io.BytesIO()
    # The tracing exporter, since torch.export fixes the length that an LSTM reads.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: {0: f"{name}_rows", 1: f"{name}_columns"} for name in inputs},
            opset_version=18,
            dynamo=False,
            do_constant_folding=False,  # So that weights keep their names. Loading folds them.
        )
    model = onnx.load_from_string(graph.getvalue())
    _quantize(model.graph)
    onnx.save(model, path)


def _quantize(graph: onnx.GraphProto) -> None:
    """Store each matrix as int8 with a scale a row, which the runtime expands once, on loading.

    Activations stay in fp32. Their int8 scale would come from the whole batch, and a sentence's
    tree would then depend on its neighbours.
    """
    expansions: list[onnx.NodeProto] = []
    for tensor in list(graph.initializer):
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        if weights.dtype != np.float32 or weights.ndim < 2 or weights.size < _SMALLEST_QUANTIZED:
            continue
        axes: Sequence[int] = [-1] if weights.shape[-1] >= 8 else range(1, weights.ndim)
        scales = np.abs(weights).max(tuple(axes), keepdims=True).clip(1e-12) / 127
        steps = np.round(weights / scales).astype(np.int8)
        tensor.CopyFrom(numpy_helper.from_array(steps, f"{name}.int8"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        expansions += [
            helper.make_node("Cast", [f"{name}.int8"], [f"{name}.steps"], to=TensorProto.FLOAT),
            helper.make_node("Mul", [f"{name}.steps", f"{name}.scales"], [name]),
        ]
    for node in reversed(expansions):
        graph.node.insert(0, node)


def weights_from_onnx(folder: Path) -> dict[str, Tensor]:
    """A network's weights, dequantised from its export."""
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
    """Format 1 stored some weights folded and unnamed. Recover their names from adjacent nodes."""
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
            for name, part in zip(_LSTM_WEIGHTS, parts, strict=True):
                gates = np.split(part, 4)
                yield f"{layer}.{name}_l0", np.concatenate([gates[n] for n in _TORCH_GATES])
