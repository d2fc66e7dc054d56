"""Gambling, loan and adult spam: a trade's words, and an offer, with nobody reporting on them."""

import re
import unicodedata
from functools import cache

import numpy as np

from gumun.corpus.cleaning.junk import lexicon
from gumun.corpus.cleaning.junk.lexicon import terms
from gumun.corpus.cleaning.junk.words import Spans
from gumun.corpus.prefilter import scanner

_INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_FINALS = "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_LETTERS = re.compile(f"([{_INITIALS}]) ?([ㅏ-ㅣrl1|H])(?:([{_FINALS}])(?! ?[ㅏ-ㅣ]))?")
_VOWELS = {"r": "ㅏ", "l": "ㅣ", "1": "ㅣ", "|": "ㅣ", "H": "ㅐ"}
_WEDGE = re.compile(r"(?<=[가-힣])(?:[^가-힣\s]{1,2}| [^\w\s] )(?=[가-힣])")
_SPACED_OUT = re.compile(r"(?<![가-힣])[가-힣](?: [가-힣](?![가-힣]))+")
# Not ㅋㅠ or ㅡㅡ, which are faces.
_SPELT = "[ㄱ-ㅎ][ㅏ-ㅛㅝ-ㅟㅢㅣrl1|H]|[ㄱ-ㅊㅌㅍ][ㅜㅡ]"
_QUOTED = re.compile(r"""'[^'\n]{2,80}'|"[^"\n]{2,120}"|‘[^‘’\n]{2,80}’|“[^“”\n]{2,120}”""")
_PLAIN_SENTENCE = re.compile(r"[^니\W]다(?:\.|$)", re.MULTILINE)


def _any_of(listing: str) -> re.Pattern[str]:
    return re.compile("|".join(sorted(terms(listing), key=len, reverse=True)))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    names = ("PITCH", "SOFT_PITCH", "MESSENGER", "CONTACT", "REPORTING")
    patterns = {name: _any_of(getattr(lexicon, name)) for name in names}
    for trade, (jargon, subject) in lexicon.TRADES.items():
        patterns |= {f"{trade}.jargon": _any_of(jargon), f"{trade}.subject": _any_of(subject)}
    topics = "|".join(pattern.pattern for name, pattern in patterns.items() if "." in name)
    return patterns | {
        "EXPLAINED": re.compile(f"(?:{topics})(?:[은는]|이?란|이?나|이?라는| 때문) ")
    }


@cache
def gates() -> tuple[str, str, str]:
    """For a sure sign of a trade, for its subject, and for an offer."""
    jargon, subject = (
        " ".join(listings) for listings in zip(*lexicon.TRADES.values(), strict=True)
    )
    offer = f"{lexicon.PITCH} {lexicon.MESSENGER} {lexicon.CONTACT}"
    return f"{_gate(jargon)}|{_SPELT}", _gate(subject), _gate(offer)


@cache
def _trade_gates() -> tuple[str, ...]:
    return tuple(_gate(" ".join(listings)) for listings in lexicon.TRADES.values())


def _gate(listing: str) -> str:
    listed = "|".join(sorted(terms(listing)))
    return "(?i:" + listed.replace("\\b", "(?:[^가-힣]|$)").replace("\\S*", "[가-힣]*") + ")"


def find_wedged(runs: Spans) -> list[int]:
    """The rows in which something parts the first two syllables of a term: 대.출, 카 지 노."""
    codes, starts, ends, bounds = runs
    single, gaps = ends - starts == 1, starts[1:] - ends[:-1]
    unspaced = (codes[ends[:-1]] > ord(" ")) & (codes[starts[1:] - 1] > ord(" "))
    # A disguise leaves a syllable by itself. 그.대출 and 말이다.이자는 are only badly spaced.
    split = np.flatnonzero((gaps <= 3) & single[:-1] & (unspaced | single[1:]))
    split = split[np.isin(codes[ends[split] - 1] << 16 | codes[starts[split + 1]], _openings())]
    return (np.searchsorted(bounds, split, "right") - 1).tolist()


@cache
def _openings() -> list[int]:
    """The first two syllables of each trade's terms."""
    listing = " ".join(part for parts in lexicon.TRADES.values() for part in parts)
    return [ord(a) << 16 | ord(b) for a, b in re.findall(r"(?<!\S)([가-힣])([가-힣])", listing)]


def undisguise(text: str) -> str:
    """ㅋㅏ지노, 카.지.노, 카1지노 and 카 지 노 all become 카지노."""

    def compose(found: re.Match[str]) -> str:
        vowel = ord(_VOWELS.get(found[2], found[2])) - ord("ㅏ")
        final = _FINALS.index(found[3]) + 1 if found[3] else 0
        return chr(ord("가") + (_INITIALS.index(found[1]) * 21 + vowel) * 28 + final)

    text = _WEDGE.sub("", unicodedata.normalize("NFKC", _LETTERS.sub(compose, text)))
    return _SPACED_OUT.sub(lambda found: found[0].replace(" ", ""), text)


def score_spam(text: str) -> dict[str, float]:
    """For each trade whose words the text holds, how much it reads as an advertisement."""
    patterns = _patterns()
    # What is quoted is somebody else's offer.
    unquoted = _QUOTED.sub(" ", text)
    plain, bare = unquoted.lower(), undisguise(unquoted).lower()

    def found(name: str, *texts: str) -> set[str]:
        return {term.replace(" ", "") for t in set(texts) for term in patterns[name].findall(t)}

    scores = {}
    for number in scanner(*_trade_gates())(f"{plain}\n{bare}".encode()):
        trade = list(lexicon.TRADES)[number]
        jargon, subject = (found(f"{trade}.{part}", plain, bare) for part in ("jargon", "subject"))
        disguised = any(_is_disguised(term, plain) for term in jargon | subject)
        if jargon or disguised or len(subject) > 1 or subject & lexicon.TELLING:
            # Jargon that takes no particle is a keyword, whatever prose it is strewn in.
            strewn = sum(
                not "가" <= plain[use.end() : use.end() + 1] <= "힣"
                for use in patterns[f"{trade}.jargon"].finditer(plain)
            )
            strewn = strewn if strewn >= max(4, len(text) / 100) else 0
            scores[trade] = (
                min(5, 2 * len(jargon))
                + min(2, len(subject) + len(subject & lexicon.TELLING))
                + 2.5 * disguised
                + min(4, strewn)
            )
    if not scores:
        return scores
    offer = min(4, len(found("PITCH", plain, bare))) + min(
        2, len(found("SOFT_PITCH", plain, bare)) / 2
    )
    offer += 2 * bool(found("MESSENGER", plain)) + bool(found("CONTACT", plain))
    doubt = 2 * len(found("REPORTING", plain)) + min(4, 1.5 * len(_PLAIN_SENTENCE.findall(plain)))
    # A seller's key words stand bare, and an explainer's take particles.
    doubt += min(3, len(patterns["EXPLAINED"].findall(plain)))
    # A long text meets more of any list of words by chance.
    doubt += len(text) / 200 - 1
    # Without an offer, a few such words are somebody's crude remark.
    doubt += 3 * (offer < 1 and max(scores.values()) < 8)
    return {trade: score + offer - doubt for trade, score in scores.items()}


def _is_disguised(term: str, plain: str) -> bool:
    """Whether the term stands nowhere as it is spelt, nor across a space, a comma or a stop."""
    return not re.search("(?: ?|[,.·ㆍ] )".join(map(re.escape, term)), plain) or (
        len(term) > 2 and " ".join(term) in plain
    )
