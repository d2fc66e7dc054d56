"""Which sentences of the corpus a teacher is given."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from xxhash import xxh3_64_intdigest

from gumun.base.errors import require
from gumun.base.morphemes import SEPARATOR
from gumun.corpus.shards import Shard
from gumun.parsing.settings import SilverSettings
from gumun.pretrain.data.analyzed import shards_by_source

NONE_FITS = "{} has no sentence within min_eojeols and max_eojeols; widen them"


def draw_sentences(analyzed: Path, settings: SilverSettings) -> dict[str, list[str]]:
    """By source. One number is shared equally, and the others make up what a source lacks."""
    shards, wanted = shards_by_source(analyzed), settings.sentences
    counts = dict.fromkeys(shards, wanted) if isinstance(wanted, int) else wanted
    drawn = {
        source: _draw(shards.get(source, ()), count, settings) for source, count in counts.items()
    }
    for source in settings.sources:
        require(drawn[source], NONE_FITS.format(source))
    require(any(drawn.values()), NONE_FITS.format("the corpus"))
    return _in_turns(drawn, wanted) if isinstance(wanted, int) else drawn


def _in_turns(drawn: dict[str, list[str]], count: int) -> dict[str, list[str]]:
    turns = ((place, source) for source in drawn for place in range(len(drawn[source])))
    shares = Counter(source for _, source in heapq.nsmallest(count, turns))
    return {source: sentences[: shares[source]] for source, sentences in drawn.items()}


def _draw(shards: Iterable[Shard], count: int, settings: SilverSettings) -> list[str]:
    """The distinct sentences of least hash, so that a larger draw begins with the smaller one."""
    kept: list[tuple[int, str]] = []
    for shard in shards:
        ranked = {
            (xxh3_64_intdigest(s.encode(), settings.seed), s) for s in _sentences(shard, settings)
        }
        kept = heapq.nsmallest(count, ranked.union(kept))
    return [sentence for _, sentence in kept]


def _sentences(shard: Shard, settings: SilverSettings) -> Iterator[str]:
    for document in shard.read("sentences")[0]:
        for sentence in document:
            if settings.min_eojeols <= sentence.count(" ") + 1 <= settings.max_eojeols:
                yield sentence.replace(SEPARATOR, "")
