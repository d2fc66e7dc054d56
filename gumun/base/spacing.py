"""Restoring the spaces of text that was typed with few or none. The text itself is not changed."""

import re
from itertools import accumulate

from gumun.base.boundaries.lines import Line
from gumun.base.boundaries.spaces import odds_of_spaces
from gumun.base.dictionary import NO_WORDS, UserDictionary

# The log odds that a space needs, by the length of the eojeol as typed. A writer who typed short
# ones probably meant them, and compounds may be written either way.
_NEEDED = (6.0, 6.0, 6.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.5, 1.0, 0.5, 0.0)
# A hashtag, or a web address that has Hangul in it.
_ADDRESS = re.compile(r"^[#@]|(?:://|www\.)[!-~]{0,200}[/=?#][가-힣]")


def restore_spaces(line: Line, dictionary: UserDictionary = NO_WORDS) -> Line:
    """The line with its eojeols cut where a space is missing. None are joined."""
    if not line.eojeols:
        return line
    forms = line.normal.split(" ")
    ends = list(accumulate(map(len, forms)))
    needed = [_needed(form, alone=len(forms) == 1) for form in forms]
    cuts, index = [], 0
    for place, odds in odds_of_spaces("".join(forms), dictionary):
        while ends[index] < place:
            index += 1
        if place < ends[index] and odds > needed[index]:
            cuts.append(place + index)
    return line.cut(cuts)


def _needed(form: str, *, alone: bool) -> float:
    if _ADDRESS.search(form):
        return float("inf")
    return _NEEDED[-1 if alone else min(len(form), len(_NEEDED) - 1)]
