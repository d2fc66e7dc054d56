"""The task that needs no labels: corpus sentences, with the trees that the bundled parser gave.

It is drawn once and then kept, so that scores of different weeks can be set side by side.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from gumun.base.digests import file_digest
from gumun.base.errors import require
from gumun.corpus.storage.shards import MANIFEST, Shard, read_manifest
from gumun.parsing.probe.decontamination import NGRAM, syllable_ngrams
from gumun.parsing.probe.settings import MIN_SENTENCES
from gumun.parsing.probe.tasks import Item, Task
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.pretrain.data.analyzed import sample_by_hash, written_sentences

# A sentence has about 120 bytes, so the task takes at most an eighth of a small corpus.
_CORPUS_BYTES_PER_ITEM = 1000
_EOJEOLS = range(5, 31)
_LONGEST_EOJEOL = 20
_MIN_HANGUL_SHARE = 0.7
_TEST_SHARE = 1 / 3
_SYLLABLE = re.compile("[가-힣]")


def update_corpus_task(
    analyzed: Path, path: Path, *, sentences: int, blocklist: Path, restricted: Collection[str] = ()
) -> dict[str, int]:
    """Bring the task at `path` up to date, changing no more than must change. Returns counts.

    An item outlives its document, unless that may have been taken down: then it stays only if the
    corpus still has it. `restricted` names the sources that are restricted now.
    """
    shards = read_manifest(analyzed)
    earlier, notes = Task.read(path) if path.exists() else Task([], {})
    sources = sorted({shard.source for shard in shards})
    terms = {
        "blocklist": file_digest(blocklist) if blocklist.exists() else None,
        "restricted": sorted(restricted),
        "sources": sources,
    }
    # What a source gave while it was restricted must not be pushed once it no longer is.
    trusted = set(sources) - (set(notes.get("restricted", ())) - set(restricted))
    if notes.get("blocklist") != terms["blocklist"]:
        trusted = set()
    items = _remaining(earlier, shards, trusted)
    known = {*notes.get("sources", ()), *(item.source for item in items)}
    new = [source for source in sources if earlier and source not in known]

    room = sum(shard.text_bytes for shard in shards) // _CORPUS_BYTES_PER_ITEM
    target, kept = min(sentences, max(room, MIN_SENTENCES)), {item.text for item in items}
    is_resized = (
        notes.get("sentences") != sentences
        or target >= 2 * notes["aim"]
        or 2 * len(items) < notes["drawn"]
        or len({item.tested for item in items}) < 2
    )
    if is_resized:
        items = _filled(items[:sentences], shards, target)
        notes = {"sentences": sentences, "aim": target, "drawn": len(items)}
    items = _with_sources(items, shards, new, sentences)
    added = sum(item.text not in kept for item in items)
    task = Task(_with_trees(items) if is_resized or added else items, notes | terms)
    task.write(path)
    return task.counts() | {"dropped": len(earlier) + added - len(items), "added": added}


def purge_absent_items(analyzed: Path, path: Path) -> None:
    """For a purge: drop each item that the corpus no longer has."""
    if path.exists():
        items, notes = Task.read(path)
        shards = read_manifest(analyzed) if (analyzed / MANIFEST).exists() else []
        Task(_remaining(items, shards, trusted=()), notes).write(path)


def _remaining(items: list[Item], shards: Sequence[Shard], trusted: Collection[str]) -> list[Item]:
    """Keep the items of trusted sources, and any other that the corpus still has."""
    to_check = {"".join(item.forms) for item in items if item.source not in trusted}
    if not to_check:
        return items
    sources = {
        bare: shard.source
        for shard in shards
        for text in written_sentences(shard)
        if (bare := text.replace(" ", "")) in to_check
    }
    return [
        item if item.source in trusted else item._replace(source=sources[bare])
        for item in items
        if (bare := "".join(item.forms)) in sources or item.source in trusted
    ]


def _with_sources(
    items: list[Item], shards: Sequence[Shard], new: Sequence[str], most: int
) -> list[Item]:
    """Give each new source an equal share, so that the gate sees what is learnt from it.

    Past `most` items, the source that has the most gives up its last.
    """
    share = most // len({shard.source for shard in shards})
    for source in new:
        own = [shard for shard in shards if shard.source == source]
        room = sum(shard.text_bytes for shard in own) // _CORPUS_BYTES_PER_ITEM
        wanted = min(share, room) - sum(item.source == source for item in items)
        items = _filled(items, own, len(items) + wanted) if wanted > 0 else items
    while len(items) > most:
        [(largest, _)] = Counter(item.source for item in items).most_common(1)
        del items[max(n for n, item in enumerate(items) if item.source == largest)]
    return items


def _filled(items: list[Item], shards: Sequence[Shard], target: int) -> list[Item]:
    """Add corpus sentences in hash order, up to `target`, skipping near copies of an item."""
    items = list(items)
    ngrams = {run for item in items for run in syllable_ngrams(item.text).tolist()}
    tested = sum(item.tested for item in items)
    for text, source in sample_by_hash(shards, 4 * target, _is_prose):
        if len(items) < target and ngrams.isdisjoint(own := syllable_ngrams(text).tolist()):
            ngrams.update(own)
            is_tested = tested < _TEST_SHARE * len(items)
            tested += is_tested
            items.append(Item(text.split(" "), (), tested=is_tested, source=source))
    require(
        len(items) >= MIN_SENTENCES and 0 < tested < len(items),
        f"the corpus has too few Korean sentences of {NGRAM} syllables or more for the probe; "
        "add text, or set probe.sentences to 0 and name a task in probe.tasks",
    )
    return items


def _is_prose(text: str) -> bool:
    lengths = [len(eojeol) for eojeol in text.split(" ")]
    return (
        len(lengths) in _EOJEOLS
        and max(lengths) <= _LONGEST_EOJEOL
        and len(_SYLLABLE.findall(text)) >= max(NGRAM, _MIN_HANGUL_SHARE * sum(lengths))
    )


def _with_trees(items: list[Item]) -> list[Item]:
    """Parse every item, old ones too, so that all trees come from one parser."""
    trees = load_predictor(BUNDLED).parse([item.forms for item in items])
    return [i._replace(labels=t.labels, heads=t.heads) for i, t in zip(items, trees, strict=True)]
