"""How likely a sentence is to end between two words, whatever marks stand between them.

Learnt from where writers put their own stops, by recipes/sentence_model.py.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

from gumun.base.boundaries.stored import Model
from gumun.base.morphemes import SEPARATOR, tag_sentences

PATH = Path(__file__).with_name("endings.json.gz")
WORD = re.compile(r"[가-힣A-Za-z0-9]+")
_WINDOW = 24
# How many features, the first ones, are of the word alone; and odds that no context makes up for.
_OWN_FEATURES, _HOPELESS = 7, -2.5
# The nats by which the dictionary may overrule the model.
_DOUBT = 4.0
_PAST = "\u11bb"
_LOOK_ALIKES = tuple("다요음함임")
# A noun (우간다, 마음), or a bare verb that means "while" (활동하다 입문했다).
_NOT_FINAL = re.compile(rf"\w[다요음함임]/NN[GP]$|/(?:VV|XSV){SEPARATOR}다/E[CF]$")
# Endings of shop reviews and chat that the corpus seldom has. Each is judged as a familiar word.
_UNFAMILIAR = re.compile(
    r"""(?: (?P<없음> 빠름|느림|비쌈|[예이나바]쁨|[아고]픔|[다모]름|나옴|[걸들팔열]림
        | 생김|힘[듦듬]|[\ 안](?:큼|쌈|멂|듦|됨)
        | [러로거려까다쉬겨더매가여꺼벼]움 | [어아해워라깨]짐 | [어아해]줌
        | [좁넓많적높낮짧작싫같맞않찮깊얇밝]음 | [이가안못잘좀래새에게도]\ [감남옴줌함씀김듬] )
    | (?P<없네> [나하되가오보이주지기리쁘싸크좋많같]네 )
    | (?P<뭐야> (?:어디|누구|얼마|언제|아니)야 ) )$""",
    re.VERBOSE,
)


def is_likelier(line: str, stop: int, resume: int, needed: float, *, marked: bool) -> bool:
    """Whether the log odds of an end, in the gap from `stop` to `resume`, are over `needed`."""
    before, word = ["", "", *WORD.findall(line, max(stop - _WINDOW, 0), stop)][-2:]
    if word[-1:] < "가":
        return False
    after, then, *_ = *WORD.findall(line, resume, resume + _WINDOW), "", ""
    familiar = _familiar(f"{before} {word}"[-3:])
    odds = _model().odds(features(before, familiar or word, after, then))
    if familiar or marked or not needed < odds < needed + _DOUBT or not word.endswith(_LOOK_ALIKES):
        return odds > needed
    return _rhyme(word[-2:][0]) == _PAST or not _only_looks_final(word[-8:])


@lru_cache(maxsize=1 << 16)
def may_end(three: str) -> bool:
    """Whether a word with these last characters could end a sentence with no mark. Most cannot."""
    word = _familiar(three) or ("_" + three).rpartition(" ")[2]
    return _model().odds(features("", word, "", "")[:_OWN_FEATURES]) > _HOPELESS


def features(before: str, word: str, after: str, then: str) -> tuple[str, ...]:
    """Of the gap between `word` and `after`. The outer words are empty at the ends of a line."""
    left, right = "   " + word, after + " "
    one, two, three = left[-1], left[-2:], left[-3:]
    head, opening, closing, last = right[:2], right[:3], after[-1:], "" if then else "$"
    return (
        one,
        two,
        three,
        left[-4:],
        left[-5:],
        _rhyme(left[-2]) + one,
        _rhyme(left[-3]) + two,
        before[-1:] + " " + one,
        before[-1:] + " " + three,
        before[-2:] + " " + two,
        right[0],
        head,
        opening,
        right[:4],
        one + right[0],
        one + opening,
        two + head,
        after[-2:] + last,
        one + closing + last,
        opening + " " + then[:1],
    )


def _familiar(three: str) -> str | None:
    found = _UNFAMILIAR.search(three)
    return found.lastgroup if found else None


@lru_cache(maxsize=1 << 16)
def _only_looks_final(word: str) -> bool:
    return bool(_NOT_FINAL.search(tag_sentences([word])[1][0]))


@cache
def _rhyme(syllable: str) -> str:
    """The final consonant, or else the vowel: what 했, 봤 and the misspelt 갔 have in common."""
    if not "가" <= syllable <= "힣":
        return " " if syllable == " " else "a"
    vowel, final = divmod((ord(syllable) - ord("가")) % 588, 28)
    return chr(0x11A7 + final if final else 0x1161 + vowel)


@cache
def _model() -> Model:
    return Model.read(PATH)
