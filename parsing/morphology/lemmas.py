"""An eojeol's dictionary form, and its content without particles."""

import re
from collections.abc import Sequence

from gumun.base.morphemes import Morpheme
from gumun.base.offsets import morpheme_spans
from gumun.base.text import normalize
from gumun.parsing.grammar.verbs import verb_places
from gumun.parsing.morphology.auxiliaries import find_chains
from gumun.parsing.morphology.tags import is_grammatical, is_mark, is_noun, is_stem

_PRONOUNS = {"내": "나", "제": "저", "네": "너", "니": "너"}
# After a pronoun, the copula with one of these is a particle: 누구든지, 무엇이라도.
_ANY = {"든지", "든", "라도", "나"}
_NOUN_AND_PARTICLE = re.compile(r"(\w+)([은는을를가])")
_NOTE = re.compile(r"(?<=\w)\([^()]*\)$")
_UNITS = {*"%％‰°℃℉+#$€£¥₩", *map(chr, range(ord("㎀"), ord("㏿")))}
_OPENING = dict(zip(")]}>〉》」』】’”'\"", "([{<〈《「『【‘“'\"", strict=True))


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
    nominal = [morpheme.tag for morpheme in morphemes[verb.stop : verb.stop + 1]] == ["ETN"]
    return _spelled(form, morphemes, range(verb.start, verb.stop + nominal))


def main_stem(morphemes: Sequence[Morpheme]) -> int | None:
    """The place of the stem that the eojeol is a form of. 좋은영화 has a stem, yet is a noun."""
    chains = list(find_chains(morphemes))
    if not chains:
        return None
    if [one.tag for one in morphemes[:3]] == ["NP", "VCP", "EC"] and morphemes[2].form in _ANY:
        return None
    modifying = False
    for morpheme in morphemes[chains[-1].last + 1 :]:
        if modifying and is_noun(morpheme) and morpheme.tag != "NNB":
            return None
        modifying = modifying or morpheme.tag == "ETM"
    return chains[-1].first


def _ends_in_a_noun(morphemes: Sequence[Morpheme]) -> bool:
    """As 만든건 does, which is a form of 만들다 too. The 듯 of 좋은듯 is an auxiliary."""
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
    """Only the text knows how a stem and its ending contract: 알리+어 is 알려, and 돕+아 도와."""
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
