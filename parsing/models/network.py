"""A parser's network: features, a scorer, then biaffine attention for arcs and for labels."""

import torch
from torch import Tensor, nn

from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.inputs.batches import BATCH_COST, Array, Batch
from gumun.parsing.inputs.lexicon import Lexicon
from gumun.parsing.models.features import EncoderFeature, EojeolFeatures
from gumun.parsing.models.layers import Biaffine, gather_states
from gumun.parsing.models.losses import FORBIDDEN, NO_LABEL, arc_loss, soft_arc_loss
from gumun.parsing.models.scorers import EluLayers, Pointer, Representations, SpecificAbstraction
from gumun.parsing.prediction import Labeller
from gumun.parsing.settings import ParserSettings, Scorer, TrainingSettings

_SCORERS: dict[Scorer, type[nn.Module]] = {
    "biaffine": EluLayers,
    "bilinear": EluLayers,
    "specific-abstraction": SpecificAbstraction,
    "non-autoregressive": SpecificAbstraction,
    "pointer": Pointer,
}
_MAX_DISTANCE = 16
_GPU_BATCH_COST = 16_384


class Network(nn.Module):
    """Heads count from 0 here, and the root points at itself."""

    def __init__(
        self,
        parser: ParserSettings,
        lexicon: Lexicon,
        encoder: EncoderFeature | None,
        vectors: Tensor | None,
    ) -> None:
        super().__init__()
        settings = parser.network
        self.features = EojeolFeatures(parser.features, lexicon, encoder, vectors)
        # Saved weights are named after this attribute.
        self.roles = _SCORERS[settings.scorer](self.features.width, settings)
        shares_states = isinstance(self.roles, SpecificAbstraction)
        label_width = settings.arc_width if shares_states else settings.label_width
        affine = settings.scorer in ("biaffine", "pointer")
        self.arc_attention = Biaffine(settings.arc_width, 1, affine=affine)
        self.label_attention = Biaffine(label_width, len(lexicon.labels), affine=affine)
        distances = 2 * _MAX_DISTANCE + 1
        self.distances = nn.Linear(settings.arc_width, distances) if settings.distances else None
        self.rightward = parser.training.mask_leftward and parser.decoder != "spanning"
        self.root_label = lexicon.labels.index(lexicon.root_label) if lexicon.root_label else None

    @property
    def batch_cost(self) -> int:
        return _GPU_BATCH_COST if self.arc_attention.weight.is_cuda else BATCH_COST

    def move(self, device: torch.device) -> None:
        """Go to `device`, with the attention that is quickest there."""
        self.to(device)
        if self.features.encoder:
            from gumun.parsing.models.pretrained import choose_attention

            choose_attention(self, device)

    def tensor(self, array: Array) -> Tensor:
        """`array`, on the network's device. The host does not wait for a copy of pinned memory."""
        tensor, device = torch.from_numpy(array), self.arc_attention.weight.device
        return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)

    def forward(self, batch: Batch[Tensor]) -> tuple[Tensor, Representations]:
        """Returns arc scores [sentences, words, heads] in fp32, and the states to label with."""
        roles = self.roles(self.features(batch), batch.mask)
        positions = torch.arange(batch.mask.size(1), device=batch.mask.device)
        offsets = positions - positions[:, None]
        scores = self.arc_attention.between_all(roles.arc_modifiers, roles.arc_headers).float()
        if isinstance(self.roles, Pointer):
            scores = scores[..., 1:].where(offsets != 0, scores[..., :1])
        if self.distances:
            buckets = offsets.clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
            by_distance = self.distances(roles.arc_modifiers)
            scores = scores + by_distance.gather(2, buckets.expand_as(scores))
        return scores.where(self._possible_heads(batch.mask, offsets), FORBIDDEN), roles

    def label_scores(self, modifiers: Tensor, headers: Tensor, heads: Tensor) -> Tensor:
        """Takes label states, and heads [sentences, words]. Returns [sentences, words, labels]."""
        is_root = heads == torch.arange(heads.size(1), device=heads.device)
        if isinstance(self.roles, Pointer):
            heads = (heads + 1).where(~is_root, 0)
        scores = self.label_attention.between_pairs(
            modifiers, gather_states(headers, heads)
        ).float()
        if self.root_label is None:
            return scores
        is_root_label = torch.arange(scores.size(2), device=heads.device) == self.root_label
        return scores.where(is_root[..., None] == is_root_label, FORBIDDEN)

    def loss(
        self,
        batch: Batch[Tensor],
        heads: Tensor,
        labels: Tensor,
        settings: TrainingSettings,
        soft_targets: Tensor | None = None,
    ) -> Tensor:
        """The loss of arcs, plus that of labels on the gold arcs, summed over eojeols.

        `soft_targets` [sentences, words, heads], if given, replace the gold arcs.
        """
        scores, roles = self(batch)
        found = self.label_scores(roles.label_modifiers, roles.label_headers, heads).flatten(0, 1)
        label_loss = nn.functional.cross_entropy(
            found, labels.flatten(), ignore_index=NO_LABEL, reduction="sum"
        )
        if soft_targets is not None:
            return soft_arc_loss(scores, soft_targets, batch.mask, settings) + label_loss
        return arc_loss(scores, heads, batch.mask, settings) + label_loss

    @torch.no_grad()
    def score(self, batch: Batch[Array]) -> tuple[Scores, Labeller]:
        """Serve as a predictor's backend."""
        scores, roles = self(batch.convert(self.tensor))

        @torch.no_grad()
        def label(heads: Indices) -> Indices:
            found = self.label_scores(
                roles.label_modifiers, roles.label_headers, self.tensor(heads)
            )
            return found.argmax(-1).cpu().numpy()

        return scores.log_softmax(-1).cpu().numpy(), label

    def _possible_heads(self, mask: Tensor, offsets: Tensor) -> Tensor:
        if not self.rightward:
            return mask[:, None, :]
        is_last = ~nn.functional.pad(mask[:, 1:], (0, 1))
        return mask[:, None, :] & ((offsets > 0) | ((offsets == 0) & is_last[..., None]))
