"""Start from a saved parser, and make room in it for what a new treebank holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from gumun.base.errors import require
from gumun.base.morphemes import Analysis
from gumun.parsing.inputs.examples import build_lexicon
from gumun.parsing.inputs.lexicon import UNKNOWN
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.settings import ParserSettings
from gumun.parsing.storage.loading import BUNDLED
from gumun.parsing.storage.weights import load_parser
from gumun.parsing.training.preparation import fit_to_treebank
from gumun.parsing.treebanks.tree import Tree

_INHERITED = ("encoder", "vectors", "features", "network")


def start_folder(settings: ParserSettings) -> Path | None:
    return {"none": None, "bundled": BUNDLED}.get(settings.start_from, Path(settings.start_from))


@dataclass(frozen=True)
class Start:
    """A saved parser, and the `settings` of a new one with its features and network."""

    settings: ParserSettings
    predictor: Predictor
    network: Network

    @classmethod
    def load(cls, settings: ParserSettings) -> "Start | None":
        if not (folder := start_folder(settings)):
            return None
        predictor, network = load_parser(folder)
        plain = ParserSettings(start_from=settings.start_from)
        inherited = {name: getattr(predictor.settings, name) for name in _INHERITED}
        for name, own in inherited.items():
            require(
                getattr(settings, name) in (own, getattr(plain, name)),
                f"a parser takes its {name} from start_from: remove {name}, or start_from",
            )
        return cls(replace(settings, **inherited), predictor, network)

    def widen(
        self, trees: Sequence[Tree], analyses: Sequence[Sequence[Analysis]]
    ) -> tuple[Predictor, Network]:
        """The parser with these sentences' morphemes and labels added, and as yet the same arcs.

        A user corrects few sentences, so a morpheme counts even if it stands in only one.
        """
        torch.manual_seed(self.settings.training.seed)
        settings, indexer = fit_to_treebank(self.settings, trees), self.predictor.indexer
        labels = {label for tree in trees for label in tree.labels}
        lexicon = indexer.lexicon | build_lexicon(analyses, labels, [], at_least=1)
        weights = self.network.state_dict()
        vectors = weights.get("features.parts.vectors.embedding.weight")
        network = Network(settings, lexicon, self.network.features.encoder, vectors)
        wanted = network.state_dict()
        network.load_state_dict({name: _widened(weights[name], wanted[name]) for name in wanted})
        return Predictor(settings, replace(indexer, lexicon=lexicon), network), network


def _widened(weight: Tensor, wanted: Tensor) -> Tensor:
    """A new entry of an embedding starts as UNKNOWN, which it was. A new label scores 0."""
    if weight.shape == wanted.shape:
        return weight
    if weight.ndim == 2:
        return torch.cat([weight, weight[UNKNOWN].expand(len(wanted) - len(weight), -1)])
    return torch.nn.functional.pad(weight, (0, 0, 0, wanted.size(1) - weight.size(1)))
