"""The word that stands for each kind of personal data, and putting it in a value's place."""

import re
from collections.abc import Callable, Collection, Iterable

MASKS = {
    "resident": "[주민번호]",
    "phone": "[전화번호]",
    "card": "[카드번호]",
    "account": "[계좌번호]",
    "email": "[이메일]",
    "address": "[주소]",
    "messenger": "[메신저]",
}
EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]++@[A-Za-z\d-]++(?:\.[A-Za-z\d-]+)*\.[A-Za-z]{2,}", re.ASCII
)
# A phone number's area or carrier, without its 0; and the first half of a resident number.
AREA = r"(?:1[016789]|2|[3-6][1-5]|70|50\d)"
BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"

# The start, end and kind of a personal value.
Span = tuple[int, int, str]


def replace_spans(
    text: str, spans: Iterable[Span], mask: Callable[[Span], str], skip: Collection[str] = ()
) -> str:
    """Of spans that overlap, the first and longest counts. `skip` names kinds as `mask.KIND`."""
    parts, done = [], 0
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if span[0] >= done and f"mask.{span[2]}" not in skip:
            parts += [text[done : span[0]], mask(span)]
            done = span[1]
    return "".join([*parts, text[done:]])


def passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0


def passes_resident_check(digits: str) -> bool:
    weighted = sum(int(digit) * (2 + place % 8) for place, digit in enumerate(digits[:12]))
    return (11 - weighted % 11) % 10 == int(digits[-1])
