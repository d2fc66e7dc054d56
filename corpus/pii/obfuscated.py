"""Phone and resident numbers and e-mail addresses as people spell them to slip past filters."""

import re
from collections.abc import Iterator

_SPELLINGS = (
    *("0０공영빵⓪⓿OoＯㅇ○", "1１일①❶➀⑴lI", "2２이둘②❷➁⑵", "3３삼셋③❸➂⑶", "4４사넷④❹➃⑷"),
    *("5５오⑤❺➄⑸", "6６육륙⑥❻➅⑹", "7７칠⑦❼➆⑺", "8８팔⑧❽➇⑻", "9９구⑨❾➈⑼"),
)
_TO_DIGIT = {ord(c): str(value) for value, spellings in enumerate(_SPELLINGS) for c in spellings}
_WORDS = {"하나": "1", "다섯": "5", "여섯": "6", "일곱": "7", "여덟": "8", "아홉": "9"}
_WORD = re.compile("|".join(_WORDS))
_SIGN = f"[{''.join(_SPELLINGS)}]"
_DIGIT = f"(?:{_SIGN}|{_WORD.pattern})"
_GAP = "(?:[-‐-―−－ㅡ─ .,/_~*·ㆍ•:|#=+^()★☆♥♡\u20e3]{0,3}|에 ?| ?다시 ?)"
_ZERO, _ONE, _TWO = (f"[{spellings}]" for spellings in _SPELLINGS[:3])
_AREA = f"{_GAP}(?:(?:하나|{_ONE}){_GAP}{_DIGIT}|{_TWO}|{_DIGIT}{_DIGIT})"
# A 이 that comes after the last digit is a particle, so the count of digits is fixed by the start.
_PHONE = re.compile(
    rf"{_ZERO}(?<![0-9A-Za-z].)(?:{_GAP}(?:하나|{_ONE}){_GAP}{_ZERO}(?:{_GAP}{_DIGIT}){{8}}"
    rf"|{_AREA}{_GAP}{_DIGIT}{{3,4}}{_GAP}{_DIGIT}{{4}})\u20e3?(?![0-9])"
)
_RESIDENT = re.compile(rf"{_SIGN}(?<![0-9A-Za-z].){_SIGN}{{5}}{_GAP}{_SIGN}{{7}}(?![0-9])")
_IS_PHONE = re.compile(r"0(?:10\d{8}|(?:1[16-9]|2|[3-6][1-5]|70)\d{7,8})")
_IS_RESIDENT = re.compile(r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])[1-8]\d{6}")
_IN_A_LIST_BEFORE, _IN_A_LIST_AFTER = re.compile(r"\d[-,./ ]{1,2}$"), re.compile(r"[-,./ ]{1,2}\d")

_AT = r"(?: ?[\[({<] ?(?:at|AT|@|골뱅이|앳) ?[\])}>] ?| ?골뱅이 ?| ?[@＠] ?)"
_DOT = r"(?: ?[\[({<] ?(?:dot|DOT|\.|닷|점) ?[\])}>] ?| ?[닷점쩜] ?| dot | \. |[.,])"
_HOST = "(?:[A-Za-z][A-Za-z0-9-]{1,40}|네이버|지메일|다음|한메일|네이트|핫메일|카카오)"
_TOP = f"(?:(?:co|or|ac|go|ne){_DOT}kr|com|net|org|kr|컴|콤|넷)"
EMAIL = re.compile(
    rf"(?<![A-Za-z0-9._-])[A-Za-z0-9._-]{{2,64}}+"
    rf"(?:{_AT}{_HOST}{_DOT}| at {_HOST} dot ){_TOP}(?![A-Za-z])"
)
NUMBER_GATE = f"{_DIGIT}(?:{_GAP}{_DIGIT}){{8}}"
EMAIL_GATE = r"[@＠]|골뱅이|[\[({<] ?(?:at|AT|앳)| dot "


def find_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each. Numbers in their usual forms are not for this to judge."""
    for kind, pattern, shape in ("phone", _PHONE, _IS_PHONE), ("resident", _RESIDENT, _IS_RESIDENT):
        for found in pattern.finditer(text):
            plain = _WORD.sub(lambda word: _WORDS[word[0]], found[0]).translate(_TO_DIGIT)
            groups = re.findall(r"\d+", plain)
            digits = "".join(groups)
            is_spelt = not plain.startswith(found[0].removesuffix("이"))
            if (
                shape.fullmatch(digits)
                and len(set(digits)) > 2
                and (is_spelt or _is_spaced_out(found, groups))
            ):
                yield found.start(), found.end(), kind


def _is_spaced_out(found: re.Match[str], groups: list[str]) -> bool:
    """Whether plain digits are one number with odd gaps, and no list, date or table row."""
    text, (start, end) = found.string, found.span()
    if len(groups) == 1 or _IN_A_LIST_BEFORE.search(text[max(0, start - 3) : start]):
        return False
    if len(groups) == 2 and groups[0] != "010":
        return len(groups[0]) == 6 and bool(re.search("[/_~*ㅡ·]|다시", found[0]))
    if len(groups) == 3 and len(groups[0]) <= 3 and len(groups[2]) == 4:
        return groups[0] == "010" or not re.search("[ ,.:-]", found[0])
    return (
        "".join(groups).startswith("010")
        and "," not in found[0]
        and not _IN_A_LIST_AFTER.match(text, end)
    )
