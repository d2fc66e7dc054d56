"""Sample sentences of the corpus, and have a teacher label them shard by shard."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gumun.base.digests import digest, file_digest
from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.base.progress import track
from gumun.base.revisions import revision_digest
from gumun.corpus.storage.cache import Cache, Entry
from gumun.parsing.decoders import Indices, Scores
from gumun.parsing.prediction import read_morphemes
from gumun.parsing.settings import SilverSettings
from gumun.parsing.silver.quantization import quantize
from gumun.parsing.silver.trees import AlternativeHead, SilverTree, format_silver
from gumun.parsing.storage.weights import load_parser
from gumun.pretrain.data.analyzed import sample_by_hash, shards_by_source
from gumun.pretrain.devices import autocast, choose_device
from gumun.pretrain.settings import ComputeSettings

FORMAT = 2
SHARD_SENTENCES = 2000
_NO_SENTENCES = "{} has no sentence within min_eojeols and max_eojeols; widen them"
_MIN_PROBABILITY = 0.005
_SAMPLE = (
    "시청은 지난 3일 낡은 다리 2곳(길이 40m)을 내년까지 고치겠다고 밝혔다.",
    "배우 연기는 좋은데 결말이 너무 허무해요 ㅠㅠ",
    '그는 "왜 아무도 오지 않았느냐?"라고 물었지만, 대답한 사람은 없었다.',
    "제5조에 따른 신고를 하지 아니한 자에게는 과태료를 부과한다.",
)


def label_corpus(
    analyzed: Path, output: Path, settings: SilverSettings, *, compute: ComputeSettings, cache: Path
) -> dict[str, int]:
    """Write CoNLL-U shards of model-labelled trees, and return how many each source gave.

    Each shard is cached, so a killed run goes on, and asking for more costs only the rest.
    The cache keeps the unsure trees too, so another `min_confidence` costs nothing.
    """
    drawn, teacher = sample_corpus(analyzed, settings), Path(settings.teacher)
    code = revision_digest("label", libraries=False)
    recipe = digest(FORMAT, *map(file_digest, list_files(teacher)), code, settings.int8)
    store, model = Cache(cache), None
    # The sources take turns, so that what is cached at any time is a fair mix.
    work = sorted(
        (start / len(sentences), source, start)
        for source, sentences in drawn.items()
        for start in range(0, len(sentences), SHARD_SENTENCES)
    )
    output.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys(drawn, 0)
    for _, source, start in track(work, "label", unit="shards"):
        sentences = drawn[source][start : start + SHARD_SENTENCES]
        key = digest(recipe, sentences)
        if not (entry := store.get(key)):
            model = model or Teacher(teacher, compute, int8=settings.int8)
            trees = model.label([sentence.split() for sentence in sentences])
            text, confidences = "".join(map(format_silver, trees)), [t.confidence for t in trees]
            entry = store.put(key, text.encode(), confidences=confidences)
        if records := _confident_records(entry, settings.min_confidence):
            (output / f"{source}-{start:09}.conllu").write_bytes(b"".join(records))
            counts[source] += len(records)
    require(any(counts.values()), "the teacher is sure of no sentence; lower min_confidence")
    return counts


def _confident_records(entry: Entry, min_confidence: float) -> list[bytes]:
    records = zip(entry.path.read_bytes().split(b"\n\n"), entry.facts["confidences"], strict=False)
    return [record + b"\n\n" for record, confidence in records if confidence >= min_confidence]


def sample_corpus(analyzed: Path, settings: SilverSettings) -> dict[str, list[str]]:
    """Sentences by source. A total is split equally, and other sources make up any shortfall."""
    shards, wanted = shards_by_source(analyzed), settings.sentences
    counts = dict.fromkeys(shards, wanted) if isinstance(wanted, int) else wanted

    def fits(sentence: str) -> bool:
        return settings.min_eojeols <= sentence.count(" ") + 1 <= settings.max_eojeols

    drawn = {}
    for source, count in counts.items():
        sample = sample_by_hash(shards.get(source, ()), count, fits, settings.seed)
        drawn[source] = [sentence for sentence, _ in sample]
    for source in settings.sources:
        require(drawn[source], _NO_SENTENCES.format(source))
    require(any(drawn.values()), _NO_SENTENCES.format("the corpus"))
    return _round_robin(drawn, wanted) if isinstance(wanted, int) else drawn


def _round_robin(drawn: dict[str, list[str]], count: int) -> dict[str, list[str]]:
    turns = ((place, source) for source in drawn for place in range(len(drawn[source])))
    shares = Counter(source for _, source in heapq.nsmallest(count, turns))
    return {source: sentences[: shares[source]] for source, sentences in drawn.items()}


class Teacher:
    """With `int8`, the encoder is quantised on a CPU, and a tree may depend on its batch."""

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
        forms, unspaced = zip(*map(predictor.breaks.words, sentences), strict=True)
        analyses = read_morphemes(forms, predictor.settings, predictor.dictionary)
        names = predictor.indexer.lexicon.labels
        with self._autocast:
            for numbers, scores, lengths, label in predictor.scored(predictor.indexer(analyses)):
                chosen = predictor.decode(scores, lengths)
                found = (lengths, chosen, label(chosen), predictor.marginals(scores, lengths))
                for number, words, heads, labels, marginals in zip(numbers, *found, strict=True):
                    trees[number] = SilverTree(
                        forms[number],
                        tuple(map(_counted_from_one, range(words), heads.tolist())),
                        tuple(names[label] for label in labels[:words]),
                        tuple(analysis.morphemes for analysis in analyses[number]),
                        tuple(_alternatives(marginals[:words, :words], heads)),
                        unspaced=unspaced[number],
                    )
        return [trees[number] for number in range(len(sentences))]


def _alternatives(marginals: Scores, heads: Indices) -> Iterator[AlternativeHead]:
    for word, head in np.argwhere(marginals >= _MIN_PROBABILITY).tolist():
        if head != heads[word]:
            probability = round(float(marginals[word, head]), 2)
            yield AlternativeHead(word + 1, _counted_from_one(word, head), probability)


def _counted_from_one(word: int, head: int) -> int:
    return 0 if head == word else head + 1
