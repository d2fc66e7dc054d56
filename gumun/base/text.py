"""Unicode normalisation and eojeol splitting, shared by the corpus, training and parsing."""

import re
import sys
import unicodedata
from itertools import groupby

_LINE_BREAKS = r"\n\r\u2029"
# The Hangul filler and the blank Braille cell are typed where a site would strip a real space.
_ODD_SPACES = (
    r"\t\v\f\x1c-\x1f\x85\xa0\u1680\u2000-\u200a\u2028\u202f\u205f\u2800\u3000\u3164\uffa0"
)
# Controls, Unicode's default-ignorable characters, and surrogates, which UTF-8 cannot hold.
_INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\ufff9-\ufffb"
    r"\ufffe\uffff\U000e0000-\U000e0fff"
)
_BLANK = f" {_LINE_BREAKS}{_ODD_SPACES}"

_ANY_ODD = re.compile(rf"[\r\u2029{_ODD_SPACES}{_INVISIBLE}]")
_LINE_BREAK = re.compile(r"\r\n?|\u2029")
_ODD_SPACE = re.compile(f"[{_ODD_SPACES}]")
_INVISIBLES = re.compile(f"[{_INVISIBLE}]+")
_MAY_BE_MARKS = re.compile(r"[^\w\x00-\x7f]{32,}")
# From a visible character to the last one before a blank, with the selectors that shape it (❤️).
_EOJEOL = re.compile(
    rf"[^{_BLANK}{_INVISIBLE}](?:[^{_BLANK}]*[^{_BLANK}{_INVISIBLE}])?"
    r"[\ufe00-\ufe0f\U000e0020-\U000e01ef]*"
)

# From conjoining jamo, as in the ending ᆫ다, to letters that NFC cannot fuse with a stem.
JAMO_TO_LETTERS = {
    ord(jamo): unicodedata.lookup("HANGUL LETTER " + unicodedata.name(jamo).split()[-1])
    for jamo in map(chr, [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)])
}


def normalize(text: str) -> str:
    """NFC without invisible characters, every space a U+0020 and every line break a U+000A.

    Never NFKC, which turns ㅋ into a conjoining jamo and ㎡ into m2.
    """
    if _ANY_ODD.search(text):
        text = _INVISIBLES.sub("", _ODD_SPACE.sub(" ", _LINE_BREAK.sub("\n", text)))
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MAY_BE_MARKS.sub(_ordered, text))


def _ordered(run: re.Match[str]) -> str:
    """Combining marks in canonical order, which Python's own sort reaches in quadratic time."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)


def eojeol_spans(text: str, start: int = 0, end: int = sys.maxsize) -> list[tuple[int, int]]:
    """The start and end of each eojeol in `text` itself. Each holds a visible character."""
    return [match.span() for match in _EOJEOL.finditer(text, start, end)]
