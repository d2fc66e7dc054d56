"""Trees to learn from or to score on, each with the example that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor

from gumun.base.morphemes import Analysis
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.inputs.batches import collate, pad
from gumun.parsing.inputs.examples import Example
from gumun.parsing.models.losses import NO_LABEL
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.settings import TrainingSettings
from gumun.parsing.silver.trees import SilverTree
from gumun.parsing.training.frozen import with_states
from gumun.parsing.treebanks.tree import Tree


@dataclass(frozen=True)
class Gold:
    """`heads` and `labels` are as the network counts them. `reachable` numbers the trees that
    the decoder can give; no loss is taken on the others.
    """

    trees: Sequence[Tree]
    examples: Sequence[Example]
    heads: Sequence[Indices]
    labels: Sequence[Indices]
    reachable: Sequence[int]

    @classmethod
    def prepare(
        cls,
        trees: Sequence[Tree],
        analyses: Sequence[Sequence[Analysis]],
        predictor: Predictor,
        network: Network,
        cache: Path,
    ) -> "Gold":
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
        shares = network.tensor(self._shares(numbers, heads)) if settings.soft_targets else None
        return network.loss(batch, network.tensor(heads), network.tensor(labels), settings, shares)

    def _shares(self, numbers: Sequence[int], heads: Indices) -> Scores:
        """The teacher's probabilities, or 1 for a gold head: [sentences, words, heads]."""
        trees, words = [self.trees[n] for n in numbers], np.arange(heads.shape[1])
        shares = np.zeros((*heads.shape, len(words)), np.float32)
        for row, tree in zip(shares, trees, strict=True):
            for word, head, share in tree.rivals if isinstance(tree, SilverTree) else ():
                row[word - 1, (head or word) - 1] = share
        present = words < np.array([len(tree) for tree in trees])[:, None]
        np.put_along_axis(shares, heads[..., None], (present - shares.sum(2))[..., None], axis=2)
        return shares
