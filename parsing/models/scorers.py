"""The scorers: how each turns eojeol features into states for modifiers and for heads.

Each takes features [sentences, eojeols, inputs] and a mask [sentences, eojeols].
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gumun.parsing.models.layers import LSTM, BiLSTM, Dropout, Transformer, elu_layer, gather_states
from gumun.parsing.settings import NetworkSettings


class Representations(NamedTuple):
    """Each eojeol as a modifier and as a header, for arcs and for labels: [sentences, eojeols, *].

    The headers have one more state than there are eojeols where a scorer reads `<root>` first.
    """

    arc_modifiers: Tensor
    arc_headers: Tensor
    label_modifiers: Tensor
    label_headers: Tensor


class Context(nn.Module):
    """Between the features and a scorer's layers: a projection and a BiLSTM, each optional.

    Every gate of an LSTM reads all its inputs, so narrowing them first saves much of its time.
    """

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        layers, width = settings.lstm_layers, settings.lstm_width
        self.dropout = Dropout(settings.dropout)
        narrow = settings.projection_width
        self.projection = nn.Linear(inputs, narrow) if narrow else nn.Identity()
        inputs = narrow or inputs
        self.lstm = BiLSTM(inputs, width, layers, settings.dropout) if layers else None
        self.width = 2 * width if layers else inputs

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        features = self.projection(self.dropout(features))
        return self.lstm(features, mask) if self.lstm else features


class EluLayers(nn.Module):
    """One ELU layer for each state (Dozat and Manning 2017): Kim et al.'s (2020) baselines."""

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.context = Context(inputs, settings)
        widths = [settings.arc_width] * 2 + [settings.label_width] * 2
        self.layers = nn.ModuleList(
            elu_layer(self.context.width, width, settings.dropout) for width in widths
        )

    def forward(self, features: Tensor, mask: Tensor) -> Representations:
        states = self.context(features, mask)
        return Representations(*(layer(states) for layer in self.layers))


class SpecificAbstraction(nn.Module):
    """Two transformers that share nothing, with no layer after them (Kim et al. 2020).

    With `non-autoregressive`, their proposed next step, the header's is a decoder without a
    causal mask, which also attends to the modifier states.
    """

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.context = Context(inputs, settings)
        self.projection = nn.Linear(self.context.width, settings.arc_width)
        self.modifier = Transformer(settings)
        self.header = Transformer(settings, attends_memory=settings.scorer == "non-autoregressive")

    def forward(self, features: Tensor, mask: Tensor) -> Representations:
        states = self.projection(self.context(features, mask))
        modifiers = self.modifier(states, mask)
        headers = self.header(states, mask, modifiers)
        return Representations(modifiers, headers, modifiers, headers)


class Pointer(nn.Module):
    """The left-to-right pointer network (Lee et al. 2020).

    A BiLSTM reads `<root>` and the eojeols. An LSTM decoder, started from its last state, reads
    their features again, as in the paper, or else the BiLSTM's states, and points. No choice is
    fed back, so one pass scores every arc.
    """

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.root = nn.Parameter(torch.zeros(inputs))
        self.context = Context(inputs, settings)
        encoded, width, dropout = self.context.width, settings.lstm_width, settings.dropout
        self.start = nn.Linear(encoded, width)
        self.reads_features = settings.decoder_input == "features"
        read = inputs if self.reads_features else encoded
        self.decoder_input = elu_layer(read, max(1, width // 2), dropout)
        self.decoder = LSTM(max(1, width // 2), width)
        self.dropout = Dropout(dropout)
        self.arc_modifier = elu_layer(width, settings.arc_width, dropout)
        self.arc_header = elu_layer(encoded, settings.arc_width, dropout)
        self.label_modifier = elu_layer(width, settings.label_width, dropout)
        self.label_header = elu_layer(encoded, settings.label_width, dropout)

    def forward(self, features: Tensor, mask: Tensor) -> Representations:
        rooted = torch.cat([self.root.expand(mask.size(0), 1, -1), features], dim=1)
        encoded = self.context(rooted, nn.functional.pad(mask, (1, 0), value=True))
        cell = self.start(gather_states(encoded, mask.sum(1, keepdim=True))).transpose(0, 1)
        read = self.dropout(features) if self.reads_features else encoded[:, 1:]
        steps = self.decoder_input(read).transpose(0, 1)
        decoded = self.dropout(self.decoder(steps, cell).transpose(0, 1))
        return Representations(
            self.arc_modifier(decoded),
            self.arc_header(encoded),
            self.label_modifier(decoded),
            self.label_header(encoded),
        )
