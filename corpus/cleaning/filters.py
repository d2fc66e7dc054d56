"""The reasons for which a whole document is dropped."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from corpus.settings import Cleaning

_SPACE, _HANGUL, _FOREIGN, _SYMBOL, _GARBLED = _CLASSES = range(5)
# A short review may be mostly ㅋㅋㅋ, !!! or a price, and say one thing twice, and still be Korean.
_FREE_SYMBOLS = 30
_FREE_REPEATS = 3


def judge(texts: Sequence[str], settings: Cleaning) -> list[str | None]:
    """For each text, why it is dropped, or None."""
    counts = _count_classes(texts).tolist()
    return [_reason(text, row, settings) for text, row in zip(texts, counts, strict=True)]


def _reason(text: str, counts: list[int], settings: Cleaning) -> str | None:
    spaces, hangul, foreign, symbols, garbled = counts
    visible = len(text) - spaces
    if not text:
        return "empty"
    if len(text) < settings.min_characters:
        return "too_short"
    if garbled > settings.max_garbled_share * visible:
        return "garbled"
    if hangul < settings.min_hangul_share * max(1, hangul + foreign):
        return "not_korean"
    if symbols - _FREE_SYMBOLS > settings.max_symbol_share * visible:
        return "symbols"
    if spaces > _FREE_REPEATS and _repeated_share(text.split()) > settings.max_repeated_share:
        return "repetitive"
    return None


def _repeated_share(eojeols: list[str]) -> float:
    """The share of eojeol trigrams that came before, which catches repeated lines too."""
    trigrams = len(eojeols) - 2
    distinct = len(set(zip(eojeols, eojeols[1:], eojeols[2:], strict=False)))
    return (trigrams - distinct - _FREE_REPEATS) / trigrams


def _count_classes(texts: Sequence[str]) -> NDArray[np.int64]:
    """How many characters of each class each text has: [texts, classes]."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    cells = np.repeat(np.arange(len(texts)) * len(_CLASSES), [len(text) for text in texts])
    cells += _class_table().take(codes, mode="clip")
    return np.bincount(cells, minlength=len(texts) * len(_CLASSES)).reshape(-1, len(_CLASSES))


@cache
def _class_table() -> NDArray[np.uint8]:
    """The class of each character up to U+FFFF, whose class all those past it share."""
    letters = np.char.isalpha(np.arange(0x10000, dtype=np.uint32).view("U1"))
    table = np.where(letters, _FOREIGN, _SYMBOL).astype(np.uint8)
    table[[ord(" "), ord("\n")]] = _SPACE
    table[ord("가") : ord("힣") + 1] = table[0x1100:0x1200] = _HANGUL
    table[ord("ㄱ") : ord("ㆎ") + 1] = _SYMBOL
    table[0xFFFD] = _GARBLED
    return table
