"""From analysed sentences to arcs, whichever library runs the network. No torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.morphemes import Analysis, analyze
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.decoders.head_final import decode_beam, decode_head_final
from gumun.parsing.decoders.marginals import head_final_marginals, spanning_marginals
from gumun.parsing.decoders.spanning import decode_spanning
from gumun.parsing.inputs.batches import Array, Batch, batches_by_cost, collate
from gumun.parsing.inputs.examples import Example, Indexer
from gumun.parsing.inputs.first_choice import first_choice
from gumun.parsing.settings import ParserSettings
from gumun.parsing.treebanks.tree import Tree
from gumun.parsing.word_breaks import NO_BREAKS, WordBreaks

Labeller = Callable[[Indices], Indices]
Scored = tuple[list[int], Scores, Indices, Labeller]
# Decoders are fastest on larger batches than a network, which must stay within the CPU's cache.
_DECODED_AT_ONCE = 4096


class Backend(Protocol):
    """What runs a network."""

    @property
    def batch_cost(self) -> int:
        """The best batch size, in eojeols or pieces."""

    def score(self, batch: Batch[Array]) -> tuple[Scores, Labeller]:
        """Log-probabilities [sentences, words, heads], and a function to label chosen heads."""


class Arcs(NamedTuple):
    """One sentence's heads, counted from 1, its labels, and its confidences if asked for."""

    heads: list[int]
    labels: list[str]
    confidences: list[float]


@dataclass(frozen=True)
class Predictor:
    """No setting is `auto` here. `temperature` calibrates the confidences."""

    settings: ParserSettings
    indexer: Indexer
    backend: Backend
    temperature: float = 1.0
    dictionary: UserDictionary = NO_WORDS
    breaks: WordBreaks = NO_BREAKS

    def predict(self, examples: Sequence[Example], *, confidences: bool = False) -> list[Arcs]:
        """The arcs of each example, in order."""
        results: dict[int, Arcs] = {}
        for numbers, scores, lengths, label in self.scored(examples, cost=_DECODED_AT_ONCE):
            heads = self.decode(scores, lengths)
            probabilities = (
                self.confidences(scores, lengths, heads) if confidences else scores[:, :0, 0]
            )
            columns = (
                np.where(heads == np.arange(heads.shape[1]), 0, heads + 1).tolist(),
                np.array(self.indexer.lexicon.labels, object)[label(heads)].tolist(),
                probabilities.astype(float).round(4).tolist(),
            )
            for number, length, *padded in zip(numbers, lengths.tolist(), *columns, strict=True):
                results[number] = Arcs(padded[0][:length], padded[1][:length], padded[2][:length])
        return [results[number] for number in range(len(examples))]

    def scored(self, examples: Sequence[Example], *, cost: int = 0) -> Iterator[Scored]:
        """For each batch: its examples' indices, arc scores and lengths, and its labeller."""
        for numbers in batches_by_cost(examples, cost=max(cost, self.backend.batch_cost)):
            some = [examples[number] for number in numbers]
            scores, label = self._score(some)
            yield numbers, scores, np.array([len(example) for example in some]), label

    def parse(self, sentences: Sequence[Sequence[str]], known: Sequence[Tree] = ()) -> list[Tree]:
        """The tree of each sentence of eojeols, which are cut into words as the treebank's were.

        `known` are trees from `reparse`. A sentence with the words of one is not parsed again,
        unless those trees came from gold morphemes.
        """
        same = known if self.settings.features.analysis == "predicted" else ()
        trees = {(tree.forms, tree.unspaced): tree for tree in same}
        cut = [self.breaks.words(eojeols) for eojeols in sentences]
        new = [words for words in cut if words not in trees]
        analyses = read_morphemes([forms for forms, _ in new], self.settings, self.dictionary)
        trees.update(zip(new, self._trees(new, analyses), strict=True))
        return [trees[words] for words in cut]

    def reparse(self, gold: Sequence[Tree]) -> list[Tree]:
        """Parse a treebank's words, with the morphemes that the parser was trained on."""
        analyses = analyze_trees(gold, self.settings, self.dictionary)
        return self._trees([(tree.forms, tree.unspaced) for tree in gold], analyses)

    def decode(self, scores: Scores, lengths: Indices) -> Indices:
        """Run the decoder that the settings name."""
        if self.settings.decoder == "beam":
            return decode_beam(scores, lengths, beam=self.settings.beam)
        if self.settings.decoder == "spanning":
            return decode_spanning(scores, lengths)
        return decode_head_final(scores, lengths)

    def confidences(self, scores: Scores, lengths: Indices, heads: Indices) -> Scores:
        """The marginal probability of each of `heads`. Returns [sentences, words]."""
        probabilities = self.marginals(scores, lengths)
        return np.take_along_axis(probabilities, heads[..., None], axis=2)[..., 0]

    def marginals(self, scores: Scores, lengths: Indices) -> Scores:
        """The calibrated probability of every arc. Returns [sentences, words, heads]."""
        spanning = self.settings.decoder == "spanning"
        marginals = spanning_marginals if spanning else head_final_marginals
        return marginals(scores / self.temperature, lengths)

    def _score(self, examples: Sequence[Example]) -> tuple[Scores, Labeller]:
        """Score the examples in the backend's batches, and join the results into one batch."""
        words = max(map(len, examples))
        scores, labellers = np.zeros((len(examples), words, words), np.float32), []
        for rows in batches_by_cost(examples, cost=self.backend.batch_cost):
            own, labeller = self.backend.score(collate([examples[row] for row in rows]))
            used = slice(own.shape[1])
            scores[rows, used, used] = own
            labellers.append((rows, used, labeller))

        def label(heads: Indices) -> Indices:
            labels = np.zeros_like(heads)
            for rows, used, labeller in labellers:
                labels[rows, used] = labeller(heads[rows, used])
            return labels

        return scores, label

    def _trees(
        self,
        sentences: Sequence[tuple[tuple[str, ...], frozenset[int]]],
        analyses: Sequence[Sequence[Analysis]],
    ) -> list[Tree]:
        found = zip(sentences, analyses, self.predict(self.indexer(analyses)), strict=True)
        return [
            Tree(forms, (*heads,), (*labels,), (*(w.morphemes for w in words),), unspaced=unspaced)
            for (forms, unspaced), words, (heads, labels, _) in found
        ]


def read_morphemes(
    sentences: Sequence[Sequence[str]], settings: ParserSettings, dictionary: UserDictionary
) -> list[list[Analysis]]:
    """The analysis that a parser's network reads."""
    return (analyze if settings.features.reranker else first_choice)(sentences, dictionary)


def analyze_trees(
    trees: Sequence[Tree], settings: ParserSettings, dictionary: UserDictionary = NO_WORDS
) -> list[list[Analysis]]:
    """The analyser's morphemes or, with `analysis: gold`, the treebank's wherever it has them."""
    sentences = read_morphemes([tree.forms for tree in trees], settings, dictionary)
    if settings.features.analysis == "predicted":
        return sentences
    return [
        [
            Analysis(segmented, gold or predicted)
            for (segmented, predicted), gold in zip(sentence, tree.morphemes, strict=True)
        ]
        for sentence, tree in zip(sentences, trees, strict=True)
    ]
