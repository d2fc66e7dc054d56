"""Dynamic int8 quantisation of an encoder, which makes it up to twice as fast on a CPU.

A few channels of a trained encoder, and a few tokens, are many times larger than the rest, and one
scale for a whole batch would round the rest to nothing. So each channel's scale is split between
the input and the weights (SmoothQuant, Xiao et al. 2023), and each token has a scale of its own.
"""

import warnings
from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor, nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

# A channel that is small in the calibration sample may be larger in other text.
_MIN_PEAK = 0.5
_TINY = 1e-6


@torch.no_grad()
def quantize(encoder: nn.Module, read_sample: Callable[[], object]) -> None:
    """Change `encoder` in place. `read_sample` runs it on some text, to find the large channels."""
    peaks: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, given: tuple[Tensor, ...]) -> None:
        peak = given[0].abs().flatten(0, -2).amax(0)
        peaks[layer] = peak.maximum(peaks.get(layer, peak))

    layers = {name: part for name, part in encoder.named_modules() if isinstance(part, nn.Linear)}
    with ExitStack() as hooks:
        for layer in layers.values():
            hooks.enter_context(layer.register_forward_pre_hook(measure))
        read_sample()
    for name, layer in layers.items():
        if layer in peaks:
            encoder.set_submodule(name, _Int8Linear(layer, peaks[layer]))


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        weights = layer.weight.abs().amax(0).clamp(min=_TINY)
        self.shrink = (weights / peaks.clamp(min=_MIN_PEAK)).sqrt()
        self.bias = torch.zeros(()) if layer.bias is None else layer.bias
        self.product = _quantized_linear(layer.weight / self.shrink)

    def forward(self, states: Tensor) -> Tensor:
        states = states * self.shrink
        sizes = states.amax(-1, keepdim=True).maximum(-states.amin(-1, keepdim=True)) + _TINY
        return torch.addcmul(self.bias, self.product(states.div_(sizes)), sizes)


def _quantized_linear(weight: Tensor) -> nn.Module:
    """Packed for oneDNN where torch has it: no other engine uses a Xeon's matrix units."""
    layer = nn.Linear(weight.size(1), weight.size(0), bias=False, device="meta")
    layer.weight = nn.Parameter(weight)
    engines = torch.backends.quantized
    before = engines.engine
    engines.engine = "onednn" if "onednn" in engines.supported_engines else before
    try:
        with warnings.catch_warnings(action="ignore"):  # Torch would have us install torchao.
            return quantize_dynamic(nn.Sequential(layer), {nn.Linear: per_channel_dynamic_qconfig})
    finally:
        engines.engine = before
