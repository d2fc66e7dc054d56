"""The layers that the scorers are made of: LSTMs, a transformer and biaffine attention."""

import torch
from torch import Tensor, nn

from gumun.parsing.settings import NetworkSettings


class Dropout(nn.Module):
    """Dropout with one mask for all the eojeols of a sentence (Gal and Ghahramani 2016)."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        """states: [sentences, eojeols, width]."""
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.rate)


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


def gather_states(states: Tensor, positions: Tensor) -> Tensor:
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


class Biaffine(nn.Module):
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


class Transformer(nn.Module):
    """Pre-norm layers. With `attends_memory`, each also reads the states of another stack.

    Torch's own layers export to ONNX for one sentence length only.
    """

    def __init__(self, settings: NetworkSettings, *, attends_memory: bool = False) -> None:
        super().__init__()
        count = settings.transformer_layers
        self.layers = nn.ModuleList(
            _TransformerLayer(settings, attends_memory) for _ in range(count)
        )
        self.norm = nn.LayerNorm(settings.arc_width)

    def forward(self, states: Tensor, mask: Tensor, memory: Tensor | None = None) -> Tensor:
        """states, memory: [sentences, eojeols, width]. mask: [sentences, eojeols]."""
        for layer in self.layers:
            states = layer(states, mask, memory)
        return self.norm(states)


class _TransformerLayer(nn.Module):
    def __init__(self, settings: NetworkSettings, attends_memory: bool) -> None:
        super().__init__()
        width, self.dropout = settings.arc_width, nn.Dropout(settings.transformer_dropout)
        self.own = _MultiHeadAttention(settings)
        self.other = _MultiHeadAttention(settings) if attends_memory else None
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, states: Tensor, mask: Tensor, memory: Tensor | None) -> Tensor:
        states = states + self.dropout(self.own(states, mask))
        if self.other:
            states = states + self.dropout(self.other(states, mask, memory))
        return states + self.dropout(self.feed_forward(states))


class _MultiHeadAttention(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width, self.heads = settings.arc_width, settings.attention_heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, states: Tensor, mask: Tensor, memory: Tensor | None = None) -> Tensor:
        states = self.norm(states)
        read = states if memory is None else memory
        query, key, value = map(
            self._by_head, (self.query(states), self.key(read), self.value(read))
        )
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return self.output(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, states: Tensor) -> Tensor:
        """Returns [sentences, heads, eojeols, width / heads]."""
        return states.reshape(*states.shape[:2], self.heads, -1).transpose(1, 2)
