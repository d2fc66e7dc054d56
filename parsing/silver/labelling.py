"""Sample sentences of the corpus, and have a teacher label them shard by shard."""

import heapq
from collections import Counter
from functools import cache as once
from pathlib import Path

from gumun.base.digests import digest, file_digest
from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.base.progress import track
from gumun.base.revisions import revision_digest
from gumun.corpus.cache import Cache, Entry
from gumun.parsing.settings import SilverSettings
from gumun.parsing.silver.teacher import Teacher
from gumun.parsing.silver.trees import format_silver
from gumun.pretrain.data.analyzed import sample_by_hash, shards_by_source
from gumun.pretrain.settings import ComputeSettings

FORMAT = 2
SHARD_SENTENCES = 2000
_NONE_FITS = "{} has no sentence within min_eojeols and max_eojeols; widen them"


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
    store, load = Cache(cache), once(lambda: Teacher(teacher, compute, int8=settings.int8))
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
            trees = load().label([sentence.split() for sentence in sentences])
            text, confidences = "".join(map(format_silver, trees)), [t.confidence for t in trees]
            entry = store.put(key, text.encode(), confidences=confidences)
        if sure := _sure_records(entry, settings.min_confidence):
            (output / f"{source}-{start:09}.conllu").write_bytes(b"".join(sure))
            counts[source] += len(sure)
    require(any(counts.values()), "the teacher is sure of no sentence; lower min_confidence")
    return counts


def _sure_records(entry: Entry, least: float) -> list[bytes]:
    records = zip(entry.path.read_bytes().split(b"\n\n"), entry.facts["confidences"], strict=False)
    return [record + b"\n\n" for record, confidence in records if confidence >= least]


def sample_corpus(analyzed: Path, settings: SilverSettings) -> dict[str, list[str]]:
    """By source. One number is shared equally, and the others make up what a source lacks."""
    shards, wanted = shards_by_source(analyzed), settings.sentences
    counts = dict.fromkeys(shards, wanted) if isinstance(wanted, int) else wanted

    def fits(sentence: str) -> bool:
        return settings.min_eojeols <= sentence.count(" ") + 1 <= settings.max_eojeols

    drawn = {}
    for source, count in counts.items():
        sample = sample_by_hash(shards.get(source, ()), count, fits, settings.seed)
        drawn[source] = [sentence for sentence, _ in sample]
    for source in settings.sources:
        require(drawn[source], _NONE_FITS.format(source))
    require(any(drawn.values()), _NONE_FITS.format("the corpus"))
    return _round_robin(drawn, wanted) if isinstance(wanted, int) else drawn


def _round_robin(drawn: dict[str, list[str]], count: int) -> dict[str, list[str]]:
    turns = ((place, source) for source in drawn for place in range(len(drawn[source])))
    shares = Counter(source for _, source in heapq.nsmallest(count, turns))
    return {source: sentences[: shares[source]] for source, sentences in drawn.items()}
