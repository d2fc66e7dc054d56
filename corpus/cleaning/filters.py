"""A document's quality scores, and the reasons for which it is dropped whole."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.corpus.cleaning.junk.trusted import score_surprise
from gumun.corpus.cleaning.junk.verdicts import Scores, score_junk
from gumun.corpus.cleaning.junk.words import mix
from gumun.corpus.cleaning.structure import flatten, without_code
from gumun.corpus.settings import Cleaning

# _ECHO is a symbol that repeats the character before it, as in !!! or ㅋㅋㅋ.
_SPACE, _HANGUL, _FOREIGN, _SYMBOL, _GARBLED, _ECHO = _CLASSES = range(6)
# A short review may be mostly a price or a face, and say one thing twice, and still be Korean.
_FREE_SYMBOLS = 30
_FREE_REPEATS = 3
# A long text repeats more, as a statute's addenda do, so past this less is asked of it.
_LONG_EOJEOLS = 1000
_LINK = re.compile(r"https?://[!-~]+")


class Verdicts(NamedTuple):
    """For each text, why it is dropped, or None; and its scores, by the names of SCORES."""

    reasons: list[str | None]
    scores: Scores


def judge(texts: Sequence[str], settings: Cleaning) -> Verdicts:
    """Of cleaned texts. No text's verdict depends on another, and an empty one scores 0."""
    rows = [row for row, text in enumerate(texts) if text]
    prose = [flatten(without_code(texts[row])) for row in rows]
    scores: Scores = {"characters": np.array([len(texts[row]) for row in rows], np.int64)}
    scores |= _score_characters(prose)
    junk_scores, junk = score_junk(prose, settings)
    scores |= junk_scores
    if settings.trusted_text:
        scores["surprise"] = score_surprise(prose, settings.trusted_text)
    reasons: list[str | None] = [None if text else "empty" for text in texts]
    for found, reason in _find_failures(scores, junk, settings):
        if not reasons[rows[found]] and reason not in settings.skip:
            reasons[rows[found]] = reason
    for name, values in scores.items():
        scores[name] = np.zeros(len(texts), values.dtype)
        scores[name][rows] = values.round(3)
    return Verdicts(reasons, scores)


def _find_failures(
    scores: Scores, junk: list[tuple[int, str]], settings: Cleaning
) -> Iterator[tuple[int, str]]:
    """The most telling reasons first."""
    tests = {
        "too_short": scores["characters"] < settings.min_characters,
        "garbled": scores["garbled_share"] > settings.max_garbled_share,
        "not_korean": scores["hangul_share"] < settings.min_hangul_share,
        "symbols": scores["symbol_share"] > settings.max_symbol_share,
        "repetitive": scores["repeated_share"] > settings.max_repeated_share,
    }
    for reason, failed in tests.items():
        yield from ((row, reason) for row in np.flatnonzero(failed).tolist())
    if settings.drop_junk:
        yield from junk
    if "surprise" in scores:
        untrusted = np.flatnonzero(scores["surprise"] > settings.max_surprise)
        yield from ((row, "untrusted") for row in untrusted.tolist())


def _score_characters(texts: Sequence[str]) -> Scores:
    # An address is in no language.
    texts = [_LINK.sub("/", text) if "://" in text else text for text in texts]
    codes = np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    starts = np.cumsum(lengths + 1) - lengths - 1
    classes = _class_table().take(codes, mode="clip")
    classes[1:][(codes[1:] == codes[:-1]) & (classes[1:] == _SYMBOL)] = _ECHO
    spaces, hangul, foreign, symbols, garbled = (
        np.add.reduceat(classes == kind, starts, dtype=np.uint32).astype(np.intp)
        for kind in _CLASSES[:_ECHO]
    )
    visible = np.maximum(lengths + 1 - spaces, 1)
    trigrams = np.maximum(spaces - 2, 0)
    expected = np.minimum(trigrams, np.sqrt(_LONG_EOJEOLS * trigrams))
    repeats = expected - _count_trigrams(codes, classes, spaces) - _FREE_REPEATS
    return {
        "hangul_share": hangul / np.maximum(hangul + foreign, 1),
        "symbol_share": np.maximum(symbols - _FREE_SYMBOLS, 0) / visible,
        "garbled_share": garbled / visible,
        "repeated_share": np.maximum(repeats, 0) / np.maximum(expected, 1),
    }


def _count_trigrams(
    codes: NDArray[np.uint32], classes: NDArray[np.uint8], eojeols: NDArray[np.intp]
) -> NDArray[np.intp]:
    """How many distinct runs of three eojeols each text has. A space ends each eojeol."""
    ends = np.flatnonzero(classes == _SPACE)
    sums = np.cumsum(codes * codes, dtype=np.uint32)[ends]
    gaps = codes[ends] * codes[ends]
    words = mix(np.diff(sums, prepend=np.uint32(0)) - gaps, codes[ends - 1])
    rows = np.repeat(np.arange(len(eojeols)), eojeols)
    hashes = mix(mix(words[:-2], words[1:-1]), words[2:])
    keys = np.sort((rows[2:] << 32 | hashes)[rows[2:] == rows[:-2]])
    return np.bincount(keys[np.diff(keys, prepend=-1) != 0] >> 32, minlength=len(eojeols))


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
