"""A sample of each source's copies, each beside the document that stayed in its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gumun.corpus.dedup.lsh import COPIES, RULES, CopySearch
from gumun.corpus.dedup.shuffle import ROW, ROW_BITS, Block, numbered, of_shard
from gumun.corpus.minhash import LOT
from gumun.corpus.pii.masks import conceal
from gumun.corpus.storage import decisions
from gumun.corpus.storage.decisions import EXCERPT_CHARACTERS
from gumun.corpus.storage.shards import Shard

# A copy's source, its rule, its lot, its number and its original's.
Draw = tuple[str, str, int, int, int]
# Each costs the reading of two shards, at every refresh.
_A_RULE = 10


def draw_copies(block: Block, search: CopySearch) -> list[Draw]:
    table, draws = search.exchange.read(COPIES, block.part), []
    for number, shard in block.shards.items():
        rows, originals, _, verdicts = of_shard(table, number)
        fields = np.stack(
            [search.records(number)["rank"][rows] & LOT, numbered(number, rows), originals]
        )
        for verdict, rule in RULES.items():
            some = fields[:, verdicts == verdict]
            lowest = some[:, np.unique(some[0], return_index=True)[1][:_A_RULE]].T.tolist()
            draws += [(shard.source, rule, lot, copy, original) for lot, copy, original in lowest]
    return _lowest(draws)


def write_copies(
    draws: Iterable[Draw], cleaned: Sequence[Shard], written: Sequence[Shard], folder: Path
) -> None:
    """`written` has what is left of each of `cleaned`. An original that went too is not shown."""
    draws = _lowest(draws)
    originals, by_shard = {draw[-1] for draw in draws}, defaultdict(set)
    for *_, copy, original in draws:
        for document in (copy, original):
            by_shard[document >> ROW_BITS].add(document)
    shown, stayed = {}, set()
    for shard, documents in by_shard.items():
        ids, urls, texts = cleaned[shard].table("id", "url", "text").columns
        for document in documents:
            row = document & ROW
            text = conceal(texts[row].as_py())[:EXCERPT_CHARACTERS]
            shown[document] = ids[row].as_py(), urls[row].as_py(), text
        if wanted := {shown[document][0] for document in documents & originals}:
            stayed |= wanted.intersection(written[shard].read("id")[0])
    pairs = (
        decisions.Copy(rule, *shown[copy], *shown[original])
        for _, rule, _, copy, original in draws
        if shown[original][0] in stayed
    )
    decisions.write_sample((pair._asdict() for pair in pairs), folder / decisions.COPIES)


def _lowest(draws: Iterable[Draw]) -> list[Draw]:
    """One for each lot: equal records that have no id of their own draw the same."""
    by_kind: dict[tuple[str, str], dict[int, Draw]] = defaultdict(dict)
    for draw in sorted(draws):
        by_kind[draw[:2]].setdefault(draw[2], draw)
    return [draw for some in by_kind.values() for draw in list(some.values())[:_A_RULE]]
