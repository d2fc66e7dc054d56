"""Eojeol features, concatenated: an encoder, vectors, morphemes, tags and a character CNN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from gumun.base.errors import require
from gumun.parsing.inputs.batches import NO_PIECE, Batch
from gumun.parsing.inputs.lexicon import PADDING, UNKNOWN, Lexicon
from gumun.parsing.models.losses import FORBIDDEN
from gumun.parsing.settings import FeatureSettings

if TYPE_CHECKING:  # transformers takes seconds to import, and not every parser has an encoder.
    from transformers import PreTrainedModel


def hidden_states(encoder: PreTrainedModel, ids: Tensor) -> tuple[Tensor, ...]:
    """ids: [windows, pieces], padded with NO_PIECE. Returns [windows, pieces, width] a layer."""
    present = ids != NO_PIECE
    ids = ids.where(present, encoder.config.pad_token_id or 0)
    mask = present.long()
    if not encoder.config.model_type.startswith(("deberta", "modernbert")):
        # Given the plain mask, transformers asks whether it is all ones, and so waits for a GPU.
        mask = ~present[:, None, None] * FORBIDDEN
    return encoder(ids, attention_mask=mask, output_hidden_states=True).hidden_states


class EncoderFeature(nn.Module):
    """Each eojeol's first and last piece, in a learned mean of the encoder's last layers."""

    def __init__(self, encoder: PreTrainedModel, settings: FeatureSettings) -> None:
        super().__init__()
        self.config = encoder.config
        require(
            settings.encoder_layers <= self.config.num_hidden_layers + 1,
            f"the encoder has only {self.config.num_hidden_layers} layers: lower encoder_layers",
        )
        self.encoder = encoder.requires_grad_(settings.freeze != "encoder")
        encoder.get_input_embeddings().requires_grad_(settings.freeze == "nothing")
        self.mix = nn.Parameter(torch.zeros(settings.encoder_layers))
        self.width: int = 2 * self.config.hidden_size

    def forward(self, batch: Batch[Tensor]) -> Tensor:
        """Returns [sentences, eojeols, width]."""
        states = self.read(batch) if batch.states is None else batch.states
        return (states * self.mix.softmax(0)[:, None]).sum(2)

    def read(self, batch: Batch[Tensor]) -> Tensor:
        """Run the encoder. Returns [sentences, eojeols, layers, width]."""
        assert batch.piece_ids is not None and batch.piece_ends is not None
        layers = hidden_states(self.encoder, batch.piece_ids)[-len(self.mix) :]
        window, place = batch.piece_ends.unbind(-1)
        return torch.stack([layer[window, place].flatten(2) for layer in layers], dim=2)


class EojeolFeatures(nn.Module):
    """The features that the settings ask for. `vectors` [lexicon.vectors, width] stay fixed."""

    def __init__(
        self,
        settings: FeatureSettings,
        lexicon: Lexicon,
        encoder: EncoderFeature | None,
        vectors: Tensor | None,
    ) -> None:
        super().__init__()
        slots = len(settings.slots)
        self.parts = nn.ModuleDict()
        self.width = 0
        if encoder is not None:
            self._add("encoder", encoder, encoder.width)
        if vectors is not None:
            fixed = nn.Embedding.from_pretrained(vectors)
            self._add("vectors", SlotFeature("vectors", fixed), slots * vectors.size(1))
        if width := settings.morpheme_width:
            learned = _embedding(len(lexicon.morphemes), width)
            dropout = settings.morpheme_dropout
            self._add("morphemes", SlotFeature("morphemes", learned, dropout), slots * width)
        if width := settings.tag_width:
            learned = _embedding(len(lexicon.tags), width)
            self._add("tags", SlotFeature("tags", learned), slots * width)
        if width := settings.character_width:
            self._add("characters", CharacterCNN(len(lexicon.characters), width), width)

    def _add(self, name: str, part: nn.Module, width: int) -> None:
        self.parts[name] = part
        self.width += width

    @property
    def encoder(self) -> EncoderFeature | None:
        return getattr(self.parts, "encoder", None)

    def encoder_configuration(self) -> dict[str, Any]:
        """What `empty_encoder` takes; empty if there is no encoder."""
        config = self.encoder.config.to_dict() if self.encoder else {}
        return {key: value for key, value in config.items() if not key.startswith("_")}

    def forward(self, batch: Batch[Tensor]) -> Tensor:
        """Returns [sentences, eojeols, width]."""
        return torch.cat([part(batch) for part in self.parts.values()], dim=-1)


class SlotFeature(nn.Module):
    """The embeddings of one field of a batch. Training replaces some ids by UNKNOWN."""

    def __init__(self, field: str, embedding: nn.Embedding, id_dropout: float = 0.0) -> None:
        super().__init__()
        self.field, self.embedding, self.id_dropout = field, embedding, id_dropout

    def forward(self, batch: Batch[Tensor]) -> Tensor:
        ids = getattr(batch, self.field)
        if self.training and self.id_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.id_dropout
            ids = ids.masked_fill(dropped, UNKNOWN)
        return self.embedding(ids).flatten(2)


class CharacterCNN(nn.Module):
    """A convolution over three characters, max-pooled over each eojeol."""

    def __init__(self, characters: int, width: int) -> None:
        super().__init__()
        self.embedding = _embedding(characters, max(1, width // 2))
        self.filters = nn.Conv1d(self.embedding.embedding_dim, width, kernel_size=3, padding=1)

    def forward(self, batch: Batch[Tensor]) -> Tensor:
        # All the eojeols as the rows of one image: ONNX Runtime is slow on many small ones.
        image = self.embedding(batch.characters.flatten(0, 1))[None].permute(0, 3, 1, 2)
        weight, bias = self.filters.weight[:, :, None], self.filters.bias
        responses = nn.functional.conv2d(image, weight, bias, padding=(0, 1))
        return responses.amax(-1)[0].T.tanh().reshape(*batch.mask.shape, -1)


def _embedding(entries: int, width: int) -> nn.Embedding:
    """Initialised small, so that the few updates of a rare entry outweigh its random start."""
    embedding = nn.Embedding(entries, width, padding_idx=PADDING)
    with torch.no_grad():
        embedding.weight *= 0.2
    return embedding
