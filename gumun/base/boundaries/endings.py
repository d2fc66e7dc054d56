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
# The nats by which the dictionary may overrule the model.
_DOUBT = 4.0
_PAST = "\u11bb"
_LOOK_ALIKES = tuple("다요음함임")
_NOT_FINAL = re.compile(rf"\w[다요음함임]/NN[GP]$|/(?:VV|XSV){SEPARATOR}다/E[CF]$")


def is_likelier(line: str, stop: int, resume: int, needed: float, *, marked: bool) -> bool:
    """Whether the log odds of an end, in the gap from `stop` to `resume`, are over `needed`."""
    before, word = ["", "", *WORD.findall(line, max(stop - _WINDOW, 0), stop)][-2:]
    if word[-1:] < "가":
        return False
    after, then, *_ = *WORD.findall(line, resume, resume + _WINDOW), "", ""
    odds = _model().odds(features(before, word, after, then))
    if marked or odds <= needed or odds > needed + _DOUBT or not word.endswith(_LOOK_ALIKES):
        return odds > needed
    return _rhyme(word[-2:][0]) == _PAST or not _only_looks_final(word[-8:])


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


@lru_cache(maxsize=1 << 16)
def _only_looks_final(word: str) -> bool:
    """A noun (우간다, 마음), or a bare verb that means "while" (활동하다 입문했다)."""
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
