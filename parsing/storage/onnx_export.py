"""Export a parser to ONNX with int8 weights."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from gumun.base.morphemes import analyze
from gumun.parsing.inputs.batches import Batch, collate
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.storage.description import write_description
from gumun.parsing.storage.onnx_backend import ARCS_FILE, LABELS_FILE

_TRACED_SENTENCES = ("비가 온다", "우리는 어제 산 책을 함께 읽었다", "길이 멀다")
_SMALLEST_QUANTIZED = 4096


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
            helper.make_node(
                "Cast", [f"{name}.int8"], [f"{name}.steps"], to=onnx.TensorProto.FLOAT
            ),
            helper.make_node("Mul", [f"{name}.steps", f"{name}.scales"], [name]),
        ]
    for node in reversed(expansions):
        graph.node.insert(0, node)
