"""A network with all that it takes to turn analysed sentences into trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from corpus.morphemes import Analysis, analyze
from parsing.decoders import Indices, Scores
from parsing.decoders.beam import decode_beam
from parsing.decoders.head_final import decode_head_final
from parsing.decoders.spanning import decode_spanning
from parsing.inputs.batches import Batch, bounded_batches, collate
from parsing.inputs.examples import Example, Indexer
from parsing.inputs.lexicon import Lexicon
from parsing.inputs.pieces import PieceReader
from parsing.models.encoder import EncoderFeature
from parsing.models.features import EojeolFeatures
from parsing.models.network import Network
from parsing.settings import ParserSettings
from parsing.treebanks.tree import Tree

Arcs = tuple[tuple[int, ...], tuple[str, ...]]


@dataclass(frozen=True)
class TorchParser:
    """`settings.decoder` is no longer `auto` here: training has chosen it from the treebank."""

    settings: ParserSettings
    indexer: Indexer
    network: Network

    @classmethod
    def assemble(
        cls,
        settings: ParserSettings,
        lexicon: Lexicon,
        *,
        encoder: EncoderFeature | None,
        piece_reader: PieceReader | None,
        vectors: Tensor | None,
    ) -> "TorchParser":
        """A parser whose own layers have random weights."""
        features = EojeolFeatures(settings.features, lexicon, encoder, vectors)
        rightward = settings.training.mask_leftward and settings.decoder != "spanning"
        network = Network(features, settings.network, len(lexicon.labels), rightward=rightward)
        return cls(settings, Indexer(lexicon, settings.features.slots, piece_reader), network)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @torch.no_grad()
    def predict(self, examples: Sequence[Example]) -> list[Arcs]:
        """The heads, counted from 1, and the labels of each example."""
        self.network.eval()
        results: dict[int, Arcs] = {}
        for numbers in bounded_batches(examples):
            batch = collate([examples[number] for number in numbers], self.device)
            results.update(zip(numbers, self._predict_batch(batch), strict=True))
        return [results[number] for number in range(len(examples))]

    def reparse(self, gold: Sequence[Tree]) -> list[Tree]:
        """Parse a treebank's sentences from their eojeols."""
        analyses = [analyze_tree(tree, self.settings) for tree in gold]
        arcs = self.predict([self.indexer(sentence) for sentence in analyses])
        return [
            Tree(tree.forms, heads, labels, tuple(analysis.morphemes for analysis in sentence))
            for tree, sentence, (heads, labels) in zip(gold, analyses, arcs, strict=True)
        ]

    def _predict_batch(self, batch: Batch) -> list[Arcs]:
        scores, roles = self.network(batch)
        lengths = batch.mask.sum(1).cpu().numpy()
        heads = self.decode(scores.log_softmax(-1).cpu().numpy(), lengths)
        labels = self.network.label_scores(roles, torch.from_numpy(heads).to(self.device))
        heads = np.where(heads == np.arange(heads.shape[1]), 0, heads + 1)
        names = self.indexer.lexicon.labels
        return [
            (tuple(row[:length]), tuple(names[label] for label in best[:length]))
            for row, best, length in zip(
                heads.tolist(), labels.argmax(-1).tolist(), lengths, strict=True
            )
        ]

    def decode(self, scores: Scores, lengths: Indices) -> Indices:
        """Run the decoder that the settings name."""
        if self.settings.decoder == "beam":
            return decode_beam(scores, lengths, beam=self.settings.beam)
        if self.settings.decoder == "spanning":
            return decode_spanning(scores, lengths)
        return decode_head_final(scores, lengths)


def analyze_tree(tree: Tree, settings: ParserSettings) -> list[Analysis]:
    """MeCab's morphemes or, with `analysis: gold`, the treebank's wherever it has them."""
    analyses = analyze(tree.forms)
    if settings.features.analysis == "predicted":
        return analyses
    return [
        analysis._replace(morphemes=gold or analysis.morphemes)
        for analysis, gold in zip(analyses, tree.morphemes, strict=True)
    ]
