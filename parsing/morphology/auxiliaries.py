"""Chains of auxiliaries, such as 먹고 싶지 않았다.

They are found in morphemes, not in eojeols, since people space them as they like.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.tags import is_mark, is_stem

INFINITIVE = "[아어여ㅏㅓㅕ]"


def _ending(forms: str) -> str:
    return rf"(?:{forms})/E[CFT]\w* (?:\S+/JX )*"


def _noun(forms: str) -> str:
    return rf"(?:{forms})/\w+ (?:\S+/J\w+ )*"


def _verb(forms: str) -> str:
    return rf"(?:{forms})/(?:V\w+|XS[VA]) "


# Patterns over morphemes written as `form/TAG `, from one stem's end to the next one's.
_ADNOMINAL, _FUTURE, _COPULA = r"\S+/ETM ", r"[ㄹ을]/ETM ", r"(?:\S+/JX )*\S+/VCP "
_NOT = r"(?:안|못|아니)/\w+ "
_BEFORE_PROHIBITION = _ending(f"게|도록|으?면|{INFINITIVE}?(?:도|서|서는|선)")
_BEFORE_NEGATION = _ending(r"지|질|진|지는|지도|지가|지를|치") + r"(?:\S+/JK[SOC] )?"
_AFFIRMING = [
    _ending("고|고는|고도|곤|고만") + _verb("있|계시|싶|싶어하|프"),
    _ending("고|고야") + _verb("말|나"),
    _ending(INFINITIVE) + _verb(r"보|보이|주|드리|버리|놓|두|있|계시|가|오|나가|내|지|대|하|달"),
    _ending(INFINITIVE) + r"\S+/VX ",
    _verb("보|주|버리|놓|두|있|내"),  # The analyser may miss the -아 that 깨 and 가 absorb.
    _ending(f"{INFINITIVE}?야(?:만|지)?") + _verb("하|되"),
    _ending("게|도록|으?면|[아어여]도") + _verb("되"),
    _ending("으?려고?|고자|곤|고는|긴|기는|기도|기만|기로") + _verb("하"),
    r"기/ETN (?:로/JKB |\S+/JX )+" + _verb("하"),
    r"기/ETN " + _noun("때문|마련|일쑤|십상") + _COPULA,
    r"기/ETN (?:\S+/JKO )?(?:시작/\w+ 하|시작하)/\w+ ",
    _ending("나|[ㄴ은는]가|[ㄹ을]까") + _verb("보|싶"),
    _ADNOMINAL + _noun("수|적|바") + _verb("있"),
    _ADNOMINAL + r"(?:수/\w+ 밖에/\w+|수/\w+ 밖/\w+ 에/\w+|수밖에/\w+) " + _verb("없"),
    _ADNOMINAL + r"(?:것|거|꺼|터|뿐|셈|편|중|듯|모양|법)/\w+ " + _COPULA,
    _FUTURE + r"(?:예정|계획|방침|전망)/\w+ " + _COPULA,
    _ADNOMINAL + r"(?:것|거|꺼)/\w+ (?:\S+/JX )*" + _verb("같"),
    _ADNOMINAL + _noun("뿐") + _verb("아니"),
    _ADNOMINAL + _noun("듯|만|뻔|법") + _verb("하|싶"),
    _ADNOMINAL + _verb("듯하|듯싶|만하|뻔하|법하"),
    _ADNOMINAL + r"듯/NNB ",
    r"\S+/E[CF] (?:\S+/SF )?이/VCP ",  # The 라고 after a quotation.
]
_NEGATING = [
    _BEFORE_NEGATION + f"(?:{_verb('않|못하|말|마|아니하')}|{_NOT}{_verb('하')})",
    _BEFORE_PROHIBITION + f"(?:{_verb('안되')}|{_NOT}{_verb('되')})",
    _ADNOMINAL + r"(?!수/\w+ 밖에/)" + _noun("수|리|적|바") + _verb("없"),
    _ADNOMINAL + _noun("것|거|게|건|편") + _verb("아니"),
    _ending(INFINITIVE) + _NOT + _verb("보|주"),
]
# These end their phrase: 친구를 위해 갔다 is no 위해 가다.
_POSTPOSITION = re.compile(rf"(?:위하|통하|대하|관하|의하|인하|향하)/VV {INFINITIVE}/")
_LINK = re.compile(rf"(?:\S+/EP )*(?:(?P<negating>{'|'.join(_NEGATING)})|{'|'.join(_AFFIRMING)})")


class Chain(NamedTuple):
    """The indices of its main stem and of its last stem. Two negations cancel."""

    first: int
    last: int
    negated: bool


def find_chains(morphemes: Sequence[Morpheme]) -> Iterator[Chain]:
    """Each stem of a verb, adjective or copula is in one chain, which may be just itself."""
    items = [_written(morpheme) for morpheme in morphemes]
    text, ends = "".join(items), list(accumulate(map(len, items)))
    last = -1
    for first, morpheme in enumerate(morphemes):
        if first > last and is_stem(morpheme):
            last, negated = first, False
            free = not _POSTPOSITION.match(text, ends[first] - len(items[first]))
            while free and (link := _LINK.match(text, ends[last])):
                last, negated = ends.index(link.end(), last), negated != bool(link["negating"])
            yield Chain(first, last, negated)


def _written(morpheme: Morpheme) -> str:
    """A chain runs on past a quotation mark, but not past a comma or a full stop."""
    if is_mark(morpheme) and morpheme.tag not in ("SF", "SP", "SC"):
        return ""
    return f"{morpheme.form.replace(' ', '')}/{morpheme.tag} "
