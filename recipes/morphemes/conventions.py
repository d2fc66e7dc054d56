"""Bring labels to gumun's conventions, and find where they differ from MeCab's reading.

The conventions are the dictionary's tags, and the endings of the treebanks: 하 + 였, 막 + 았,
어렵 + ㄴ, 시 + 어요. Where a label and MeCab differ only in these, MeCab's morpheme stands.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from gumun.base.conjugation import STEMS, last_jamo, spells, syllable

Row = tuple[tuple[str, str], ...]

TAGS = {"SP": "SC", "SW": "SY", "SO": "SY", "MMA": "MM", "MMD": "MM", "MMN": "MM"}
ALIKE = {"NNBC": "NNB", "SSO": "SS", "SSC": "SS"}
# Tags that the dictionary lacks: for errors, links, emoji and bullets.
FOREIGN = ("NF", "NV", "NA", "UN", "W_", "Z_", "SB", "XSM")
LONGEST_EOJEOL = 20


class Difference(NamedTuple):
    """MeCab's morphemes from `start` to `end` should be `right`; None if the label cannot say."""

    start: int
    end: int
    right: Row | None


@cache
def differences(eojeol: str, own: Row, label: Row, source: str) -> tuple[Difference, ...]:
    if not label or not all(form for form, _ in label) or len(eojeol) > LONGEST_EOJEOL:
        return (Difference(0, len(own), None),)
    right = _merged(eojeol, own, tuple(_renamed(label)))
    if right == own:
        return ()
    held = spells(eojeol, right)
    return tuple(
        Difference(a, b, right[c:d] if held and _is_trusted(own[a:b], right[c:d], source) else None)
        for a, b, c, d in _changed_runs(own, right)
    )


def _renamed(label: Row) -> Iterator[tuple[str, str]]:
    for form, tag in label:
        if tag[0] == "E" and form in ("세요", "으세요"):
            yield from ((form[:-2] + "시", "EP"), ("어요", tag))
        else:
            yield form, TAGS.get(tag, tag)


def _merged(eojeol: str, own: Row, label: Row) -> Row:
    """The label, with MeCab's morphemes wherever the two mean the same."""
    row, matched = list(label), set()
    matcher = SequenceMatcher(None, list(map(_meaning, own)), list(map(_meaning, label)))
    for a, b, size in matcher.get_matching_blocks():
        row[b : b + size] = own[a : a + size]
        matched |= set(range(b, b + size))
    for place, (form, tag) in enumerate(row):
        if tag == "SS":
            opens = form in "([{<‘“〈《「『【" or (form in "'\"" and place == 0)
            row[place] = form, "SSO" if opens else "SSC"
        follows_a_stem = place and tag[0] == "E" and row[place - 1][1] in STEMS
        if follows_a_stem and (place not in matched or row[place - 1][0][-1] == "하"):
            row[place] = _ending(eojeol, row, place), tag
    return tuple(row)


def _meaning(morpheme: tuple[str, str]) -> tuple[str, str]:
    form, tag = morpheme
    initial, vowel, final = last_jamo(form[0])
    if tag[0] == "E" and initial == "ㅇ" and vowel in "ㅏㅕㅡ" and form[0] != "여":
        form = (final if vowel == "ㅡ" else syllable("ㅇ", "ㅓ", final)) + form[1:]
    elif tag[0] == "E" and form[0] == "여":
        form = "어" + form[1:]
    return {"거": "것"}.get(form, form), ALIKE.get(tag, tag)


def _ending(eojeol: str, row: list[tuple[str, str]], place: int) -> str:
    """The form of the ending at `place` that agrees with its stem."""
    stem, (form, tag) = row[place - 1][0], row[place]
    initial, vowel, final = last_jamo(form[0])
    if initial != "ㅇ" or vowel not in "ㅏㅓㅕㅡ" or stem + form in eojeol:
        return form
    if vowel == "ㅡ":
        short = final + form[1:]
        shortened = [*row[:place], (short, tag), *row[place + 1 :]]
        return short if short and spells(eojeol, shortened) else form
    vowels = [last_jamo(one)[1] for one in stem]
    last = vowels[-2] if vowels[-1] == "ㅡ" and len(stem) > 1 else vowels[-1]
    bright = last in ("ㅏ", "ㅑ", "ㅗ") and (len(stem) == 1 or last_jamo(stem)[2] != "ㅂ")
    return syllable("ㅇ", "ㅕ" if stem[-1] == "하" else "ㅏ" if bright else "ㅓ", final) + form[1:]


def _changed_runs(own: Row, right: Row) -> Iterator[tuple[int, int, int, int]]:
    """Where the two differ. A morpheme that is only added or dropped takes a neighbour along."""
    for kind, a, b, c, d in SequenceMatcher(None, own, right).get_opcodes():
        if kind == "replace":
            yield a, b, c, d
        elif kind != "equal":
            yield (a - 1, b, c - 1, d) if a and c else (a, b + 1, c, d + 1)


def _is_trusted(own: Row, right: Row, source: str) -> bool:
    """KLUE sets the conventions. The others cut numbers, verbs and endings their own way."""
    tags = {tag for _, tag in own + right}
    if not right or any(tag.startswith(FOREIGN) for _, tag in right):
        return False
    same_forms = [_meaning(one)[0] for one in own] == [_meaning(one)[0] for one in right]
    if right[:1] == ((".", "SC"),):  # KLUE's decimal point, which MeCab tags like those of 음...
        return False
    if source == "klue" or (tags <= {"SY", "SSO", "SSC", "SC", "SF"} and tags & {"SSO", "SSC"}):
        return True
    if any(tag[0] == "S" for tag in tags) or (not same_forms and all(t[0] in "EJ" for t in tags)):
        return False
    # 맛 + 있 or 맛있, and 구기 + 어 + 지 or 구겨지, but not 안 + 되 or 안되.
    is_recut = own[-1][1] in STEMS and right[-1][1] in STEMS and len(own) != len(right)
    if (
        is_recut
        and not {"안", "못"} & {own[0][0][0], right[0][0]}
        and own[0][1] not in ("MM", "MAG")
    ):
        return False
    # KSL tags 있다, 없다 and 되다 as auxiliaries wherever they follow a particle.
    return not (source == "ksl" and {("있", "VX"), ("없", "VX"), ("되", "VX")} & set(right))
