"""A saved parser, set up to label much text, and to say what else it thought likely."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gumun.base.morphemes import analyze
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.silver.quantization import quantize
from gumun.parsing.silver.trees import AlternativeHead, SilverTree
from gumun.parsing.storage.weights import load_parser
from gumun.pretrain.devices import autocast, choose_device
from gumun.pretrain.settings import ComputeSettings

_LEAST_SHARE = 0.005
_SAMPLE = (
    "시청은 지난 3일 낡은 다리 2곳(길이 40m)을 내년까지 고치겠다고 밝혔다.",
    "배우 연기는 좋은데 결말이 너무 허무해요 ㅠㅠ",
    '그는 "왜 아무도 오지 않았느냐?"라고 물었지만, 대답한 사람은 없었다.',
    "제5조에 따른 신고를 하지 아니한 자에게는 과태료를 부과한다.",
)


class Teacher:
    """With `int8`, a CPU multiplies in whole numbers, and a tree may depend on its batch."""

    def __init__(self, folder: Path, compute: ComputeSettings, *, int8: bool = False) -> None:
        self._predictor, network = load_parser(folder)
        device = choose_device(compute)
        network.move(device)
        network.requires_grad_()  # Autocast reuses its casts only of weights that need grad.
        encoder = network.features.encoder if int8 and device.type == "cpu" else None
        self._autocast = autocast(
            replace(compute, precision="fp32") if encoder else compute, device
        )
        if encoder:
            quantize(encoder, lambda: self.label([sentence.split() for sentence in _SAMPLE]))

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
                        tuple(_alternatives(shares[:words, :words], heads)),
                    )
        return [trees[number] for number in range(len(sentences))]


def _alternatives(shares: Scores, heads: Indices) -> Iterator[AlternativeHead]:
    for word, head in np.argwhere(shares >= _LEAST_SHARE).tolist():
        if head != heads[word]:
            yield AlternativeHead(
                word + 1, _counted_from_one(word, head), round(float(shares[word, head]), 2)
            )


def _counted_from_one(word: int, head: int) -> int:
    return 0 if head == word else head + 1
