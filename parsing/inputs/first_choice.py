"""The morphemes that a parser reads without the reranker: MeCab's first choice.

Every parser of formats 1 and 2 was trained on these, with four homographs decided by the cues
below. They are part of those formats: a change here gives stored parsers other trees.
"""

import re
from collections.abc import Sequence

from gumun.base.dictionary import UserDictionary
from gumun.base.morphemes import SEPARATOR, Analysis, analyze

_PLACE = r"(?<!예전|이전|처음|나중|아침|저녁|새벽)(?<![귀밤전후])에[는도]?"
_ENTERS = rf"""{_PLACE} | \d년대? | 올해 | 최근 | 요즘 | 근래
    | (?:생각|느낌|의문|의심|걱정|기분|마음|비용|시간|[가-힣][감심])[이도은만]?
    | \b[맘돈잠힘정철멍물병][이도은만]?
    | (?:나이|후회|회의|[용사]비)[가도는]?
    | (?:\b예|사례|이유|근거|고개|무기|반기)[를로] | \b(?:[손편잔총칼짐]|가방)을"""
_HANGS = rf"""{_PLACE} | (?:전화|시비|기대|내기|딴지)를?
    | (?:\b말|목숨|시동|소송|희망|제동|조건|이름|인생|운명|태클)을"""
_BITES = "(?:꼬리|담배|뼈|미끼|고기)를 | (?:벌금|세금|요금|거품)을 | 입에"
_BUYS = "(?<![삶생년월상활날간늘])을 | (?<![대루기재래])를"
_ADVERBS = r"(?:\ (?:[안못쏙꼭좀참꽤더덜잘]|많이|너무|정말|진짜|아주|매우|가장|제일|계속|별로))*"
# By a stem as MeCab picks it and as it is then written: its homograph, and what precedes that.
_HOMOGRAPHS = {
    picked: (homograph, re.compile(f"(?:{cue}){_ADVERBS}$", re.VERBOSE))
    for picked, homograph, cue in (
        (("듣", "들"), "들", _ENTERS),
        (("걷", "걸"), "걸", _HANGS),
        (("묻", "물"), "물", _BITES),
        (("살", "사"), "사", _BUYS),
    )
}
_NODE = re.compile(f"[ {SEPARATOR}][^ {SEPARATOR}]*")


def first_choice(
    sentences: Sequence[Sequence[str]], dictionary: UserDictionary
) -> list[list[Analysis]]:
    analyses = analyze(sentences, dictionary, reranked=False)
    for words in analyses:
        for place, (segmented, (first, *rest)) in enumerate(words):
            if found := _HOMOGRAPHS.get((first.form, segmented[0])):
                before = "".join(f" {word.segmented}" for word in words[max(0, place - 6) : place])
                if found[1].search("".join(_NODE.findall(before)[-6:]).replace(SEPARATOR, "")):
                    words[place] = Analysis(segmented, (first._replace(form=found[0]), *rest))
    return analyses
