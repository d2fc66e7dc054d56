"""A sentence as a dict of what JSON and Arrow can hold."""

from collections.abc import Mapping, Sequence
from typing import Any

from gumun.base.errors import GumunError, require
from gumun.base.morphemes import Morpheme
from gumun.parsing.treebanks.tree import Tree
from gumun.parsing.word import Word

# A record without a version has the layout of the first.
VERSION = 1


def to_dict(text: str, words: Sequence[Word]) -> dict[str, Any]:
    rows = [word._asdict() | {"morphemes": list(map(list, word.morphemes))} for word in words]
    return {"version": VERSION, "text": text, "words": rows}


def from_dict(stored: Mapping[str, Any]) -> tuple[str, tuple[Word, ...]]:
    """Refuses what is no tree, since a walk over it might never end."""
    try:
        version = stored.get("version") or VERSION
        require(version <= VERSION, "a later gumun wrote this sentence; upgrade gumun")
        text, words = stored["text"], list(map(_word, stored["words"]))
        ids, forms, _, _, morphemes, heads, labels, _ = zip(*words, strict=True)
        if ids != tuple(range(1, len(words) + 1)):
            raise ValueError("words are not numbered 1, 2, 3 ...")
        Tree(forms, heads, labels, morphemes)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else error
        raise GumunError(f"not a sentence ({cause}); give what `to_dict` returned") from None
    return text, tuple(words)


def _word(stored: Mapping[str, Any]) -> Word:
    word = Word._make(stored[name] for name in Word._fields)
    return word._replace(morphemes=tuple(map(Morpheme._make, word.morphemes)))
