"""Masking personal data in text and metadata: numbers, e-mail and home addresses, messenger IDs."""

import html
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

import pyarrow as pa

from gumun.base.personal import addresses, messengers
from gumun.base.personal.credentials import HIDDEN, strip_credentials
from gumun.base.personal.identifiers import find_in_identifier, mask_identifier
from gumun.base.personal.masks import AREA, BIRTHDAY, EMAIL, MASKS, Span, replace_spans
from gumun.corpus.pii import obfuscated
from gumun.corpus.pii.false_positives import is_personal
from gumun.corpus.prefilter import scanner
from gumun.corpus.storage.columns import strings

# Text that revisions 1 and 2 of `clean` stored has these unmasked, and so have its fingerprints.
LATER_MASKS = ("mask.address", "mask.messenger")
# One quick pass finds long runs of digits; only those meet the patterns below.
_RUN = re.compile(r"[0-9０-９+(][0-9０-９ .()*‐-―−－-]{7,}[0-9０-９*]")
_PLAIN = str.maketrans("０１２３４５６７８９‐‑‒–—―−－", "0123456789--------")
_GAP = r"(?: ?[-.] ?| )"
# After a digit and a period comes a fraction, unless the digit numbers a list of phones.
_NUMBER = re.compile(
    rf"""(?<!\d)(?: (?<!\d[-.]) | (?<=\.)(?=0\d\d?[-\ ]\d{{3,4}}[-\ ]|010\.\d{{4}}\.|\d{{6}}-) )(?:
      (?P<resident> {BIRTHDAY} (?:\ ?-\ ?|\ )? [1-8][\d*]{{6}} )
    | (?P<phone> (?: \+82{_GAP}?(?:\(0\)\ ?|0)?{AREA} | 82-{AREA} | \(0{AREA}\) | 0{AREA}\)? )
                 {_GAP}? \d{{3,4}} {_GAP}? \d{{4}} )
    | (?P<card> \d{{4}}(?:{_GAP}\d{{4}}){{3}} | 3\d{{3}}[- ]\d{{6}}[- ]\d{{5}} | [3-69]\d{{14,15}} )
    | (?P<account> \d{{2,7}}(?:-\d{{1,8}}){{1,4}} | \d{{10,14}} | \d{{3,6}}(?:\ \d{{2,7}}){{2,3}} )
    )(?!\d|-\d)""".replace(_GAP, _GAP.replace(" ", r"\ ")),
    re.VERBOSE,
)
_ESCAPED = re.compile(r"(?<![!-~])(?=[!-$&-~]*+%[0-9A-Fa-f]{2})[!-~]++")
_GATES = (
    rf"{obfuscated.NUMBER_GATE}|[0-9０-９]\*[0-9０-９*]{{4}}|[0-9０-９]\*\*",
    obfuscated.EMAIL_GATE,
    addresses.GATE,
    messengers.GATE,
    r"%(?:25)?(?:40|2[0Dd][0-9]{4}|ED%98%B8)",
)
GATE = "|".join(_GATES)
_MAY_HIDE = rf"{GATE}|&[#a-z]|</?[A-Za-z]|\*\*|\\[-.]|''"
_INLINE_MARKUP = re.compile(
    r"</?[A-Za-z][^<>]{0,200}>|\*\*(?=[\d-])|(?<=[\d-])\*\*(?!\*)|\\(?=[-.])|'{2,3}"
)
_CONTEXT_CHARACTERS = 16
_SHOWN_CHARACTERS = 30
_LINK = re.compile(r"(?i)https?://[^\s\"'<>]+")
_HANGUL = re.compile("[가-힣]")


def mask_personal_data(text: str, counts: Counter[str], skip: Collection[str] = ()) -> str:
    """Put a word such as [전화번호] in place of each, and count them by kind."""
    return _mask(text, counts, skip, is_personal)


def mask_field(name: str, value: str, skip: Collection[str] = ()) -> str:
    """A value of metadata. Its column's name is its label, as in `tel: 0212345678`.

    A bare number outside Korean prose is judged as it would be in an id.
    """
    if name.lower() == "url" or _LINK.fullmatch(value):
        return mask_identifier(value, skip)
    if "://" in value:
        value = _LINK.sub(lambda link: strip_credentials(link[0], lambda _: HIDDEN), value)
    text = f"{name}: {value}"
    start = len(text) - len(value)

    def accept(kind: str, number: str, before: str, after: str) -> bool:
        is_alone = number == value or before.endswith('": ')
        if number.isdigit() and (is_alone or not _HANGUL.search(before[-6:] + after[:2])):
            return False
        return is_personal(kind, number, before, after)

    spans = [*_find(text, accept), *find_in_identifier(text)]
    own = [(first - start, end - start, kind) for first, end, kind in spans if first >= start]
    return replace_spans(value, own, lambda span: MASKS[span[2]], skip)


def mask_identifiers(values: Iterable[str], skip: Collection[str] = ()) -> list[str]:
    """`mask_identifier` of each. A batch's ids and URLs mostly differ only in a final serial."""
    is_plain: dict[str, bool] = {}
    masked = []
    for value in values:
        stem = value.rstrip("0123456789abcdef")
        serial = value[len(stem) :]
        # Too short for a personal number; or a hash, which is never taken for one.
        if len(serial) <= 8 and serial.isdigit() and stem.endswith(("#", "=", "/")):
            example = stem + "12345678"[: len(serial)]
        elif len(serial) == 16 and stem.endswith("#") and not serial.isdigit():
            example = stem + "0123456789abcdef"
        else:
            masked.append(value and mask_identifier(value, skip))
            continue
        if example not in is_plain:
            is_plain[example] = mask_identifier(example) == example
        masked.append(value if is_plain[example] else mask_identifier(value, skip))
    return masked


def conceal(text: str) -> str:
    """For text shown out of context: whatever has a personal number's shape is masked."""
    if not scanner(_MAY_HIDE)(text.encode(errors="replace")):
        return text
    bare = _INLINE_MARKUP.sub("", html.unescape(text) if "&" in text else text)
    if bare != text and (masked := _mask(bare, Counter(), (), _is_long)) != bare:
        text = masked
    return _mask(text, Counter(), (), _is_long)


def find_masks(text: str) -> list[tuple[str, str]]:
    """The kind of each mask in a masked text, and the words around it."""
    if "[" not in text:
        return []
    return [
        (kind, _around(text, *found.span()))
        for kind, mask in MASKS.items()
        for found in re.finditer(re.escape(mask), text)
    ]


def _around(text: str, start: int, end: int) -> str:
    """Concealed before it is cut to length, since half of a value would not be recognised."""
    before, after = conceal(text[max(0, start - 120) : start]), conceal(text[end : end + 120])
    return before[-_SHOWN_CHARACTERS:] + text[start:end] + after[:_SHOWN_CHARACTERS]


def _is_long(kind: str, number: str, before: str, after: str) -> bool:
    return kind != "account" or sum(map(str.isdigit, number)) >= 10


def _mask(
    text: str,
    counts: Counter[str],
    skip: Collection[str],
    accept: Callable[[str, str, str, str], bool],
) -> str:
    def counted(span: Span) -> str:
        counts[f"masked.{span[2]}"] += 1
        return MASKS[span[2]]

    return replace_spans(text, _find(text, accept), counted, skip)


def _find(text: str, accept: Callable[[str, str, str, str], bool]) -> Iterator[Span]:
    due = scanner(*_GATES)(text.encode(errors="replace"))
    number, email, address, messenger, escape = (gate in due for gate in range(len(_GATES)))
    if email:
        yield from (
            (*m.span(), "email") for p in (EMAIL, obfuscated.EMAIL) for m in p.finditer(text)
        )
    if number or email:
        yield from (*_find_numbers(text, accept), *obfuscated.find_numbers(text))
    if address:
        yield from _by_line(addresses.GATE, addresses.find_addresses, text)
    if messenger:
        yield from _by_line(messengers.GATE, messengers.find_messenger_ids, text)
    for link in _ESCAPED.finditer(text) if escape else ():
        for start, end, kind in find_in_identifier(link[0]):
            yield link.start() + start, link.start() + end, kind


def _by_line(gate: str, find: Callable[[str], Iterator[Span]], text: str) -> Iterator[Span]:
    """These patterns are slow, and few lines of a long text hold their gate."""
    scan, offset = scanner(gate), 0
    for line in text.split("\n"):
        if scan(line.encode(errors="replace")):
            yield from ((offset + start, offset + end, kind) for start, end, kind in find(line))
        offset += len(line) + 1


def _find_numbers(text: str, accept: Callable[[str, str, str, str], bool]) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        for number in _NUMBER.finditer(run[0].translate(_PLAIN)):
            start, end = run.start() + number.start(), run.start() + number.end()
            before, kind = text[max(0, start - _CONTEXT_CHARACTERS) : start], number.lastgroup or ""
            if accept(kind, number[0], before, text[end : end + 6]):
                yield start, end, kind


def mask_table(table: pa.Table, skip: Collection[str] = ()) -> pa.Table:
    """A shard's rows. `skip` names the masks that its source turns off."""
    for place, name in enumerate(table.column_names):
        values = table[name].to_pylist() if pa.types.is_string(table[name].type) else []
        masked = [value and _mask_column(name, value, skip) for value in values]
        if masked != values:
            table = table.set_column(place, name, strings(masked))
    return table


def _mask_column(column: str, value: str, skip: Collection[str]) -> str:
    if column == "source":
        return value
    if column == "text":
        return mask_personal_data(value, Counter(), skip)
    return mask_identifier(value, skip) if column == "id" else mask_field(column, value, skip)
