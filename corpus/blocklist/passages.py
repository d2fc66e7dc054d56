"""Finding a quoted text in documents by its fingerprint, so that the text need not be kept.

Only letters and digits count: whoever quotes a passage changes its quotes, spaces and line breaks.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.base.text import normalize
from gumun.corpus.pii.masks import LATER_MASKS, conceal, mask_personal_data

Letters = NDArray[np.uint16]
Hashes = NDArray[np.uint32]

# A shorter text would be found inside documents that have nothing to do with it.
MIN_PASSAGE_CHARACTERS = 20
_START_LETTERS = 12
_MASK = re.compile(r"\[[가-힣]{0,4}(?:번호|이메일|주소|메신저)\]")
_LATER = re.compile("주소|메신저")
_LABEL = re.compile(
    r"(?i)\b(?:이름|성명|연락처|(?:휴대)?전화|[휴핸][대드]폰|\w{0,4}번호|계좌|이?메일|tel|e?-?mail)\b"
    r"|[씨님]\b|\b(?:(?:집 ?)?주소|자택|거주지|배송지)[은는]?\b"
    r"|\b(?:카톡|카카오톡|텔레그램|라인|인스타(?:그램)?|위챗|디스코드)? ?(?:id|dm|아이디)[은는]?\b"
    r"|\b(?:카톡|카카오톡|텔레그램|라인|인스타(?:그램)?|위챗|디스코드)[은는]?\b"
)
_FOOTNOTE = re.compile(r"\[(?:주 ?)?\d{1,3}\]")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_BESIDE_CHARACTERS = 40
_GRAM, _MOST = 8, 0.8


class Fingerprint(NamedTuple):
    """`start` is a short hash of the first letters, by which to know where to try `sha256`.

    The letters must be a `whole` document, or lie near a mask of `beside`, where those are given.
    """

    letters: int
    start: int
    sha256: str
    whole: bool = False
    beside: str = ""


def fingerprints(text: str, cleaned: Iterable[str] = ()) -> tuple[Fingerprint, ...]:
    """Of a request's text as it was given, and as cleaning would have left it."""
    masked = _masked(text)
    words = [_LABEL.sub("", part) for part in _MASK.split(masked)]
    if len(words) > 1 and len(_letters(["".join(words)])[0]) <= _START_LETTERS:
        # A name and number. The corpus has lost the number, and the blocklist must not gain it.
        if not (names := [name for part in words if len(name := _letters([part])[0]) >= 2]):
            return () if _MASK.search(text) else (_fingerprint(_letters([text])[0]),)
        masks = " ".join(sorted(set(_MASK.findall(masked))))
        return (_fingerprint(names[0])._replace(beside=masks),)
    found, plain = [], normalize(text).strip()
    for form in (plain, _FOOTNOTE.sub("", plain), *cleaned):
        letters = _letters([form])[0]
        whole = len(form) < MIN_PASSAGE_CHARACTERS or len(letters) < _START_LETTERS
        found += [_fingerprint(letters)._replace(whole=whole)] if len(letters) else []
    return tuple(dict.fromkeys(found))


def holds_number(text: str) -> bool:
    """Whether a request's text has a personal number or address, which cleaning would mask."""
    return bool(_MASK.search(_masked(text)))


def find(wanted: Sequence[Fingerprint], texts: Sequence[str]) -> list[set[int]]:
    """For each fingerprint, which of the texts hold it. One pass for each length of start."""
    letters, ends = _letters(texts)
    found: list[set[int]] = [set() for _ in wanted]
    by_width: dict[int, dict[int, list[int]]] = {}
    for index, one in enumerate(wanted):
        width = min(one.letters, _START_LETTERS)
        by_width.setdefault(width, {}).setdefault(one.start, []).append(index)
    for width, by_start in by_width.items():
        hashes = _hash_windows(letters, width)
        for place in np.flatnonzero(np.isin(hashes, np.array([*by_start], np.uint32))).tolist():
            row = int(ends.searchsorted(place, "right"))
            for index in by_start[int(hashes[place])]:
                one, first = wanted[index], ends[row - 1] if row else 0
                stop = place + one.letters
                fits = (place, stop) == (first, ends[row]) if one.whole else stop <= ends[row]
                if fits and row not in found[index] and _sha256(letters[place:stop]) == one.sha256:
                    found[index].add(row)
    return [
        {row for row in rows if not one.beside or _is_beside(one, texts[row])}
        for one, rows in zip(wanted, found, strict=True)
    ]


def holding_most(passage: str, texts: Sequence[str]) -> set[int]:
    """The texts with four fifths of a passage, or of what it has outside brackets.

    Extractors lose what a page has in templates, and cleaning cuts notes and lines.
    """
    letters, ends = _letters(texts)
    hashes = _hash_windows(letters, _GRAM)
    forms = (_letters([form])[0] for form in {passage, _ASIDE.sub("", passage)})
    long = (_hash_windows(form, _GRAM) for form in forms if len(form) >= 4 * _GRAM)
    return {row for grams in long for row in _covering(grams, hashes, ends)}


def _covering(grams: Hashes, hashes: Hashes, ends: NDArray[np.intp]) -> Iterator[int]:
    places = np.flatnonzero(np.isin(hashes, grams))
    rows, firsts = np.unique(ends.searchsorted(places, "right"), return_index=True)
    for row, own in zip(rows.tolist(), np.split(places, firsts[1:]), strict=False):
        if len(own) * _GRAM >= _MOST * len(grams):
            covered = np.convolve(np.isin(grams, hashes[own]), np.ones(_GRAM)) > 0
            if covered.mean() >= _MOST:
                yield row


def _masked(text: str) -> str:
    return conceal(mask_personal_data(normalize(text), Counter()))


def _is_beside(name: Fingerprint, text: str) -> bool:
    # Its source may keep numbers as they are. A name may lie in what a later mask would take.
    text = mask_personal_data(text, Counter(), () if _LATER.search(name.beside) else LATER_MASKS)
    around = [
        text[max(0, mask.start() - _BESIDE_CHARACTERS) : mask.end() + _BESIDE_CHARACTERS]
        for mask in _MASK.finditer(text)
        if mask[0] in name.beside
    ]
    return bool(find([name._replace(beside="")], around)[0])


def _fingerprint(letters: Letters) -> Fingerprint:
    start = letters[:_START_LETTERS]
    return Fingerprint(len(letters), int(_hash_windows(start, len(start))[0]), _sha256(letters))


def _sha256(letters: Letters) -> str:
    return hashlib.sha256(letters.astype("<u2").tobytes()).hexdigest()


def _letters(texts: Sequence[str]) -> tuple[Letters, NDArray[np.intp]]:
    """The folded letters of the texts, one text after another, and where each text's end."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    folded = _folding().take(codes, mode="clip")
    kept = np.flatnonzero(folded)
    return folded[kept], kept.searchsorted(np.cumsum([len(text) for text in texts]))


@cache
def _folding() -> Letters:
    """By code point: a letter or digit in its plain, small form, and 0 for anything else."""
    table = np.zeros(1 << 16, np.uint16)
    for code in range(1 << 16):
        # Stored fingerprints must not depend on Python's version of Unicode. ㆍ is typed for ·.
        kind = unicodedata.ucd_3_2_0.category(chr(code))
        if kind in ("Lu", "Ll", "Lt", "Lo", "Nd", "Nl", "No") and chr(code) != "ㆍ":
            plain = unicodedata.ucd_3_2_0.normalize("NFKC", chr(code)).lower()
            table[code] = ord(plain) if len(plain) == 1 and plain <= "\uffff" else code
    return table


def _hash_windows(letters: Letters, width: int) -> Hashes:
    hashes = np.zeros(max(0, len(letters) - width + 1), np.uint32)
    for shift in range(width):
        hashes += letters[shift : shift + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
    return hashes
