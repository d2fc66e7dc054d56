"""A user's own words, which the analyser then keeps whole."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from gumun.base.errors import GumunError, require
from gumun.base.files import BAD_BYTE, blocks, decode, reading, split_lines
from gumun.base.text import normalize

VERSION = 1
DEFAULT_TAG = "NNP"
# The open classes. A particle or an ending needs connections that a list cannot give.
TAGS = ("NNP", "NNG", "NNB", "NP", "NR", "VV", "VA", "MAG", "MAJ", "MM", "IC", "XR", "SL")
MAX_CHARACTERS = 100

_OTHER_TAGS = r"NN[A-Z]*|V[XC][NP]?|J[KXC][A-Z]?|E[PFC]|ET[MN]|X[PS][NVA]"
_TAGGED = re.compile(rf"(.*[^ /,]) ?[ /,] ?({'|'.join(TAGS)}|{_OTHER_TAGS})", re.IGNORECASE)
# `#맛집` is a hashtag and `C#` a name, so a comment's mark stands alone.
_COMMENT = re.compile(r"(?:^|\s)#+(?:\s.*|$)")


@dataclass(frozen=True)
class UserDictionary:
    """Pairs of a word and its tag. Where a word has two tags, the context picks."""

    entries: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "UserDictionary":
        """A file with a word on each line and, if wanted, its tag."""
        with reading(str(path)), Path(path).open("rb") as file:
            lines = split_lines(decode(blocks(file), "utf-8"), str(path))
            return cls._of_lines(lines, f"{path}, line")

    @classmethod
    def of(cls, words: Iterable[str | tuple[str, str]]) -> "UserDictionary":
        """Each item is like a line of a file, or is a word and its tag."""
        lines = (word if isinstance(word, str) else "\t".join(word) for word in words)
        return cls._of_lines(lines, "the dictionary's item")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "UserDictionary":
        require(stored["version"] <= VERSION, "a newer gumun wrote this dictionary; upgrade gumun")
        return cls(frozenset(map(tuple, stored["entries"])))

    def to_json(self) -> dict[str, Any]:
        """What `json.dumps` takes, and the same for equal dictionaries."""
        return {"version": VERSION, "entries": list(map(list, sorted(self.entries)))}

    def __len__(self) -> int:
        return len(self.entries)

    def __or__(self, other: "UserDictionary") -> "UserDictionary":
        return UserDictionary(self.entries | other.entries)

    @classmethod
    def _of_lines(cls, lines: Iterable[str], place: str) -> "UserDictionary":
        entries = set()
        for number, line in enumerate(lines, 1):
            try:
                entries.add(_entry(line))
            except GumunError as error:
                raise GumunError(f"{place} {number}: {error}") from None
        return cls(frozenset(entry for entry in entries if entry[0]))


def _entry(line: str) -> tuple[str, str]:
    require(BAD_BYTE not in line, "this is not UTF-8 text; save the file as UTF-8")
    cells = (" ".join(normalize(cell).split()) for cell in _COMMENT.sub("", line).split("\t"))
    word, *rest = [cell for cell in cells if cell] or [""]
    require(len(word) <= MAX_CHARACTERS, f"over {MAX_CHARACTERS} characters; put one word a line")
    if not rest and (tagged := _TAGGED.fullmatch(word)):
        word, *rest = tagged.groups()
    tag = rest[0].upper() if rest else DEFAULT_TAG
    require(tag in TAGS, f"{tag} is not a tag for a new word; use one of {', '.join(TAGS)}")
    return word, tag


NO_WORDS = UserDictionary()
