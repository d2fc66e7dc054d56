"""The ways to spell a sequence of morphemes: Korean's irregular stems and contractions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

STEMS = frozenset({"VV", "VA", "VX", "VCP", "VCN", "XSV", "XSA"})

_INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = ["", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"]

# What a stem's vowel and 아 or 어 become together. 되 for 돼 is a misspelling, but a common one.
_FUSED = {v: v for v in "ㅏㅓㅐㅔㅕㅙㅞ"}
_FUSED |= {"ㅗ": "ㅘ", "ㅜ": "ㅝ", "ㅚ": "ㅙㅚ", "ㅣ": "ㅕ", "ㅡ": "ㅏㅓ"}
_LOSES_RIEUL = re.compile("[ㄴㄹㅂ나-닣세셔셨소시신실심십오옵]")
_MAY_LINK = re.compile("[ㄴㄹㅁㅂ나냐네니라-밓세셔셨시신실심십]")
_REGULAR_HIEUT = "낳넣좋쌓닿찧빻"
_IRREGULAR_DIGEUT = ("듣", "걷", "묻", "싣", "닫", "컫", "붇", "눋", "긷", "겯")
_IRREGULAR_SIOT = ("짓", "잇", "낫", "붓", "긋", "젓", "잣")
_ASPIRATED = {"ㄱ": "ㅋ", "ㄷ": "ㅌ", "ㅈ": "ㅊ"}
# By how one morpheme ends: how the next starts, and how the two are written together.
_CONTRACTIONS = {
    "것": {"이": "게"},
    "거": {"이": "게"},
    "터": {"이": "테"},
    "누구": {"가": "누가"},
    "나": {"의": "내", "에게": "내게"},
    "저": {"의": "제", "에게": "제게"},
    "너": {"의": "네", "에게": "네게"},
    "시": {"어요": "세요", "에요": "세요"},
    "이": {"어요": "예요", "에요": "예요"},
    "아니": {"야": "아냐"},
    "놓": {"아": "놔", "았": "놨"},
    "푸": {"어": "퍼", "었": "펐"},
    "말": {"아": "마", "라": "마라"},
    "스럽": {"ㄴ": "스런", "은": "스런"},
    **{f"{c}러": {"어": f"{c}래", "었": f"{c}랬"} for c in "이그저"},
}
_SHORTENED = {"것": ["거"], "무엇": ["뭐", "무어"], "뭣": ["뭐"]}


@lru_cache(maxsize=1 << 12)
def last_jamo(text: str) -> tuple[str, str, str]:
    """The initial, vowel and final of the last character, or blanks unless it is a syllable."""
    if not "가" <= text[-1:] <= "힣":
        return "", "", ""
    number = ord(text[-1]) - ord("가")
    return _INITIALS[number // 588], _VOWELS[number // 28 % 21], _FINALS[number % 28]


@cache
def syllable(initial: str, vowel: str, final: str = "") -> str:
    number = _INITIALS.index(initial) * 588 + _VOWELS.index(vowel) * 28 + _FINALS.index(final)
    return chr(ord("가") + number)


def attach(left: str, form: str) -> str:
    """Join two forms. A lone consonant closes an open syllable: 가 and ㄴ다 give 간다."""
    initial, vowel, final = last_jamo(left)
    if vowel and not final and form[:1] in _FINALS:
        return left[:-1] + syllable(initial, vowel, form[:1]) + form[1:]
    return left + form


def spellings(morphemes: Iterable[tuple[str, str]], before: str = "") -> set[str]:
    """Every way to write the morphemes after the text `before`, which each way starts with."""
    written, previous = {before}, ""
    for form, tag in morphemes:
        written = {both for left in written for both in _joined(left, previous, form, tag)}
        previous = tag
    return written


def spells(text: str, morphemes: Sequence[tuple[str, str]], before: str = "") -> bool:
    """Whether `text` is among the `spellings`. A greedy match settles most cases first."""
    left, previous = before, ""
    for form, tag in morphemes:
        plain = left + form
        if not text.startswith(plain):
            plain = attach(left, form)
        if not text.startswith(plain) and previous:
            plain = next(filter(text.startswith, _joined(left, previous, form, tag)), plain)
        left, previous = plain, tag
    return left == text or text in spellings(morphemes, before)


def _joined(left: str, previous: str, form: str, tag: str) -> Iterator[str]:
    yield attach(left, form)
    if tag == "VCP" and form == "이" and not last_jamo(left)[2]:
        yield left
    if not previous:
        return
    for end in {left[-1:], left[-2:]}:
        head = left.removesuffix(end)
        for start, together in _CONTRACTIONS.get(end, {}).items():
            if form.startswith(start):
                yield head + together + form[len(start) :]
        for short in _SHORTENED.get(end, ()):
            yield from _joined(head + short, previous, form, tag)
    if form in ("는", "를") and tag[0] == "J":
        yield attach(left, last_jamo(form)[2])
    if tag[0] == "E" and last_jamo(left)[1] and (previous in STEMS or previous == "EP"):
        initial, vowel, final = last_jamo(form[0])
        if initial == "ㅇ" and vowel in "ㅏㅓㅕ":
            # ㅅ for ㅆ, as in 햇다, is the commonest slip of the keyboard.
            finals = (final, "ㅅ") if final == "ㅆ" else (final,)
            for written in finals:
                yield from (both + form[1:] for both in _with_vowel(left, written))
        else:
            yield from _with_consonant(left, form)


def _with_vowel(stem: str, final: str) -> Iterator[str]:
    """A stem and 아 or 어, closed by `final`."""
    head, (initial, vowel, own) = stem[:-1], last_jamo(stem)
    opened = head + syllable(initial, vowel)

    def ending(left: str, initial: str, vowels: str) -> list[str]:
        return [left + syllable(initial, vowel, final) for vowel in vowels]

    if not own:
        yield from ending(head, initial, "ㅐ" if stem[-1] == "하" else _FUSED.get(vowel, ""))
    yield from ending(stem, "ㅇ", "ㅏㅓㅕ" if not own and vowel not in "ㅗㅜㅡ" else "ㅏㅓ")
    if stem[-1] == "르":
        yield from ending(attach(head, "ㄹ"), "ㄹ", "ㅏㅓ") + ending(stem, "ㄹ", "ㅓ")
    elif own == "ㅂ":
        yield from ending(opened, "ㅇ", "ㅘㅝ")
    elif own == "ㅎ" and stem[-1] not in _REGULAR_HIEUT:
        yield from ending(head, initial, "ㅐㅒㅔ")
    elif stem.endswith(_IRREGULAR_SIOT):
        yield from ending(opened, "ㅇ", "ㅏㅓ")
    elif stem.endswith(_IRREGULAR_DIGEUT):
        yield from ending(attach(opened, "ㄹ"), "ㅇ", "ㅏㅓ")


def _with_consonant(stem: str, form: str) -> Iterator[str]:
    """A stem and any other ending, which may lose the 으 that links the two."""
    head, (initial, vowel, own) = stem[:-1], last_jamo(stem)
    opened, first = head + syllable(initial, vowel), last_jamo(form[0])
    linked = first[:2] == ("ㅇ", "ㅡ")
    short = first[2] + form[1:] if linked else form
    if not own:
        yield attach(stem, short)
    elif own == "ㄹ" and short[:1] == "ㅁ":
        yield head + syllable(initial, vowel, "ㄻ") + short[1:]
    elif own == "ㄹ":
        yield attach(opened if _LOSES_RIEUL.match(short) else stem, short)
    elif own == "ㅂ" and (linked or _MAY_LINK.match(form)):
        yield attach(opened + "우", short)
    elif own == "ㅎ" and (linked or _MAY_LINK.match(form)) and stem[-1] not in _REGULAR_HIEUT:
        yield attach(opened, short)
    elif linked and stem.endswith(_IRREGULAR_SIOT):
        yield opened + form
    elif linked and stem.endswith(_IRREGULAR_DIGEUT):
        yield attach(opened, "ㄹ") + form
    if stem[-1] == "하" and first[0] in _ASPIRATED:
        yield head + syllable(_ASPIRATED[first[0]], *first[1:]) + form[1:]
        if last_jamo(head)[2] in ("ㄱ", "ㅂ", "ㅅ"):
            yield head + form
