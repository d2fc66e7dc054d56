"""ALBERT's and ELECTRA's losses, on transformers' models.

An objective returns the sum of its rows' losses, each divided by its fixed number of predictions,
so the gradient of a step does not depend on how its rows are split over micro-batches and ranks.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AlbertForPreTraining, ElectraForMaskedLM, ElectraForPreTraining

from gumun.pretrain.data.batches import Batch
from gumun.pretrain.data.masking import reserved_ids
from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.mlm_loss import MASKED_LOGIT, Sampling, class_totals, masked_lm_loss
from gumun.pretrain.modeling.sampled_softmax import Negatives
from gumun.pretrain.tokenization import SpecialIds

DISCRIMINATOR_WEIGHT = 50.0


class Albert(nn.Module):
    """Masked language modelling and sentence-order prediction (Lan et al. 2020)."""

    tasks = ("masked", "order")

    def __init__(self, encoder: AlbertForPreTraining, order_weight: float = 1.0) -> None:
        super().__init__()
        self.encoder, self._order_weight = encoder, order_weight

    def forward(self, batch: Batch, negatives: Negatives | None = None) -> tuple[Tensor, Tensor]:
        """Returns the loss, and the totals of each task: [tasks, 3]."""
        body: Any = self.encoder.albert
        head = self.encoder.predictions
        states = _read_albert_at(body, batch, torch.cat([find_pairs(batch), batch.positions], 1))
        hidden = head.LayerNorm(head.activation(head.dense(states[:, 1:].flatten(0, 1))))
        lm_loss = negatives.loss if negatives else masked_lm_loss
        masked, _ = lm_loss(hidden, head.decoder, batch.targets.flatten())

        order_logits = self.encoder.sop_classifier(body.pooler(states[:, 0]).tanh())
        order = class_totals(order_logits.float().log_softmax(-1), batch.swapped)
        loss = masked[0] / batch.positions.size(1) + self._order_weight * order[0]
        return loss, torch.stack([masked, order]).detach()


class Electra(nn.Module):
    """A generator fills the masks, and the encoder finds what it changed (Clark et al. 2020)."""

    tasks = ("masked", "discriminator")
    reserved_ids: Tensor

    def __init__(
        self, encoder: ElectraForPreTraining, generator: ElectraForMaskedLM, special: SpecialIds
    ) -> None:
        super().__init__()
        self.encoder, self.generator = encoder, generator
        self.register_buffer("reserved_ids", torch.tensor(reserved_ids(special)), persistent=False)
        shared, own = encoder.electra.embeddings, generator.electra.embeddings
        own.word_embeddings = shared.word_embeddings
        own.position_embeddings = shared.position_embeddings
        own.token_type_embeddings = shared.token_type_embeddings
        generator.generator_lm_head.weight = shared.word_embeddings.weight

    def forward(self, batch: Batch, negatives: Negatives | None = None) -> tuple[Tensor, Tensor]:
        """Returns the loss, and the totals of each task: [tasks, 3]."""
        passages = {
            "attention_mask": passage_mask(batch.position_ids),
            "token_type_ids": batch.segments,
            "position_ids": batch.position_ids,
        }
        states = self.generator.electra(batch.masked, **passages).last_hidden_state
        lm_loss = negatives.loss if negatives else masked_lm_loss
        masked, samples = lm_loss(
            self.generator.generator_predictions(_gather(states, batch.positions).flatten(0, 1)),
            self.generator.generator_lm_head,
            batch.targets.flatten(),
            Sampling(batch.draws.flatten(), self.reserved_ids),
        )
        originals = batch.tokens.gather(1, batch.positions)
        samples = torch.where(batch.targets == UNLABELLED, originals, samples.view_as(originals))
        filled = batch.tokens.scatter(1, batch.positions, samples)
        replaced = filled != batch.tokens

        logits = self.encoder(filled, **passages).logits.float()
        error = F.binary_cross_entropy_with_logits(logits, replaced.float(), reduction="sum")
        correct = ((logits > 0) == replaced).sum()
        discriminator = torch.stack([error, correct, error.new_full((), replaced.numel())])
        loss = masked[0] / batch.positions.size(1) + DISCRIMINATOR_WEIGHT * error / filled.size(1)
        return loss, torch.stack([masked, discriminator]).detach()


Objective = Albert | Electra


def passage_mask(position_ids: Tensor, queries: Tensor | None = None) -> Tensor:
    """What to add to attention's logits, for passages to read only themselves.

    position_ids: [rows, length]. queries: [rows, n], or all tokens. Returns [rows, 1, n, length].
    """
    passages = (position_ids == 0).cumsum(1)
    own = passages if queries is None else passages.gather(1, queries)
    return (own[:, None, :, None] != passages[:, None, None, :]) * MASKED_LOGIT


def find_pairs(batch: Batch) -> Tensor:
    """The [CLS] of each row's pair, or the row's first if it has none. Returns [rows, 1]."""
    second = batch.segments.argmax(1, keepdim=True)
    return second - batch.position_ids.gather(1, second)


def _read_albert_at(body: Any, batch: Batch, wanted: Tensor) -> Tensor:
    """The last layer's states at `wanted` [rows, n]. Of the others it needs only keys and values.

    Returns [rows, n, width].
    """
    groups, depth = body.encoder.albert_layer_groups, body.config.num_hidden_layers
    *layers, last = (
        layer for n in range(depth) for layer in groups[n * len(groups) // depth].albert_layers
    )
    ids = batch.position_ids
    states = body.embeddings(batch.masked, token_type_ids=batch.segments, position_ids=ids)
    states = body.encoder.embedding_hidden_mapping_in(states)
    mask = passage_mask(ids) if layers else None
    for layer in layers:
        states = layer(states, mask)

    attention, own = last.attention, _gather(states, wanted)
    query, key, value = (
        projected.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in (attention.query(own), attention.key(states), attention.value(states))
    )
    logits = (query * query.size(-1) ** -0.5) @ key.mT + passage_mask(ids, wanted)
    read = (attention.attention_dropout(logits.softmax(-1)) @ value).transpose(1, 2).flatten(2)
    own = attention.LayerNorm(own + attention.output_dropout(attention.dense(read)))
    return last.full_layer_layer_norm(own + last.ffn_output(last.activation(last.ffn(own))))


def _gather(states: Tensor, positions: Tensor) -> Tensor:
    """states: [rows, length, width]. positions: [rows, n]. Returns [rows, n, width]."""
    return states.gather(1, positions[..., None].expand(-1, -1, states.size(-1)))
