"""Small layers that several scorers use."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout with one mask for all the eojeols of a sentence (Gal and Ghahramani 2016)."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, states: Tensor) -> Tensor:
        """states: [sentences, eojeols, width]."""
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.share)


class LSTM(nn.Module):
    """One layer, in fp32 under autocast too: bf16 is slower on a CPU."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width)

    def forward(self, states: Tensor, cell: Tensor | None = None) -> Tensor:
        """states: [eojeols, sentences, inputs]. cell: [1, sentences, width], to start from."""
        with torch.autocast(states.device.type, enabled=False):
            start = None if cell is None else (cell.float().tanh(), cell.float())
            return self.lstm(states.float(), start)[0]


class BiLSTM(nn.Module):
    """A BiLSTM over padded sentences. Reversing each by its own length keeps the fused kernels,
    which a packed sequence loses on a CPU.
    """

    def __init__(self, inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [inputs] + [2 * width] * (layers - 1)
        self.rightward = nn.ModuleList(LSTM(size, width) for size in sizes)
        self.leftward = nn.ModuleList(LSTM(size, width) for size in sizes)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """states: [sentences, eojeols, inputs]. Returns [sentences, eojeols, 2 × width]."""
        sentences, eojeols = (torch.arange(size, device=mask.device) for size in mask.shape)
        mirror = (mask.sum(1, keepdim=True) - 1 - eojeols).where(mask, eojeols)
        rows = mirror.T * mask.size(0) + sentences

        def reverse(states: Tensor) -> Tensor:
            return nn.functional.embedding(rows, states.flatten(0, 1))

        states = states.transpose(0, 1)
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            both = torch.cat([rightward(states), reverse(leftward(reverse(states)))], dim=-1)
            states = self.dropout(both.transpose(0, 1)).transpose(0, 1)
        return states.transpose(0, 1)


def select(states: Tensor, positions: Tensor) -> Tensor:
    """states: [sentences, eojeols, width]. positions: [sentences, n]. Returns the n states each."""
    starts = torch.arange(states.size(0), device=states.device)[:, None] * states.size(1)
    return nn.functional.embedding(starts + positions, states.flatten(0, 1))


def elu_layer(inputs: int, width: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), _ELU(), Dropout(dropout))


class _ELU(nn.ELU):
    """Spelt out for export, since ONNX Runtime's own operator is slower."""

    def forward(self, states: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            return super().forward(states)
        return states.maximum(states.clamp(max=0).exp() - 1)


class Attention(nn.Module):
    """`modifierᵀ U header`, with one U for each class. `affine` adds linear terms."""

    def __init__(self, width: int, classes: int, *, affine: bool) -> None:
        super().__init__()
        self.ones = int(affine)
        self.weight = nn.Parameter(torch.zeros(width + self.ones, classes, width + self.ones))
        # Adam moves all width² weights at once; unscaled, its first steps would saturate softmax.
        self.scale = width**-0.5

    def between_all(self, modifiers: Tensor, headers: Tensor) -> Tensor:
        """Both [sentences, eojeols, width]. Returns the first class's [sentences, words, heads]."""
        return self._project(modifiers)[:, :, 0] @ self._extend(headers).transpose(1, 2)

    def between_pairs(self, modifiers: Tensor, headers: Tensor) -> Tensor:
        """Both [sentences, eojeols, width], in pairs. Returns [sentences, words, classes]."""
        return (self._project(modifiers) @ self._extend(headers)[..., None]).squeeze(-1)

    def _project(self, modifiers: Tensor) -> Tensor:
        projected = (self.scale * self._extend(modifiers)) @ self.weight.flatten(1)
        return projected.reshape(*modifiers.shape[:2], *self.weight.shape[1:])

    def _extend(self, states: Tensor) -> Tensor:
        return nn.functional.pad(states, (0, self.ones), value=1.0)
