"""Have a teacher label sentences of the corpus, shard by shard."""

from functools import cache as once
from pathlib import Path

from gumun.base.digests import digest, file_digest
from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.base.progress import track
from gumun.base.revisions import revision_digest
from gumun.corpus.cache import Cache, Entry
from gumun.parsing.settings import SilverSettings
from gumun.parsing.silver.drawing import draw_sentences
from gumun.parsing.silver.teacher import Teacher
from gumun.parsing.silver.trees import format_silver
from gumun.pretrain.settings import ComputeSettings

FORMAT = 2
SHARD_SENTENCES = 2000


def label_corpus(
    analyzed: Path, output: Path, settings: SilverSettings, *, compute: ComputeSettings, cache: Path
) -> dict[str, int]:
    """Write CoNLL-U shards of model-labelled trees, and return how many each source gave.

    Each shard is cached, so a killed run goes on, and asking for more costs only the rest.
    The cache keeps the unsure trees too, so another `min_confidence` costs nothing.
    """
    drawn, teacher = draw_sentences(analyzed, settings), Path(settings.teacher)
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
