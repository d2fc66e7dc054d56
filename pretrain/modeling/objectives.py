"""The losses of ALBERT, ELECTRA and plain masked language models, on transformers' models.

An objective returns the sum of its rows' losses, each divided by its fixed number of predictions,
so the gradient of a step does not depend on how its rows are split over micro-batches and ranks.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AlbertForPreTraining, ElectraForMaskedLM, ElectraForPreTraining

from gumun.pretrain.data.batches import Batch
from gumun.pretrain.data.masking import reserved_ids
from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.modeling.layers import parts_of, run_last_layer
from gumun.pretrain.modeling.mlm_loss import (
    MASKED_LOGIT,
    Decoder,
    Sampling,
    class_totals,
    masked_lm_loss,
)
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
            "starts": batch.starts,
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


class MaskedLM(nn.Module):
    """Masked language modelling alone, for BERT, RoBERTa, DeBERTa and the rest."""

    tasks = ("masked",)

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, batch: Batch, negatives: Negatives | None = None) -> tuple[Tensor, Tensor]:
        """Returns the loss, and the totals of its task: [1, 3]."""
        states = _read_masked(self.encoder.base_model, batch).flatten(0, 1)
        lm_loss = negatives.loss if negatives else masked_lm_loss
        masked, _ = lm_loss(*_apply_head(self.encoder, states), batch.targets.flatten())
        return masked[0] / batch.positions.size(1), masked[None].detach()


Objective = Albert | Electra | MaskedLM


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
    groups, depth = body.encoder.albert_layer_groups, body.config.num_hidden_layers
    layers = [one for n in range(depth) for one in groups[n * len(groups) // depth].albert_layers]
    ids = batch.position_ids
    states = body.embeddings(batch.masked, token_type_ids=batch.segments, position_ids=ids)
    return _read_at(layers, body.encoder.embedding_hidden_mapping_in(states), batch, wanted)


def _read_masked(body: Any, batch: Batch) -> Tensor:
    """The last layer's states at the masked positions: [rows, predictions, width]."""
    kind, ids = body.config.model_type, batch.position_ids
    if kind == "modernbert":
        mask, places = passage_mask(ids), torch.arange(ids.size(1), device=ids.device)
        is_far = (places - places[:, None]).abs() > body.config.sliding_window
        masks = {"full_attention": mask, "sliding_attention": mask + is_far * MASKED_LOGIT}
        return _gather(body(batch.masked, masks, ids).last_hidden_state, batch.positions)
    first = body.config.pad_token_id + 1 if kind.endswith("roberta") else 0
    states = body.embeddings(batch.masked, position_ids=ids + first)
    if kind.startswith("deberta"):
        states = body.encoder(states, passage_mask(ids)[:, 0] == 0).last_hidden_state
        return _gather(states, batch.positions)
    stack = body.transformer if kind == "distilbert" else body.encoder
    return _read_at(stack.layer, states, batch, batch.positions)


def _read_at(layers: Sequence[Any], states: Tensor, batch: Batch, wanted: Tensor) -> Tensor:
    """The last layer's states at `wanted` [rows, n]. Returns [rows, n, width]."""
    *earlier, last = layers
    mask = passage_mask(batch.position_ids) if earlier else None
    for layer in earlier:
        states = layer(states, mask, starts=batch.starts)
    own, mask = _gather(states, wanted), passage_mask(batch.position_ids, wanted)
    return run_last_layer(parts_of(last), states, own, mask, last.training)


def _apply_head(model: Any, states: Tensor) -> tuple[Tensor, Decoder]:
    """What a model's head makes of `states` before its output layer, and that layer."""
    kind, output = model.config.model_type, model.get_output_embeddings()
    if hasattr(model, "cls"):
        states = model.cls.predictions.transform(states)
    elif kind == "modernbert":
        states = model.head(states)
    elif kind == "distilbert":
        states = model.vocab_layer_norm(model.activation(model.vocab_transform(states)))
    elif kind.endswith("roberta"):
        states = model.lm_head.layer_norm(F.gelu(model.lm_head.dense(states)))
    else:  # DeBERTa's newer head.
        head = model.lm_predictions.lm_head
        states = head.LayerNorm(head.transform_act_fn(head.dense(states)))
        output = Decoder(model.get_input_embeddings().weight, head.bias)
    bias = output.weight.new_zeros(len(output.weight)) if output.bias is None else output.bias
    return states, Decoder(output.weight, bias)


def _gather(states: Tensor, positions: Tensor) -> Tensor:
    """states: [rows, length, width]. positions: [rows, n]. Returns [rows, n, width]."""
    return states.gather(1, positions[..., None].expand(-1, -1, states.size(-1)))
