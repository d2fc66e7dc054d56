"""Restoring the spaces of text that was typed with few or none. The text itself is not changed.

The odds of a space between two characters come from their neighbours and from MeCab's reading.
recipes/spacing_model.py learns them from where writers put their own spaces.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

from gumun.base.boundaries.lines import Line
from gumun.base.boundaries.logistic import Model
from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.mecab.tagger import load_tagger

# The log odds needed to add a space, by the length of the eojeol as typed. A writer who typed short
# ones probably meant them, and compounds may be written either way.
_THRESHOLDS = (6.0, 6.0, 6.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.5, 1.0, 0.5, 0.0)
# A hashtag, or a web address that has Hangul in it.
_ADDRESS = re.compile(r"^[#@]|(?:://|www\.)[!-~]{0,200}[/=?#][가-힣]")
PATH = Path(__file__).parent / "boundaries" / "spaces.json.gz"
WIDTH = 19

# Only beside Hangul: numbers, foreign words, emoticons and accents are never taken apart.
_CANDIDATE = re.compile(
    r"""(?<=.)(?<![#@])(?=[가-힣])|(?<=[가-힣])(?=[A-Za-z0-9“‘「『《〈"'])
    | (?<=[가-힣][.,?!])(?=[A-Za-z0-9“‘「『《〈"'])""",
    re.VERBOSE,
)
_SHAPES = [
    (re.compile(kind), shape)
    for kind, shape in [
        ("[A-Za-z]", "a"),
        ("[0-9]", "0"),
        ("[\u4e00-\u9fff]", "c"),
        (r"""[^가-힣ac0.,?!~%()"'“”‘’·ㅋㅎㅠㅜ]""", "*"),
    ]
]


def restore_spaces(line: Line, dictionary: UserDictionary = NO_WORDS) -> Line:
    """The line with its eojeols cut where a space is missing. None are joined."""
    if not line.eojeols:
        return line
    forms = line.normal.split(" ")
    ends = list(accumulate(map(len, forms)))
    thresholds = [_threshold(form, alone=len(forms) == 1) for form in forms]
    cuts, index = [], 0
    for place, odds in odds_of_spaces("".join(forms), dictionary):
        while ends[index] < place:
            index += 1
        if place < ends[index] and odds > thresholds[index]:
            cuts.append(place + index)
    return line.cut(cuts)


def _threshold(form: str, *, alone: bool) -> float:
    if _ADDRESS.search(form):
        return float("inf")
    return _THRESHOLDS[-1 if alone else min(len(form), len(_THRESHOLDS) - 1)]


def odds_of_spaces(text: str, dictionary: UserDictionary) -> Iterator[tuple[int, float]]:
    """Each place in normalised text without spaces that could take one, and its log odds."""
    odds = _model().odds
    return ((place, odds(own)) for place, own in features(text, dictionary))


def features(text: str, dictionary: UserDictionary) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each candidate position and its features. None is inside a word of the user dictionary."""
    places = {found.start() for found in _CANDIDATE.finditer(text)}
    shapes = f"^^^{text}$$$"
    for kind, shape in _SHAPES:
        shapes = kind.sub(shape, shapes)
    nodes = load_tagger(dictionary)([" " + text])[:-1]
    # A contraction such as 했 has one tag on its left, and another on its right.
    firsts = [*(node.morphemes[0].tag for node in nodes), "$"]
    lasts = ["^", "^", *(node.morphemes[-1].tag for node in nodes)]
    start, previous = 0, ""
    for index, node in enumerate(nodes):
        end = start + len(node.text) - 1
        form = shapes[start + 3 : min(end, start + 5) + 3]
        for place in range(start, start + 1 if node.from_user else end):
            if place not in places:
                continue
            if place == start:
                tags = lasts[index], lasts[index + 1], firsts[index], firsts[index + 1]
                tagged = _tag_features(previous, form, *tags)
            else:
                head, tail = form[: place - start], form[place - start :]
                tags = lasts[index + 1], "~", firsts[index], firsts[index + 1]
                tagged = _tag_features(head, tail, *tags)
            yield place, (*_ngrams(shapes[place : place + 6]), *tagged)
        start, previous = end, form


def _ngrams(six: str) -> tuple[str, ...]:
    """The character n-grams around the middle of six characters, up to four long."""
    pairs, triples = (six[1:3], six[2:4], six[3:5]), (six[:3], six[1:4], six[2:5], six[3:])
    return six[2], six[3], *pairs, *triples, six[1:5]


def _tag_features(
    left: str, right: str, outer: str, last: str, first: str, beyond: str
) -> tuple[str, ...]:
    """Features of the morphemes on both sides of a position, and of two tags on each side."""
    pair = f"{last} {first}"
    return (
        pair,
        f"{outer} {pair}",
        f"{pair} {beyond}",
        f"{pair} {len(left)} {len(right)}",
        f"{left} {pair}",
        f"{pair} {right}",
        f"{left} {last}",
        f"{right} {first} {beyond}",
        f"{left} {right}",
    )


@cache
def _model() -> Model:
    return Model.read(PATH)
