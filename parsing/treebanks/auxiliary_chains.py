"""Auxiliary chains, as KLUE and the Exobrain guideline attach them.

In `비가 올 것 같다`, Sejong hangs 비가 on the last word. Here each word of the chain 올 것 같다
depends on the next, and 비가 on the main predicate, 올.
"""

import re
from collections.abc import Sequence

from gumun.base.morphemes import Morpheme

# Patterns over an eojeol written as ` form/TAG form/TAG`, without its punctuation.
_PARTICLES = r"(?: \S+/J\w+)*"
_CONNECTIVE = r" \S+/EC(?: \S+/JX)*$"
_RESULT = r" (?:게|도록|으?면)/EC(?: \S+/JX)*$"
_ADNOMINAL = r" \S+/ETM$"
_COPULA = r"(?: \S+/(?:JX|XSN))* \S+/VCP"

# How the main word ends, then how each word of the auxiliary material begins.
_CHAINS = [
    [re.compile(ending), *(re.compile("^" + beginning) for beginning in material)]
    for ending, *material in [
        (_CONNECTIVE, r" \S+/VX"),
        (_RESULT, r" (?:안/MAG |안)?되/V"),
        (_RESULT, r" 안/MAG$", r" 되/V"),
        (_ADNOMINAL, rf" (?:\S+/NNB|(?:정도|노릇|지경)/NN.){_COPULA}"),
        (_ADNOMINAL, rf" (?:만|듯|체|뻔)(?:/\w+{_PARTICLES} )?하/"),
        (_ADNOMINAL, r" 성(?:/\w+ )?싶/"),
        (_ADNOMINAL, rf" (?:만|듯|체|뻔)/NNB{_PARTICLES}$", r" 하/"),
        (_ADNOMINAL, rf" 성/NNB{_PARTICLES}$", r" 싶/"),
        (_ADNOMINAL, rf" (?:수|리|바|적)/NN.{_PARTICLES}$", r" (?:있|없)/"),
        (_ADNOMINAL, r" (?:것|거)/NNB(?: \S+/JX)*$", r" 같/"),
        (_ADNOMINAL, rf" 뿐/\w+{_PARTICLES}$", r" 아니/"),
        (r" 기/ETN$", rf" (?:때문|일쑤|십상|마련)/\w+{_COPULA}"),
        (r" 기/ETN(?: 로/JKB| \S+/JX)+$", r" 하/V"),
    ]
]
_PUNCTUATION = {"SF", "SP", "SS", "SE", "SO"}


def attach_chains(heads: Sequence[int], morphemes: Sequence[Sequence[Morpheme]]) -> list[int]:
    """Return `heads` (counted from 1) with every chain attached. The tree stays projective."""
    words = [
        "".join(f" {form}/{tag}" for form, tag in eojeol if tag not in _PUNCTUATION)
        for eojeol in morphemes
    ]
    continues = {
        start + offset
        for start in range(len(words))
        for chain in _CHAINS
        if _matches(chain, words[start : start + len(chain)])
        for offset in range(1, len(chain))
    }
    main = list(range(len(words)))
    for word in sorted(continues):
        main[word] = main[word - 1]
    attached = [main[head - 1] + 1 if head else 0 for head in heads]
    return [word + 2 if word + 1 in continues else head for word, head in enumerate(attached)]


def _matches(chain: Sequence[re.Pattern[str]], words: Sequence[str]) -> bool:
    return len(words) == len(chain) and all(map(re.Pattern.search, chain, words))
