"""Personal data in ids, URLs, file names and messages.

These are full of long numbers that are no one's, so a bare number is masked only on good evidence.
Each part between `/`, `?`, `&` and `#` is judged alone, so that it is masked alike in a record's
own id and in the whole one, and in every spelling of a URL.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import accumulate
from string import ascii_lowercase
from urllib.parse import unquote

from gumun.base.personal import addresses, messengers
from gumun.base.personal.credentials import HIDDEN, hide_credentials, strip_credentials
from gumun.base.personal.masks import (
    AREA,
    BIRTHDAY,
    EMAIL,
    MASKS,
    Span,
    passes_luhn,
    passes_resident_check,
    replace_spans,
)

_GAP = "[-. _]"
_NUMBER = re.compile(
    rf"(?<!\d)(?:(?P<phone>(?:\+?82{_GAP}?0?|\(?0){AREA}\)?{_GAP}?\d{{3,4}}{_GAP}?\d{{4}})"
    rf"|(?P<resident>{BIRTHDAY}-?[1-8]\d{{6}})|(?P<card>\d{{4}}(?:[- ]?\d{{4}}){{3}})"
    r"|(?P<account>\d[\d-]{8,17}\d))(?!\d)"
)
_MOBILE = re.compile(rf"(?<!\d)(?:0|\+82{_GAP}?0?)10{_GAP}?\d{{4}}{_GAP}?\d{{4}}(?!\d)")
_PHONE = re.compile(rf"\+.*|82{_GAP}.*|\(?0\d+(?:\){_GAP}?|{_GAP})\d+{_GAP}\d+")
_LABELS = {
    "phone": "tel|phone|mobile|cell|hp|fax|call|contact|전화|연락처|휴대폰|핸드폰",
    "resident": "jumin|rrn|ssn|resident|주민",
    "card": "card|카드",
    "account": "acct|account.?n[ou]|bank|계좌",
}
_LABELLED = {
    kind: re.compile(rf"(?i)(?<![a-z])(?:{words})[a-z_가-힣]{{0,8}}\W{{0,4}}\Z")
    for kind, words in _LABELS.items()
}
_HASH = re.compile(r"(?i)(?<![a-z\d])(?=[\d-]{0,40}[a-f])[a-f\d][a-f\d-]{14,}[a-f\d](?![a-z\d])")
_IMAGE_SCALE = re.compile(r"@\dx\.")
_PART = re.compile(r"[^/?&#\n]+")
_MAY_HOLD = re.compile(r"[@%]|\d[-. _+)\d]{8}|[^\0-\x7f]|[=:](?!//)")
_HAS_NUMBER = re.compile(r"\d[-. _)\d]{8}")
_HAS_ADDRESS, _HAS_MESSENGER = re.compile(addresses.GATE), re.compile(messengers.GATE)
# One character of a URL, however many times it was escaped.
_BYTE = "%(?:25)*"
_CHARACTER = re.compile(rf"(?is){_BYTE}(?:[0-7][\da-f]|e[\da-f](?:{_BYTE}[89ab][\da-f]){{2}})|.")
_TAG_LETTERS = 12


def mask_identifier(value: str, skip: Collection[str] = ()) -> str:
    """An id or a URL without personal data or credentials. Masking it again changes nothing.

    A mask is followed by a hash of its value, so that what was distinct stays so.
    """
    if not _MAY_HOLD.search(value) and "eyJ" not in value:
        return value
    value = strip_credentials(value, tag_secret)
    if not (spans := find_in_identifier(value)):
        return value

    def tagged(span: Span) -> str:
        spelt = "".join(map(_unescape, _CHARACTER.findall(value[span[0] : span[1]])))
        return f"{MASKS[span[2]]}~{_tag(spelt.replace('+', ' '))}"

    return replace_spans(value, spans, tagged, skip)


def mask_message(message: str) -> str:
    """A message that names files, ids or URLs."""
    message = hide_credentials(message)
    return replace_spans(message, find_in_identifier(message), lambda span: MASKS[span[2]])


def tag_secret(value: str) -> str:
    return f"{HIDDEN}~{_tag(value)}"


def find_in_identifier(value: str) -> list[Span]:
    """Looks through percent-encoding."""
    if "%" not in value:
        return list(_find(value))
    if not any(_find(_unescape(value))):
        return []
    pieces = _CHARACTER.findall(value)
    starts = [0, *accumulate(map(len, pieces))]
    plain = "".join(_unescape(piece)[0] for piece in pieces)
    return [(starts[start], starts[end], kind) for start, end, kind in _find(plain)]


def _find(text: str) -> Iterator[Span]:
    """A `+` may be a space, or part of a number or an e-mail address."""
    for spelling in {text, text.replace("+", " ")}:
        for part in _PART.finditer(spelling):
            for start, end, kind in _spans_of(part[0]):
                yield part.start() + start, part.start() + end, kind


@lru_cache(maxsize=4096)
def _spans_of(part: str) -> tuple[Span, ...]:
    """The documents of a source share most parts: its host, its folders, its files' names."""
    return tuple(_find_in_part(part))


def _find_in_part(part: str) -> Iterator[Span]:
    if "@" in part:
        emails = (one for one in EMAIL.finditer(part) if not _IMAGE_SCALE.search(one[0]))
        yield from ((*one.span(), "email") for one in emails)
    if _HAS_NUMBER.search(part):
        digits = _HASH.sub(lambda found: "x" * len(found[0]), part)
        yield from ((*one.span(), "phone") for one in _MOBILE.finditer(digits))
        numbers = filter(_is_personal, _NUMBER.finditer(digits))
        yield from ((*one.span(), one.lastgroup or "") for one in numbers)
    if not part.isascii() and _HAS_ADDRESS.search(spaced := part.replace("_", " ")):
        yield from addresses.find_addresses(spaced)
    if (not part.isascii() or ":" in part or "=" in part) and _HAS_MESSENGER.search(part):
        yield from messengers.find_messenger_ids(part)


def _is_personal(found: re.Match[str]) -> bool:
    kind, number = found.lastgroup or "", found[0]
    before, digits = (
        found.string[max(0, found.start() - 24) : found.start()],
        re.sub(r"\D", "", number),
    )
    if _LABELLED[kind].search(before) or (
        kind == "resident" and _LABELLED["account"].search(before)
    ):
        return True
    if re.search(r"\d[-.]\Z", before) or re.match(
        r"-\d", found.string[found.end() : found.end() + 2]
    ):
        return False
    if kind == "phone":
        return bool(_PHONE.fullmatch(number))
    if kind == "resident":  # A timestamp or a date starts with 1 or 2.
        return number != digits or (digits[0] > "2" and passes_resident_check(digits))
    return kind == "card" and number != digits and digits[0] > "2" and passes_luhn(digits)


def _unescape(text: str) -> str:
    return unquote(re.sub(r"%(?:25)+(?=[\dA-Fa-f]{2})", "%", text))


def _tag(value: str) -> str:
    """In small letters, which no mask takes for a number and no spelling of a URL changes."""
    hashed = hashlib.sha256(value.encode(errors="replace")).digest()
    return "".join(ascii_lowercase[byte % 26] for byte in hashed[:_TAG_LETTERS])
