"""The reasons for which a whole document is dropped."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.cleaning.junk.trusted import find_untrusted
from gumun.corpus.cleaning.junk.verdicts import find_junk
from gumun.corpus.cleaning.junk.words import mix
from gumun.corpus.settings import Cleaning

_SPACE, _HANGUL, _FOREIGN, _SYMBOL, _GARBLED = _CLASSES = range(5)
# A short review may be mostly ㅋㅋㅋ, !!! or a price, and say one thing twice, and still be Korean.
_FREE_SYMBOLS = 30
_FREE_REPEATS = 3
# A long text repeats more, as a statute's addenda do, so past this less is asked of it.
_LONG_EOJEOLS = 1000


def judge(texts: Sequence[str], settings: Cleaning) -> list[str | None]:
    """For each cleaned text, why it is dropped, or None. No text's verdict depends on another."""
    reasons: list[str | None] = [None if text else "empty" for text in texts]
    finders = [_find_damaged]
    finders += [find_junk] * settings.drop_junk + [find_untrusted] * bool(settings.trusted_text)
    for find in finders:
        rows = [row for row, reason in enumerate(reasons) if not reason]
        for found, reason in find([texts[row] for row in rows], settings) if rows else ():
            if not reasons[rows[found]] and reason not in settings.skip:
                reasons[rows[found]] = reason
    return reasons


def _find_damaged(texts: Sequence[str], settings: Cleaning) -> Iterator[tuple[int, str]]:
    codes = np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    starts = np.cumsum(lengths + 1) - lengths - 1
    spaces, hangul, foreign, symbols, garbled = _count_classes(codes, starts).T
    visible = hangul + foreign + symbols + garbled
    tests = {
        "too_short": lengths < settings.min_characters,
        "garbled": garbled > settings.max_garbled_share * visible,
        "not_korean": hangul < settings.min_hangul_share * np.maximum(1, hangul + foreign),
        "symbols": symbols - _FREE_SYMBOLS > settings.max_symbol_share * visible,
    }
    for reason, failed in tests.items():
        yield from ((row, reason) for row in np.flatnonzero(failed).tolist())
    trigrams = np.maximum(spaces - 2, 0)
    needed = (
        np.minimum(trigrams, np.sqrt(_LONG_EOJEOLS * trigrams)) * (1 - settings.max_repeated_share)
        - _FREE_REPEATS
    )
    for row in np.flatnonzero((needed > 1) & (_count_joints(codes, starts) - 2 < needed)).tolist():
        eojeols = texts[row].split()
        if len(set(zip(eojeols, eojeols[1:], eojeols[2:], strict=False))) < needed[row]:
            yield row, "repetitive"


def _count_joints(codes: NDArray[np.uint32], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The distinct ways in which each text's eojeols meet: at most 2 more than its trigrams."""
    gaps = np.flatnonzero(codes[:-1] == ord(" "))
    joints = mix(
        codes[gaps - 1] << 16 | codes[gaps + 1], np.maximum(codes.take(gaps + 2, mode="clip"), 32)
    )
    rows = np.repeat(
        np.arange(len(starts)), np.diff(np.searchsorted(gaps, starts), append=len(gaps))
    )
    keys = np.sort(rows << 32 | joints)
    return np.bincount(keys[np.diff(keys, prepend=-1) != 0] >> 32, minlength=len(starts))


def _count_classes(codes: NDArray[np.uint32], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each text's characters by class, with a line break at its end: [texts, classes]."""
    classes = _class_table().take(codes, mode="clip")
    counts = [np.add.reduceat(classes == c, starts, dtype=np.uint32) for c in _CLASSES]
    return np.stack(counts, axis=1).astype(np.intp)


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
