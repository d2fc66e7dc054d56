"""Trees to learn from or to score on, each with the example that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gumun.base.atomic import replacing
from gumun.base.morphemes import Analysis
from gumun.base.progress import track
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.inputs.batches import batches_by_cost, collate, pad
from gumun.parsing.inputs.examples import Example
from gumun.parsing.models.features import EncoderFeature
from gumun.parsing.models.losses import NO_LABEL
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.settings import TrainingSettings
from gumun.parsing.silver.trees import SilverTree
from gumun.parsing.training.identity import fingerprint
from gumun.parsing.treebanks.tree import Tree

STATES_FORMAT = 1


@dataclass(frozen=True)
class Dataset:
    """`heads` and `labels` are the network's indices, from 0.

    `decodable` lists the trees that the decoder can produce. The others get no loss.
    """

    trees: Sequence[Tree]
    examples: Sequence[Example]
    heads: Sequence[Indices]
    labels: Sequence[Indices]
    decodable: Sequence[int]

    @classmethod
    def prepare(
        cls,
        trees: Sequence[Tree],
        analyses: Sequence[Sequence[Analysis]],
        predictor: Predictor,
        network: Network,
        cache: Path,
    ) -> "Dataset":
        examples = predictor.indexer(analyses)
        if predictor.settings.features.freeze == "encoder" and network.features.encoder:
            examples = with_states(examples, network.features.encoder, cache, network.batch_cost)
        ids = {label: number for number, label in enumerate(predictor.indexer.lexicon.labels)}
        any_shape = predictor.settings.decoder == "spanning"
        return cls(
            trees,
            examples,
            [np.array([(h or word) - 1 for word, h in enumerate(t.heads, 1)]) for t in trees],
            [np.array([ids.get(label, NO_LABEL) for label in t.labels]) for t in trees],
            [number for number, tree in enumerate(trees) if any_shape or tree.is_head_final],
        )

    def loss(self, numbers: Sequence[int], network: Network, settings: TrainingSettings) -> Tensor:
        """The summed loss of these sentences."""
        batch = collate([self.examples[n] for n in numbers]).convert(network.tensor)
        heads = pad([self.heads[n] for n in numbers])
        labels = pad([self.labels[n] for n in numbers], fill=NO_LABEL)
        soft = network.tensor(self._soft_targets(numbers, heads)) if settings.soft_targets else None
        return network.loss(batch, network.tensor(heads), network.tensor(labels), settings, soft)

    def _soft_targets(self, numbers: Sequence[int], heads: Indices) -> Scores:
        """The teacher's probabilities, or 1 for a gold head: [sentences, words, heads]."""
        trees, words = [self.trees[n] for n in numbers], np.arange(heads.shape[1])
        targets = np.zeros((*heads.shape, len(words)), np.float32)
        for row, tree in zip(targets, trees, strict=True):
            if isinstance(tree, SilverTree):
                for word, head, probability in tree.alternatives:
                    row[word - 1, (head or word) - 1] = probability
        present = words < np.array([len(tree) for tree in trees])[:, None]
        np.put_along_axis(targets, heads[..., None], (present - targets.sum(2))[..., None], axis=2)
        return targets


def with_states(
    examples: Sequence[Example], feature: EncoderFeature, cache: Path, cost: int
) -> list[Example]:
    """The examples, with states from a memory-mapped file in place of their pieces.

    A frozen encoder's states are computed once, and shared by every parser that reads them.
    `cost` is how many pieces the encoder reads at once.
    """
    pieces = [array for e in examples if e.pieces for array in (e.pieces.ids, e.pieces.ends)]
    key = fingerprint(f"{STATES_FORMAT} {len(feature.mix)}", feature.encoder, pieces)
    path = cache / f"{key}.npy"
    starts = np.cumsum([0, *map(len, examples)]).tolist()
    try:
        states = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):  # Not there yet, or cut short.
        with replacing(path, draft := path.with_suffix(".partial")):
            _write_states(draft, examples, starts, feature, cost)
        states = np.load(path, mmap_mode="r")
    return [
        replace(example, pieces=None, states=states[start : start + len(example)])
        for example, start in zip(examples, starts, strict=False)
    ]


@torch.no_grad()
def _write_states(
    path: Path,
    examples: Sequence[Example],
    starts: Sequence[int],
    feature: EncoderFeature,
    cost: int,
) -> None:
    feature.eval()
    shape = (starts[-1], len(feature.mix), feature.width)
    states = np.lib.format.open_memmap(path, "w+", np.float16, shape)
    batches = list(batches_by_cost(examples, cost=cost))
    for numbers in track(batches, "encoder states", unit="batches"):
        batch = collate([examples[number] for number in numbers])
        tensors = batch.convert(lambda array: torch.from_numpy(array).to(feature.mix.device))
        for number, rows in zip(numbers, feature.read(tensors).cpu().numpy(), strict=True):
            states[starts[number] : starts[number + 1]] = rows[: len(examples[number])]
    states.flush()
