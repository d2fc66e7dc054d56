"""A user's own words, which the analyser then keeps whole."""

import re
from collections.abc import Iterable, Mapping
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
TAGS = ("NNP", "NNG", "NP", "NR", "VV", "VA", "MAG", "MAJ", "MM", "IC", "XR")
MAX_CHARACTERS = 100

_COMMENT = re.compile(r"(?:^|\s)#.*")
_MECAB_ROW = re.compile(r"([^,]+),(?:-?\d*,){3}([A-Z]+),.*")
_CELL_BREAK = re.compile(r"(?<!\d),|,(?!\d)|[;|]")
# What can only be meant as a tag, right or wrong, as against the end of 삼성 SDS or TCP/IP.
_TAG_LIKE = rf"{'|'.join(TAGS)}|(?i:N[NPGB]{{2,3}}|noun)|NN|V[XC][NP]?|J[KXC][A-Z]?|X[PS][NVA]"
_TAGGED = re.compile(rf"(.+?)(?: ?/ ?| )({_TAG_LIKE}|고유 ?명사)|(.*[가-힣]) ?/ ?([A-Za-z]+)")
_SCORE = re.compile(r"[-+]?[\d.]+")
_HOW = "write a word on each line, then a tab and its tag if wanted"


@dataclass(frozen=True)
class UserDictionary:
    """Pairs of a word and its tag. Where a word has two tags, the context picks."""

    entries: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "UserDictionary":
        """A file with a word on each line and, if wanted, its tag."""
        with reading(str(path)), Path(path).open("rb") as file:
            lines = split_lines(decode(blocks(file), "utf-8"), str(path))
            return cls(_entries(lines, f"{path}, line"))

    @classmethod
    def of(cls, words: Iterable[str | tuple[str, str]] | Mapping[str, str]) -> "UserDictionary":
        """Each item is like a line of a file, or is a word and its tag."""
        require(not isinstance(words, str), "give the dictionary's words as a list, not a string")
        items = words.items() if isinstance(words, Mapping) else words
        return cls(_entries(items, "the dictionary's item"))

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


NO_WORDS = UserDictionary()


def _entries(items: Iterable[str | tuple[str, str]], place: str) -> frozenset[tuple[str, str]]:
    entries = set()
    for number, item in enumerate(items, 1):
        try:
            if cells := _cells(item) if isinstance(item, str) else list(map(_tidy, item)):
                entries.add(_entry(*cells))
        except GumunError as error:
            raise GumunError(f"{place} {number}: {error}") from None
    return frozenset(entries)


def _cells(line: str) -> list[str]:
    """A line's word, and its tag if it has one. Before a tab, anything may be in a word."""
    require(BAD_BYTE not in line, "this is not UTF-8 text; save the file as UTF-8")
    line = _COMMENT.sub("", line.lstrip("\ufeff")).strip()
    require(len(line) <= 10 * MAX_CHARACTERS, f"this is too long for a word; {_HOW}")
    if row := _MECAB_ROW.fullmatch(line):
        return list(map(_tidy, row.groups()))
    parts = line.split("\t") if "\t" in line else _CELL_BREAK.split(line)
    cells = [cell for part in parts if (cell := _tidy(_unquoted(part.strip())))]
    if len(cells) == 1 and (tagged := _TAGGED.fullmatch(cells[0])):
        return list(filter(None, tagged.groups()))
    # Kiwi's dictionaries have a score as well.
    return cells[:2] if len(cells) == 3 and _SCORE.fullmatch(cells[2]) else cells


def _unquoted(cell: str) -> str:
    return cell[1:-1] if cell[:1] == cell[-1:] == '"' else cell


def _tidy(text: str) -> str:
    return " ".join(normalize(text).split())


def _entry(word: str, tag: str = DEFAULT_TAG, *more: str) -> tuple[str, str]:
    require(0 < len(word) <= MAX_CHARACTERS, f"a word has 1 to {MAX_CHARACTERS} characters; {_HOW}")
    require(word not in ("NNP", "NNG"), f"the tag {word} has no word before it; {_HOW}")
    if tag.upper() not in TAGS:
        raise GumunError(f"{tag!r} is not one of the tags {', '.join(TAGS)}; {_HOW}")
    require(not more, f"there is more than a word and a tag; {_HOW}")
    if tag.upper() in ("VV", "VA"):
        require(re.fullmatch("[가-힣]+", word), "a verb or an adjective must be one word in Hangul")
        word = word.removesuffix("다") or word
    return word, tag.upper()
