"""How likely a sentence is to end between two words, whatever marks stand between them.

Learnt from where writers put their own stops, by recipes/sentence_model.py.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

from gumun.base.boundaries.logistic import Model
from gumun.base.morphemes import SEPARATOR, mecab_nodes

PATH = Path(__file__).with_name("endings.json.gz")
WORD = re.compile(r"[가-힣A-Za-z0-9]+")
_WINDOW = 24
# Context seldom moves a word's log odds by more than this, so clear cases skip it.
_CONTEXT_ADDS, _CONTEXT_TAKES = 2.0, 0.25
# A word with lower log odds ends a sentence only with punctuation.
MIN_UNMARKED_ODDS = -1.0
# Within this many nats of the threshold, MeCab's tags may overrule the model.
_DICTIONARY_MARGIN = 4.0
_PAST = "\u11bb"
_SURELY_FINAL = re.compile("[았었였했됐봤겠밌좋]다|니다|[어네세구]요|.죠")
_AMBIGUOUS_ENDINGS = tuple("다요음함임")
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


def odds_exceed(line: str, stop: int, resume: int, threshold: float, *, marked: bool) -> bool:
    """Whether the log odds of an end, in the gap from `stop` to `resume`, exceed `threshold`."""
    own = word_odds(line[max(stop - 4, 0) : stop].rstrip(" ")[-3:])
    if own < threshold - _CONTEXT_ADDS:
        return False
    if own > threshold + _CONTEXT_TAKES and (marked or _SURELY_FINAL.match(line, stop - 2)):
        return True
    before, word = ["", "", *WORD.findall(line, max(stop - _WINDOW, 0), stop)][-2:]
    if word[-1:] < "가":
        return False
    after, then, *_ = *WORD.findall(line, resume, resume + _WINDOW), "", ""
    familiar = _familiar(f"{before} {word}"[-3:])
    odds = _model().odds(features(before, familiar or word, after, then))
    is_close = threshold < odds < threshold + _DICTIONARY_MARGIN
    if familiar or marked or not is_close or not word.endswith(_AMBIGUOUS_ENDINGS):
        return odds > threshold
    return _final_or_vowel(word[-2:][0]) == _PAST or not _only_looks_final(word[-8:])


@lru_cache(maxsize=1 << 17)
def word_odds(three: str) -> float:
    """The log odds of an end after a word with these last characters, whatever its neighbours."""
    return _model().odds(_word_features(_familiar(three) or ("_" + three).rpartition(" ")[2]))


def features(before: str, word: str, after: str, then: str) -> tuple[str, ...]:
    """The features of the gap between `word` and `after`. `before` and `then` may be empty."""
    own, right = _word_features(word), after + " "
    one, two, three = own[:3]
    head, opening, last = right[:2], right[:3], "" if then else "$"
    return (
        *own,
        f"{before[-1:]} {one}",
        f"{before[-1:]} {three}",
        f"{before[-2:]} {two}",
        right[0],
        head,
        opening,
        right[:4],
        one + right[0],
        one + opening,
        two + head,
        after[-2:] + last,
        one + after[-1:] + last,
        f"{opening} {then[:1]}",
    )


def _word_features(word: str) -> tuple[str, ...]:
    left = "   " + word
    one, two = left[-1], left[-2:]
    suffixes = one, two, left[-3:], left[-4:], left[-5:]
    return *suffixes, _final_or_vowel(left[-2]) + one, _final_or_vowel(left[-3]) + two


def _familiar(three: str) -> str | None:
    found = _UNFAMILIAR.search(three)
    return found.lastgroup if found else None


@lru_cache(maxsize=1 << 16)
def _only_looks_final(word: str) -> bool:
    return bool(_NOT_FINAL.search("".join(node.items for node in mecab_nodes([word])).strip(" \n")))


@cache
def _final_or_vowel(syllable: str) -> str:
    """The final consonant, or else the vowel: what 했, 봤 and the misspelt 갔 have in common."""
    if not "가" <= syllable <= "힣":
        return " " if syllable == " " else "a"
    vowel, final = divmod((ord(syllable) - ord("가")) % 588, 28)
    return chr(0x11A7 + final if final else 0x1161 + vowel)


@cache
def _model() -> Model:
    return Model.read(PATH)
