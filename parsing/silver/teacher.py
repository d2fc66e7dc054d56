"""A saved parser, set up to label much text, and to say what else it thought likely."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

from gumun.base.morphemes import analyze
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.silver.trees import Rival, SilverTree
from gumun.parsing.storage.weights import load_parser
from gumun.pretrain.devices import autocast, choose_device
from gumun.pretrain.settings import ComputeSettings

_LEAST_SHARE = 0.005


class Teacher:
    """With `int8`, a CPU multiplies in whole numbers, and a tree may depend on its batch."""

    def __init__(self, folder: Path, compute: ComputeSettings, *, int8: bool = False) -> None:
        self._predictor, network = load_parser(folder)
        device = choose_device(compute)
        network.move(device)
        network.requires_grad_()  # Autocast reuses its casts only of weights that need grad.
        if int8 and device.type == "cpu" and network.features.encoder:
            _quantize(network.features.encoder)
            compute = replace(compute, precision="fp32")
        self._autocast = autocast(compute, device)

    def label(self, sentences: Sequence[Sequence[str]]) -> list[SilverTree]:
        """The tree of each sentence of eojeols, in order."""
        predictor, trees = self._predictor, {}
        analyses, names = analyze(sentences, predictor.dictionary), predictor.indexer.lexicon.labels
        with self._autocast:
            for numbers, scores, lengths, label in predictor.scored(predictor.indexer(analyses)):
                chosen = predictor.decode(scores, lengths)
                found = (lengths, chosen, label(chosen), predictor.marginals(scores, lengths))
                for number, words, heads, labels, shares in zip(numbers, *found, strict=True):
                    trees[number] = SilverTree(
                        tuple(sentences[number]),
                        tuple(map(_counted_from_one, range(words), heads.tolist())),
                        tuple(names[label] for label in labels[:words]),
                        tuple(analysis.morphemes for analysis in analyses[number]),
                        tuple(_rivals(shares[:words, :words], heads)),
                    )
        return [trees[number] for number in range(len(sentences))]


def _quantize(encoder: nn.Module) -> None:
    with warnings.catch_warnings(action="ignore"):  # Torch would have us install torchao.
        quantize_dynamic(encoder, {nn.Linear: per_channel_dynamic_qconfig}, inplace=True)


def _rivals(shares: Scores, heads: Indices) -> Iterator[Rival]:
    for word, head in np.argwhere(shares >= _LEAST_SHARE).tolist():
        if head != heads[word]:
            yield Rival(
                word + 1, _counted_from_one(word, head), round(float(shares[word, head]), 2)
            )


def _counted_from_one(word: int, head: int) -> int:
    return 0 if head == word else head + 1
