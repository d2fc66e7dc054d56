"""The reranker's network as it is trained, and as it ships."""

import json
import warnings
from collections import defaultdict
from itertools import compress, count
from pathlib import Path

import onnx
import torch
from edits import Edits, Examples
from torch import Tensor, nn
from torch.nn import functional as F

from gumun.base.mecab import reranker

HIDDEN, DROPOUT, MORPHEME_DROPOUT = 96, 0.1, 0.05
FEATURES = 8
# Weights are stored as whole numbers up to this.
STEPS = 127
# An edit must be made at this share of the places where it matches.
MIN_MADE = 0.004


def _table(rows: int, width: int, deviation: float = 0.0) -> nn.Embedding:
    table = nn.Embedding(rows, width, sparse=True)
    nn.init.normal_(table.weight, std=deviation)
    return table


class Network(nn.Module):
    """An edit's score is its vector times a hidden layer over the context, plus its biases.

    Its vector is the sum of its parts', so all the edits that give 붇 learn from one another.
    """

    def __init__(self, edits: Edits, slots: int, sources: int, vectors: dict[str, Tensor]) -> None:
        super().__init__()
        unknown = torch.zeros(width := len(next(iter(vectors.values()))))
        known = (vectors.get("/".join(entry), unknown) for entry in edits.entries)
        self.counted = 0.6 * torch.stack([unknown, *known])
        self.tag_ids = torch.tensor([0, *(edits.vocabulary.tags[tag] for _, tag in edits.entries)])
        self.morphemes = _table(len(self.counted), width // 2)
        self.tags = nn.Parameter(0.3 * torch.randn(1 + len(edits.vocabulary.tags), width))
        self.shapes = nn.Parameter(torch.zeros(2 * reranker.LONGEST_FORM + 2, width))
        self.hidden = nn.Linear(slots * width, HIDDEN)
        self.by_source = nn.Parameter(torch.zeros(sources, HIDDEN))
        self.parts_of, parts = _parts(edits)
        self.parts = _table(parts, HIDDEN + 1 + sources, 0.01)

    def embed(self, ids: Tensor) -> Tensor:
        """Only the first half is learnt, so the second stays alike for nouns that are alike."""
        learnt = F.pad(self.morphemes(ids), (0, self.morphemes.embedding_dim))
        return self.counted[ids] + learnt + F.embedding(self.tag_ids[ids], self.tags)

    def edit_vectors(self, edits: Tensor) -> Tensor:
        """Each edit's vector, its bias, and its bias in each source."""
        parts = self.parts_of[edits]
        weights = 0.5 * (parts > 0)
        return F.embedding_bag(
            parts, self.parts.weight, mode="sum", sparse=True, per_sample_weights=weights
        )

    def loss(self, examples: Examples, numbers: Tensor) -> Tensor:
        """The log loss of the right edits at each place, or of making none, summed."""
        places, sources = examples.contexts[numbers], examples.sources[numbers]
        ids = examples.ids[places]
        dropped = torch.rand(ids.shape) < MORPHEME_DROPOUT
        ids, copies = ids.where(~dropped, self.tag_ids[ids]).unique(return_inverse=True)
        inputs = F.embedding(copies, self.embed(ids))
        inputs = inputs + F.embedding(examples.shapes[places], self.shapes)
        hidden = self.hidden(inputs.flatten(1)) + F.embedding(sources, self.by_source)
        hidden = F.dropout(hidden.relu(), DROPOUT)
        hidden = torch.cat(
            [F.pad(hidden, (0, 1), value=1), torch.eye(len(self.by_source))[sources] * 2], 1
        )

        counts = examples.bounds[numbers + 1] - examples.bounds[numbers]
        owners = torch.repeat_interleave(counts)
        rows = torch.arange(len(owners)) + (examples.bounds[numbers + 1] - counts.cumsum(0))[owners]
        edits, copies = examples.edits[rows].unique(return_inverse=True)
        vectors = F.embedding(copies, self.edit_vectors(edits))
        odds = (F.embedding(owners, hidden) * vectors).sum(1).clamp(-30, 30).exp()
        total = torch.ones(len(numbers)).index_add(0, owners, odds)
        right = torch.zeros(len(numbers)).index_add(0, owners, odds * examples.right[rows])
        return (total / right.where(right > 0, 1)).log().sum()


def _parts(edits: Edits) -> tuple[Tensor, int]:
    """The ids of each edit's parts, padded with 0: itself, its tags, what it takes and gives."""
    ids: defaultdict[object, int] = defaultdict(count(1).__next__)
    rows = []
    for own, right in edits.edits:
        tags = tuple(tag for _, tag in own), tuple(tag for _, tag in right)
        parts = [(own, right), tags, ("from", own[0]), ("from", tags[0][0]), ("to", tags[1][0])]
        parts += [("to", morpheme) for morpheme in right]
        rows.append([*(ids[part] for part in parts), *[0] * FEATURES][:FEATURES])
    return torch.tensor(rows), len(ids) + 1


class Rounded(nn.Module):
    """The network for one source, in whole numbers so small that float32 sums them exactly."""

    @torch.no_grad()
    def __init__(self, network: Network, source: int) -> None:
        super().__init__()
        embeddings = network.embed(torch.arange(len(network.counted)))
        step = embeddings.abs().amax(1).quantile(0.998) / STEPS
        weight, vectors = (
            network.hidden.weight.T,
            network.edit_vectors(torch.arange(len(network.parts_of))),
        )
        columns = weight.abs().amax(0) / STEPS
        rows = vectors[:, :HIDDEN].abs().amax(1) / STEPS
        hidden_step = 1 / 32
        bias = vectors[:, HIDDEN] + 2 * vectors[:, HIDDEN + 1 + source]
        stored = {
            "embeddings": (embeddings / step).round().clamp(-STEPS, STEPS).to(torch.int8),
            "shape_embeddings": (network.shapes / step).round(),
            "weight": (weight / columns).round(),
            "bias": ((network.hidden.bias + network.by_source[source]) / columns / step).round(),
            "columns": columns * step / hidden_step,
            "vectors": (vectors[:, :HIDDEN] / rows[:, None]).round().to(torch.int8),
            "biases": (bias / rows / hidden_step).round(),
            "rows": rows * hidden_step,
        }
        for name, value in stored.items():
            self.register_buffer(name, value)

    def forward(
        self, ids: Tensor, shapes: Tensor, contexts: Tensor, owners: Tensor, edits: Tensor
    ) -> Tensor:
        inputs = (self.embeddings[ids].float() + self.shape_embeddings[shapes])[contexts].flatten(1)
        hidden = ((inputs @ self.weight + self.bias).relu() * self.columns).floor()
        products = (hidden[owners] * self.vectors[edits].float()).sum(1)
        return (products + self.biases[edits]) * self.rows[edits]


def prune(network: Rounded, edits: Edits, examples: Examples) -> Edits:
    """Drop the edits that are next to never made, from the network too. Scoring them costs time."""
    made = torch.zeros(len(edits.edits))
    for numbers in torch.arange(len(examples.contexts)).split(4096):
        places, contexts = examples.contexts[numbers].unique(return_inverse=True)
        owners = torch.repeat_interleave(examples.bounds[numbers + 1] - examples.bounds[numbers])
        found = examples.edits[examples.bounds[numbers[0]] :][: len(owners)]
        scores = network(examples.ids[places], examples.shapes[places], contexts, owners, found)
        made.index_add_(0, found, (scores > 0).float())
    kept = made > MIN_MADE * torch.bincount(examples.edits, minlength=len(made))
    for name in ("vectors", "biases", "rows"):
        network.register_buffer(name, network.get_buffer(name)[kept])
    return Edits(edits.entries, list(compress(edits.edits, kept.tolist())))


def export(network: Rounded, edits: Edits, path: Path) -> None:
    names = ["ids", "shapes", "contexts", "owners", "edits"]
    row = torch.zeros(2, dtype=torch.long)
    slots = len(network.weight) // network.embeddings.size(1)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (row, row.clone(), row[:, None].repeat(1, slots), row.clone(), row.clone()),
            path,
            input_names=names,
            dynamic_axes={name: {0: f"{name}_rows"} for name in names},
            opset_version=18,
            dynamo=False,
        )
    stored = {
        "format": reranker.FORMAT,
        "forms": [form for form, _ in edits.entries],
        "tags": [tag for _, tag in edits.entries],
        "patterns": edits.patterns.tolist(),
        "results": [" ".join(map("/".join, right)) for _, right in edits.edits],
    }
    model = onnx.load(path)
    text = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    onnx.helper.set_model_props(model, {"gumun": text})
    onnx.save(model, path)
