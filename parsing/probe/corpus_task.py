"""The task that needs no labels: corpus sentences, with the trees that the bundled parser gave.

It is drawn once and then kept, so that scores of different weeks can be set side by side.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from gumun.base.digests import file_digest
from gumun.base.errors import require
from gumun.corpus.storage.shards import MANIFEST, Shard, read_manifest
from gumun.parsing.probe.decontamination import RUN, syllable_runs
from gumun.parsing.probe.settings import FEWEST_SENTENCES
from gumun.parsing.probe.tasks import Item, Task
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.pretrain.data.analyzed import sample_by_hash, written_sentences

# A sentence has about 120 bytes, so a small corpus gives up an eighth of itself at most.
_CORPUS_BYTES_AN_ITEM = 1000
_EOJEOLS = range(5, 31)
_LONGEST_EOJEOL = 20
_LEAST_HANGUL = 0.7
_TESTED_SHARE = 1 / 3
_SYLLABLE = re.compile("[가-힣]")


def update_corpus_task(
    analyzed: Path, path: Path, *, sentences: int, blocklist: Path, restricted: Collection[str] = ()
) -> dict[str, int]:
    """Bring the task at `path` up to date, changing no more than must change. Returns counts.

    An item outlives its document, unless that may have been taken down: then it stays only if the
    corpus still has it. `restricted` names the sources that are so now.
    """
    shards = read_manifest(analyzed)
    earlier, notes = Task.read(path) if path.exists() else Task([], {})
    terms = {
        "blocklist": file_digest(blocklist) if blocklist.exists() else None,
        "restricted": sorted(restricted),
    }
    # What a source gave while it was restricted must not be pushed once it no longer is.
    trusted = {s.source for s in shards} - (set(notes.get("restricted", ())) - set(restricted))
    if notes.get("blocklist") != terms["blocklist"]:
        trusted = set()
    items = _still_there(earlier, shards, trusted)
    counts = {"dropped": len(earlier) - len(items), "added": 0}

    room = sum(shard.text_bytes for shard in shards) // _CORPUS_BYTES_AN_ITEM
    aim = min(sentences, max(room, FEWEST_SENTENCES))
    if (
        notes.get("sentences") != sentences
        or aim >= 2 * notes["aim"]
        or 2 * len(items) < notes["drawn"]
        or len({item.tested for item in items}) < 2
    ):
        kept = items[:sentences]
        items = _with_trees(_topped_up(kept, shards, aim))
        counts = {"dropped": len(earlier) - len(kept), "added": len(items) - len(kept)}
        notes = {"sentences": sentences, "aim": aim, "drawn": len(items)}
    task = Task(items, notes | terms)
    task.write(path)
    return task.counts() | counts


def purge_absent_items(analyzed: Path, path: Path) -> None:
    """For a purge: drop each item that the corpus no longer has."""
    if path.exists():
        items, notes = Task.read(path)
        shards = read_manifest(analyzed) if (analyzed / MANIFEST).exists() else []
        Task(_still_there(items, shards, trusted=()), notes).write(path)


def _still_there(
    items: list[Item], shards: Sequence[Shard], trusted: Collection[str]
) -> list[Item]:
    """The items of trusted sources, and the others that the corpus has, under their source now."""
    doubted = {"".join(item.forms) for item in items if item.source not in trusted}
    if not doubted:
        return items
    sources = {
        bare: shard.source
        for shard in shards
        for text in written_sentences(shard)
        if (bare := text.replace(" ", "")) in doubted
    }
    return [
        item if item.source in trusted else item._replace(source=sources[bare])
        for item in items
        if (bare := "".join(item.forms)) in sources or item.source in trusted
    ]


def _topped_up(items: list[Item], shards: Sequence[Shard], aim: int) -> list[Item]:
    """With the sentences of least hash that are no near copies of another item."""
    items = list(items)
    runs = {run for item in items for run in syllable_runs(item.text).tolist()}
    tested = sum(item.tested for item in items)
    for text, source in sample_by_hash(shards, 4 * aim, _is_prose):
        if len(items) < aim and runs.isdisjoint(own := syllable_runs(text).tolist()):
            runs.update(own)
            is_tested = tested < _TESTED_SHARE * len(items)
            tested += is_tested
            items.append(Item(text.split(" "), (), tested=is_tested, source=source))
    require(
        len(items) >= FEWEST_SENTENCES and 0 < tested < len(items),
        f"the corpus has too few Korean sentences of {RUN} syllables or more for the probe; "
        "add text, or set probe.sentences to 0 and name a task in probe.tasks",
    )
    return items


def _is_prose(text: str) -> bool:
    lengths = [len(eojeol) for eojeol in text.split(" ")]
    return (
        len(lengths) in _EOJEOLS
        and max(lengths) <= _LONGEST_EOJEOL
        and len(_SYLLABLE.findall(text)) >= max(RUN, _LEAST_HANGUL * sum(lengths))
    )


def _with_trees(items: list[Item]) -> list[Item]:
    """Old items too, so that all trees are one parser's."""
    trees = load_predictor(BUNDLED).parse([item.forms for item in items])
    return [i._replace(labels=t.labels, heads=t.heads) for i, t in zip(items, trees, strict=True)]
