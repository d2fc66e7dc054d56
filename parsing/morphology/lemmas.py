"""An eojeol's dictionary form, and its content without particles."""

import re
from collections.abc import Sequence

from gumun.base.morphemes import Morpheme
from gumun.base.offsets import morpheme_spans
from gumun.base.text import normalize
from gumun.parsing.morphology.auxiliaries import INFINITIVE, find_chains
from gumun.parsing.morphology.tags import is_grammatical, is_mark, is_noun, is_stem

_PRONOUNS = {"내": "나", "제": "저", "네": "너", "니": "너"}
# After a pronoun, the copula with one of these is a particle: 누구든지, 무엇이라도.
_INDEFINITE = {"든지", "든", "라도", "나"}
_NOUN_AND_PARTICLE = re.compile(r"(\w+)([은는을를가])")
_NOTE = re.compile(r"(?<=\w)\([^()]*\)$")
_UNITS = {*"%％‰°℃℉+#$€£¥₩", *map(chr, range(ord("㎀"), ord("㏿")))}
_OPENING = dict(zip(")]}>〉》」』】’”'\"", "([{<〈《「『【‘“'\"", strict=True))
# Any other stem after -아 makes a new verb: 알려지다, 좋아하다, 들어가다.
_AUXILIARIES = {"보", "보이", "주", "드리", "달", "버리", "놓", "두", "있", "계시", "대"}
# Stems that make a verb of the dictionary even with one of those: 지켜보다, 들려주다, 내놓다.
_FUSED_WITH = {
    "보": {"지키", "바라", "알", "돌", "살피", "찾", "내", "치", "들이", "내리", "둘러", "노리"},
    "주": {"들리", "돌리", "빌리", "물리", "돕", "내"},
    "놓": {"내", "털", "늘", "내리"},
    "버리": {"잃", "잊"},
}
# Light verbs, which make one verb with the noun before them: 재미있다, 사랑받다.
_LIGHT = {"하", "되", "있", "없", "받", "당하", "시키", "드리", "나", "내", "들", "맞", "치", "지"}
_PREFIXES = {"앞", "뒤", "선", "맛"}


def as_parsed(form: str, morphemes: Sequence[Morpheme], label: str) -> Sequence[Morpheme]:
    """A subject or an object is a noun and its particle, even if MeCab saw a verb: 1심은."""
    if label not in ("NP_SBJ", "NP_OBJ") or not morphemes:
        return morphemes
    found = _NOUN_AND_PARTICLE.fullmatch(normalize(form))
    if not found or morphemes[-1].tag not in ("ETM", "UNKNOWN"):
        return morphemes
    return Morpheme(found[1], "NNG"), Morpheme(found[2], "JX")


def lemma(form: str, morphemes: Sequence[Morpheme]) -> str:
    """읽었다 gives 읽다, 공부했다 공부하다, 학생입니다 학생이다, and 배우들이 배우."""
    stem = main_stem(morphemes)
    if stem is None:
        noun = _NOTE.sub("", content(form, morphemes))
        return noun.removesuffix("들") if ("들", "XSN") in morphemes[1:] and noun != "들" else noun
    if _is_copula(morphemes, stem):
        return _before_copula(form, morphemes, stem, "") + "이다"
    return _spelled(form, morphemes, verb_places(morphemes, stem)) + "다"


def content(form: str, morphemes: Sequence[Morpheme], *, before: str = "") -> str:
    """Without particles, endings, the copula and outer marks: 읽, 공부하, 학생, 배우들, 읽기.

    A closing bracket stays if it was opened within the word, or in the text `before` it.
    """
    stem = main_stem(morphemes)
    if stem is None or _ends_in_a_noun(morphemes):
        return _noun(form, morphemes, range(len(morphemes)), before)
    if _is_copula(morphemes, stem):
        return _before_copula(form, morphemes, stem, before)
    verb = verb_places(morphemes, stem)
    if verb.stop < len(morphemes) and morphemes[verb.stop].tag == "ETN":
        verb = range(verb.start, verb.stop + 1)
    return _spelled(form, morphemes, verb)


def main_stem(morphemes: Sequence[Morpheme]) -> int | None:
    """The place of the stem that the eojeol is a form of. 좋은영화 has a stem, yet is a noun."""
    chains = list(find_chains(morphemes))
    if not chains:
        return None
    tags = [one.tag for one in morphemes[:3]]
    if tags == ["NP", "VCP", "EC"] and morphemes[2].form in _INDEFINITE:
        return None
    modifying = False
    for morpheme in morphemes[chains[-1].last + 1 :]:
        if modifying and is_noun(morpheme) and morpheme.tag != "NNB":
            return None
        modifying = modifying or morpheme.tag == "ETM"
    return chains[-1].first


def _ends_in_a_noun(morphemes: Sequence[Morpheme]) -> bool:
    """Whether it ends in a bound noun, as 만든건 does. The 듯 of 좋은듯 is an auxiliary."""
    last = next(one for one in reversed(morphemes) if is_noun(one) or is_stem(one))
    return last.tag == "NNB" and last.form != "듯"


def _is_copula(morphemes: Sequence[Morpheme], stem: int) -> bool:
    return morphemes[stem].tag == "VCP" and not all(map(is_mark, morphemes[:stem]))


def _before_copula(form: str, morphemes: Sequence[Morpheme], copula: int, before: str) -> str:
    """In 연기가최고다, the copula follows 최고 alone."""
    starts = (
        place
        for place in range(1, copula)
        if morphemes[place - 1].tag in ("JKS", "JX") and is_noun(morphemes[place])
    )
    return _noun(form, morphemes, range(max(starts, default=0), copula), before)


def _noun(form: str, morphemes: Sequence[Morpheme], among: range, before: str) -> str:
    """From the first letter to the last that is no particle's, with its sign, unit or bracket."""
    words = [place for place in among if not is_mark(morphemes[place])]
    if not words:
        return normalize(form)
    lexical = [place for place in words if _may_end_a_noun(morphemes[place])]
    first, last = (lexical or words)[0], (lexical or words)[-1]
    if first and morphemes[first].tag == "SN" and morphemes[first - 1].form in "-+$₩":
        first -= 1
    text = _spelled(form, morphemes, range(first, last + 1))
    for mark in "".join(morpheme.form for morpheme in morphemes[last + 1 :]):
        if mark not in _UNITS and (mark not in _OPENING or _OPENING[mark] not in before + text):
            break
        text += mark
    # 리세(본명 is 리세, and the start of a note.
    return text if ")" in text else text.partition("(")[0] or text


def _may_end_a_noun(morpheme: Morpheme) -> bool:
    return morpheme.tag == "ETN" or not (is_grammatical(morpheme) or morpheme.tag == "VCP")


def _spelled(form: str, morphemes: Sequence[Morpheme], places: range) -> str:
    """The morphemes at `places` as the text spells them: 알리+어 is 알려, and 돕+아 is 도와."""
    kept = morphemes[places.start : places.stop]
    if len(kept) == 1 and kept[0].tag == "NP":
        return _PRONOUNS.get(kept[0].form, kept[0].form)
    if not any(map(is_grammatical, kept)):
        return "".join(morpheme.form for morpheme in kept)
    spans = morpheme_spans(form, morphemes)
    start, (last, end) = spans[places.start][0], spans[places[-1]]
    if is_grammatical(kept[-1]):
        return normalize(form[start:end])
    return normalize(form[start:last]) + kept[-1].form


def verb_places(morphemes: Sequence[Morpheme], stem: int) -> range:
    """The morphemes that make one verb with the stem. 연기가좋다 and 안좋다 only lack a space."""
    first = last = stem
    while _is_compound(morphemes, first - 2):
        first -= 2
    while _is_compound(morphemes, last) and (
        morphemes[last + 2].tag != "VX"
        or morphemes[last + 2].form not in _AUXILIARIES
        or _is_fused(morphemes[last], morphemes[last + 2])
    ):
        last += 2
    form, tag = morphemes[first]
    before = morphemes[first - 1] if first else Morpheme("", "")
    if before.tag == "MAG":  # 잘하다
        if before.form != "안" and (tag.startswith("XS") or form in ("하", "되")):
            first -= 1
    elif tag.startswith("XS") or form in _LIGHT or before.form in _PREFIXES:
        while first and is_noun(morphemes[first - 1]):
            first -= 1
    return range(first, last + 1)


def _is_compound(morphemes: Sequence[Morpheme], first: int) -> bool:
    if not 0 <= first < len(morphemes) - 2:
        return False
    left, joint, right = morphemes[first : first + 3]
    verbs = all(is_stem(side) and side.tag != "VCP" for side in (left, right))
    joints = f"{INFINITIVE}?다?" if _is_fused(left, right) else INFINITIVE
    return verbs and bool(re.fullmatch(joints, joint.form))


def _is_fused(left: Morpheme, right: Morpheme) -> bool:
    return left.form in _FUSED_WITH.get(right.form, ())
