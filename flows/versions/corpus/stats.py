"""How large each source is and what it lost, and what to say when that changes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gumun.corpus.blocklist.screen import PURGED
from gumun.corpus.storage.shards import MANIFEST, read_manifest

BLOCKED = "blocked"
# The counts of `dedup` that are of whole documents.
_LOST_IN_DEDUP = ("exact_copies", "near_copies", BLOCKED, "held_out_documents", "contaminated")
_CUT_IN_DEDUP = {"repeated_across_documents": "repeated_line_bytes", "held_out": "held_out_bytes"}
# A jump is so many points more of the whole source, or of the documents that it gained.
_JUMP_OF_ALL, _JUMP_OF_NEW, _FEWEST_REJECTS = 0.1, 0.25, 10


class Size(NamedTuple):
    documents: int = 0
    text_bytes: int = 0


Sizes = dict[str, Size]


@dataclass(frozen=True)
class Figures:
    """One source's metrics from `clean`, and its part of those from `dedup`."""

    clean: dict[str, Any]
    dedup: dict[str, Any]

    @property
    def size(self) -> Size:
        return Size(self.dedup.get("documents", 0), self.dedup.get("text_bytes", 0))

    @property
    def read(self) -> int:
        return int(self.clean["documents_read"])

    @property
    def lost(self) -> dict[str, int]:
        """The documents that were read and not kept, by reason."""
        lost = Counter(self.clean.get("dropped", {}))
        lost.update({reason: self.dedup.get(reason, 0) for reason in _LOST_IN_DEDUP})
        lost[BLOCKED] += sum(self.clean.get(PURGED, {}).values())
        return {reason: count for reason, count in lost.most_common() if count}

    @property
    def rejects(self) -> int:
        """A takedown says nothing of a source's quality, so it is no reject."""
        return sum(count for reason, count in self.lost.items() if reason != BLOCKED)

    @property
    def cut_bytes(self) -> dict[str, int]:
        """What each rule took out of documents."""
        later = {rule: self.dedup.get(metric, 0) for rule, metric in _CUT_IN_DEDUP.items()}
        cuts = self.clean.get("cut_bytes", {}) | later
        return {rule: size for rule, size in cuts.items() if size > 0}


def measure(folder: Path) -> Sizes:
    """Of each source in a corpus. Empty if none is built."""
    sizes: Sizes = {}
    for shard in read_manifest(folder) if (folder / MANIFEST).exists() else ():
        documents, size = sizes.get(shard.source, Size())
        sizes[shard.source] = Size(documents + shard.documents, size + shard.text_bytes)
    return sizes


def total(sizes: Mapping[str, Size]) -> Size:
    return Size(*map(sum, zip(*sizes.values(), strict=True)))


def spell_size(size: Size) -> str:
    return f"{counted(size.documents, 'document')}, {counted(size.text_bytes, 'byte')}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spell_change(before: Size, after: Size) -> str:
    return (
        f"{before.text_bytes:,} to {after.text_bytes:,} bytes, "
        f"{before.documents:,} to {after.documents:,} documents"
    )


def reject_jumps(before: Mapping[str, Figures], after: Mapping[str, Figures]) -> Iterator[str]:
    """A warning for each source that loses far more than it did."""
    for name in sorted(before.keys() & after.keys()):
        old, new = before[name], after[name]
        growth = {why: n - old.lost.get(why, 0) for why, n in new.lost.items() if why != BLOCKED}
        was, now = old.rejects, new.rejects
        rate, gained = was / old.read, new.read - old.read
        if now - rate * new.read < _FEWEST_REJECTS:
            continue
        if now / new.read - rate >= _JUMP_OF_ALL:
            jump = f"{now / new.read:.0%}"
        elif gained > 0 and (share := (now - was) / gained) - rate >= _JUMP_OF_NEW:
            jump = f"{min(share, 1):.0%} of the {gained:,} documents that it gained"
        else:
            continue
        yield (
            f"warning: the reject rate of {name} jumped from {rate:.0%} to {jump}, "
            f"mostly as {max(growth, key=growth.__getitem__)}; see the samples in the report"
        )
