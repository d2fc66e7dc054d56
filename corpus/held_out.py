"""Hashes of the treebank's sentences, by which they are kept out of pretraining text."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from gumun.base.errors import GumunError
from gumun.base.sentences import split_line
from gumun.base.text import normalize

# The field's name is the format's version.
_HASHES = np.dtype([("xxh3_v1", "<u8")])
# A shorter piece of a treebank sentence ("좋아요.") is common property, and leaks nothing.
_MIN_PIECE_CHARACTERS = 12


def write_held_out(sentences: Iterable[str], path: Path) -> None:
    """Save the sorted hashes of `sentences`, and of the pieces that our splitter cuts them into."""
    hashes: set[int] = set()
    for sentence in sentences:
        line = " ".join(normalize(sentence).split())
        pieces = [piece for piece in split_line(line) if len(piece) >= _MIN_PIECE_CHARACTERS]
        hashes.update(map(_hash, [line, *pieces]))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.save(file, np.array(sorted(hashes), dtype="<u8").view(_HASHES))


def read_held_out(path: Path) -> frozenset[int]:
    """The hashes that `write_held_out` saved."""
    try:
        return frozenset(np.load(path)["xxh3_v1"].tolist())
    except (OSError, EOFError, ValueError, IndexError) as error:
        raise GumunError(
            f"{path} is not a file of held-out hashes; point `held_out` at the treebank stage's"
        ) from error


def is_held_out(sentence: str, hashes: frozenset[int]) -> bool:
    return _hash(normalize(sentence)) in hashes


def remove_held_out(text: str, hashes: frozenset[int]) -> tuple[str, list[str]]:
    """A cleaned document without its held-out sentences, and those sentences."""
    lines, removed = [], []
    for line in text.split("\n"):
        sentences = split_line(line.strip()) if line.strip() else []
        if len(sentences) > 1 and _hash(line) in hashes:
            removed += sentences
            continue
        found = [sentence for sentence in sentences if _hash(sentence) in hashes]
        removed += found
        if found:
            line = " ".join(sentence for sentence in sentences if _hash(sentence) not in hashes)
        if line or not found:
            lines.append(line)
    return "\n".join(lines), removed


def _hash(sentence: str) -> int:
    """Blind to spacing and the final stop, in which treebanks differ from their sources."""
    return xxh3_64_intdigest(sentence.replace(" ", "").rstrip(".?!").encode())
