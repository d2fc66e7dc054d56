"""The strings that a parser has an embedding or an output for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from gumun.parsing.decoders import Indices

PADDING, UNKNOWN = 0, 1
RESERVED = 2
_INDEXES = ("morphemes", "tags", "characters", "vectors")
# From a Morpheme to its `form/TAG`.
morpheme_key = "/".join


@dataclass(frozen=True)
class Index:
    """Strings, numbered from RESERVED."""

    entries: Sequence[str]

    @classmethod
    def count(cls, items: Iterable[str], *, at_least: int) -> "Index":
        """Index the items seen often enough. The rarer ones train the UNKNOWN embedding."""
        return cls(sorted(item for item, seen in Counter(items).items() if seen >= at_least))

    def __or__(self, other: "Index") -> "Index":
        """These entries under their numbers, then the other's new ones."""
        return Index(list(dict.fromkeys([*self.entries, *other.entries])))

    def __len__(self) -> int:
        return RESERVED + len(self.entries)

    def look_up(self, items: Iterable[str]) -> Indices:
        return np.fromiter(map(self._numbers.get, items, repeat(UNKNOWN)), np.intp)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {entry: number for number, entry in enumerate(self.entries, start=RESERVED)}


@dataclass(frozen=True)
class Lexicon:
    """`vectors` lists the morphemes that have a pretrained vector. Labels count from 0.

    `root_label` is UD's `root`, if the treebank gives it to every root and to no other word.
    """

    morphemes: Index
    tags: Index
    characters: Index
    vectors: Index
    labels: Sequence[str]
    root_label: str | None = None

    def __or__(self, other: "Lexicon") -> "Lexicon":
        indexes = {name: getattr(self, name) | getattr(other, name) for name in _INDEXES}
        labels = list(dict.fromkeys([*self.labels, *other.labels]))
        return Lexicon(**indexes, labels=labels, root_label=other.root_label)

    def to_json(self) -> dict[str, Any]:
        indexes = {name: getattr(self, name).entries for name in _INDEXES}
        return {**indexes, "labels": self.labels, "root_label": self.root_label}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Lexicon":
        indexes = {name: Index(saved[name]) for name in _INDEXES}
        return cls(**indexes, labels=saved["labels"], root_label=saved.get("root_label"))
