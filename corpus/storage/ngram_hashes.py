"""Hashes of runs of letters, by which a passage is found whatever its spacing and punctuation."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Hashes = NDArray[np.uint64]

_NOT_A_LETTER = re.compile(r"[\W_]+")
_BASE = np.uint64(0x9E3779B97F4A7C15)
# Any passage of 10 + 16 - 1 syllables holds a whole window.
_FINGERPRINT_SYLLABLES, _WINDOW = 10, 16


def letters(text: str) -> str:
    """Just the letters and digits, in lower case."""
    return _NOT_A_LETTER.sub("", text.replace(" ", "").lower())


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def hash_runs(codes: Codes, length: int) -> Hashes:
    """A hash of the `length` characters from each place on. Its high bits are the well mixed."""
    hashes = np.zeros(max(0, len(codes) - length + 1), np.uint64)
    for shift in range(length):
        hashes += codes[shift : shift + len(hashes)]
        hashes *= _BASE
    return hashes


def extend_runs(hashes: Hashes, codes: Codes) -> Hashes:
    """The hashes of runs that are each one character longer."""
    return (hashes + codes) * _BASE


def fingerprints(text: str) -> NDArray[np.uint32]:
    """The lowest hash of each window of Hangul syllables (winnowing: Schleimer et al. 2003).

    A passage's are among its document's. They take a third of the room of the compressed text, and
    none for text in other scripts, which is most of what a crawl drops.
    """
    codes = code_points(text)
    hashes = hash_runs(codes[(codes >= ord("가")) & (codes <= ord("힣"))], _FINGERPRINT_SYLLABLES)
    if len(hashes) < _WINDOW:
        return np.zeros(0, "<u4")
    # A minimum's highest bits are mostly 0.
    return np.unique((sliding_window_view(hashes, _WINDOW).min(axis=1) >> 24).astype("<u4"))
