"""Fine-tuning: start from a saved parser, and extend it to what a new treebank holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from gumun.base.errors import require
from gumun.base.morphemes import Analysis
from gumun.parsing.inputs.examples import build_lexicon
from gumun.parsing.inputs.lexicon import UNKNOWN, Lexicon
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.settings import ParserSettings
from gumun.parsing.storage.weights import load_parser
from gumun.parsing.training.initialization import fit_to_treebank
from gumun.parsing.treebanks.tree import Tree

_INHERITED = ("encoder", "vectors", "features", "network")


@dataclass(frozen=True)
class BaseParser:
    """A saved parser, and the `settings` of a new one with its features and network."""

    settings: ParserSettings
    predictor: Predictor
    network: Network

    @classmethod
    def load(cls, settings: ParserSettings) -> "BaseParser | None":
        if settings.start_from == "none":
            return None
        predictor, network = load_parser(Path(settings.start_from))
        plain = ParserSettings(start_from=settings.start_from)
        inherited = {name: getattr(predictor.settings, name) for name in _INHERITED}
        # Settings that were copied from an earlier format do not say that it has no reranker.
        spelt = inherited | {"features": replace(predictor.settings.features, reranker=True)}
        for name, own in inherited.items():
            require(
                getattr(settings, name) in (own, spelt[name], getattr(plain, name)),
                f"a parser takes its {name} from start_from: remove {name}, or start_from",
            )
        return cls(replace(settings, **inherited), predictor, network)

    def extend(
        self,
        settings: ParserSettings,
        trees: Sequence[Tree],
        analyses: Sequence[Sequence[Analysis]],
    ) -> tuple[Predictor, Network]:
        """The parser with these sentences' morphemes and labels added, and as yet the same arcs.

        A user corrects few sentences, so a morpheme counts even if it stands in only one.
        """
        torch.manual_seed(settings.training.seed)
        settings, indexer = fit_to_treebank(settings, trees), self.predictor.indexer
        lexicon = indexer.lexicon | build_lexicon(analyses, trees, [], at_least=1)
        weights = self.network.state_dict()
        vectors = weights.get("features.parts.vectors.embedding.weight")
        network = Network(settings, lexicon, self.network.features.encoder, vectors)
        for name, wanted in network.state_dict().items():
            if name == "label_attention.weight":
                weights[name] = weights[name][:, self._closest_labels(lexicon, trees, analyses)]
            elif new := len(wanted) - len(weights[name]):  # They start as UNKNOWN, which they were.
                weights[name] = torch.cat([weights[name], weights[name][[UNKNOWN] * new]])
        network.load_state_dict(weights)
        indexer, breaks = replace(indexer, lexicon=lexicon), self.predictor.breaks.taught(trees)
        return Predictor(
            settings, indexer, network, self.predictor.temperature, breaks=breaks
        ), network

    def _closest_labels(
        self, lexicon: Lexicon, trees: Sequence[Tree], analyses: Sequence[Sequence[Analysis]]
    ) -> list[int]:
        """The known label that initialises each label: itself, or the one most predicted for it."""
        known = self.predictor.indexer.lexicon.labels
        given: dict[str, Counter[str]] = {new: Counter() for new in lexicon.labels[len(known) :]}
        numbers = [n for n, tree in enumerate(trees) if not given.keys().isdisjoint(tree.labels)]
        found = self.predictor.predict(self.predictor.indexer([analyses[n] for n in numbers]))
        for number, arcs in zip(numbers, found, strict=True):
            for label, old in zip(trees[number].labels, arcs.labels, strict=True):
                given.get(label, Counter())[old] += 1
        closest = (counts.most_common(1)[0][0] for counts in given.values())
        return [*range(len(known)), *map(known.index, closest)]
