"""Classes of morphemes by Sejong's tags and mecab-ko-dic's, and an eojeol's UPOS from them."""

import re
import unicodedata
from collections.abc import Sequence

from gumun.base.conjugation import STEMS
from gumun.base.morphemes import Morpheme

ADJECTIVES = frozenset({"VA", "XSA", "VCN"})
_NOUNS = frozenset({"NNG", "NNP", "NNB", "NNBC", "NP", "NR", "SN", "SL", "SH", "XSN", "XPN", "XR"})
# Not the lone letters of ㅋㅋ and ㅠㅠ, which may be given any tag.
_LETTER = re.compile(r"[^\W_\u3131-\u318e]")
_BY_TAG = {"MAG": "ADV", "MAJ": "ADV", "IC": "INTJ", "NP": "PRON"}
_BY_WORD = {
    **dict.fromkeys(["및", "또는", "혹은", "그리고"], "CCONJ"),
    **dict.fromkeys(["중", "후", "가운데", "동안", "이상", "때문"], "ADP"),
    **dict.fromkeys(["한편", "최근", "당시", "처음"], "ADV"),
}
_BY_DETERMINER = {
    **dict.fromkeys(["한", "두", "세", "네", "첫", "몇", "스무"], "NUM"),
    **dict.fromkeys(["다른", "이런", "그런", "저런", "아무런", "여러", "새", "옛", "오랜"], "ADJ"),
}
_ADVERBIAL_PARTICLES = {"까지", "부터", "마다"}
# Symbols to Unicode, which serve as marks in Korean text.
_PUNCTUATION = "~`<>ㆍ"


def has_letters(form: str) -> bool:
    return bool(_LETTER.search(form))


def is_stem(morpheme: Morpheme) -> bool:
    """Whether it is that of a verb, an adjective or the copula."""
    return morpheme.tag in STEMS and has_letters(morpheme.form)


def is_noun(morpheme: Morpheme) -> bool:
    """Whether it is a noun, a numeral, an affix of one, or a word that the dictionary lacks."""
    return (morpheme.tag in _NOUNS or morpheme.tag == "UNKNOWN") and has_letters(morpheme.form)


def is_grammatical(morpheme: Morpheme) -> bool:
    """Whether it is a particle or an ending."""
    return morpheme.tag[:1] in ("J", "E")


def is_mark(morpheme: Morpheme) -> bool:
    """Whether it is punctuation, a symbol, an emoji or the like of ㅋㅋ."""
    return not is_grammatical(morpheme) and not has_letters(morpheme.form)


def upos(morphemes: Sequence[Morpheme]) -> str:
    """The universal part of speech, by the conventions of UD Korean-GSD.

    There a name is a NOUN, a noun with 에 or 로 an ADV, and one with the copula a VERB.
    """
    words = [morpheme for morpheme in morphemes if not is_mark(morpheme)]
    if not words:
        return _of_marks(text) if (text := "".join(form for form, _ in morphemes)) else "X"
    tags = [morpheme.tag for morpheme in words]
    lexical = [morpheme for morpheme in words if not is_grammatical(morpheme)]
    if not lexical:
        return "ADP" if tags[0].startswith("J") else "VERB"
    form, tag = lexical[-1]
    if len(lexical) == 1 and form in _BY_WORD and (len(words) == 1 or form == "때문"):
        return _BY_WORD[form]
    if is_grammatical(words[-1]) and ("JKB" in tags[-2:] or words[-1].form in _ADVERBIAL_PARTICLES):
        return "ADV"
    if is_stem(lexical[-1]):
        return "NOUN" if "ETN" in tags and tags[-1] != "JX" else _of_predicate(words)
    if tag.startswith("MM"):
        return _BY_DETERMINER.get(form, "DET")
    if set(tags) <= {"SN", "NR"}:
        return "NUM"
    if words[-1] == ("적", "XSN"):
        return "ADJ"
    return _BY_TAG.get(lexical[0].tag if tag == "XSN" else tag, "NOUN")


def _of_predicate(words: Sequence[Morpheme]) -> str:
    """An adjective that joins a clause to the next is a VERB."""
    stem = next(place for place, morpheme in enumerate(words) if is_stem(morpheme))
    derived = stem > 0 and words[stem - 1] == ("적", "XSN")
    ending, tag = words[-1]
    if ending == "게" and words[stem].tag in (*ADJECTIVES, "XSV"):
        return "ADV"
    if not derived and words[stem].tag not in ADJECTIVES:
        return "VERB"
    return "VERB" if tag == "EC" and not ending.endswith(("요", "다")) else "ADJ"


def _of_marks(text: str) -> str:
    marks = (mark in _PUNCTUATION or unicodedata.category(mark)[0] == "P" for mark in text)
    return "PUNCT" if all(marks) else "SYM"
