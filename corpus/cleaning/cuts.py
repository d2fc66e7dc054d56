"""What a rule is, and the record of what it takes out of a document."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gumun.corpus.formats.content import Markup

WIKI = ("wikitext", "wikiextractor")
# Marks the place of a cut, until it is known whether anything is left of its line.
_GONE = "\0"
_EMPTIED_LINE = re.compile(r"\n *+\0[ \0]*+(?=\n|\Z)")
_CUT_OPENING = re.compile(r"(\n *+)\0[ \0]*+")


class Cut(NamedTuple):
    """What a rule removed, or for `mask.KIND` a mask in its context. Never a personal value."""

    rule: str
    text: str


class Tally(NamedTuple):
    """What a rule is told of a document, and where it notes what it cuts."""

    markup: Markup
    counts: Counter[str]
    removed: list[str]

    @property
    def wiki(self) -> bool:
        return self.markup in WIKI

    def note(self, text: str) -> None:
        if text := text.strip():
            self.removed.append(text)

    def remove(
        self,
        pattern: re.Pattern[str],
        text: str,
        left: str = "",
        *,
        where: Callable[[re.Match[str]], object] = bool,
    ) -> str:
        """Put `left` in place of each match, and note it. A line goes if that empties it."""

        def replace(match: re.Match[str]) -> str:
            if not where(match):
                return match[0]
            self.note(match[0])
            return left or _GONE

        if _GONE not in (text := pattern.sub(replace, text)):
            return text
        text = _CUT_OPENING.sub(r"\1", _EMPTIED_LINE.sub("", f"\n{text}"))
        return text[1:].replace(_GONE, "")

    def keep(self, parts: list[str], is_cut: Callable[[str], object]) -> list[str]:
        """The lines or sentences that are not cut. Neighbours that are make one note."""
        kept, run = [], []
        for part in parts:
            if is_cut(part):
                run.append(part)
                continue
            kept.append(part)
            if run:
                self.note("\n".join(run))
                run = []
        self.note("\n".join(run))
        return kept


class Rule(NamedTuple):
    """A rewrite of a document, while the setting named by `switch` is on.

    Every text that `apply` would change holds `gate`, which only saves time.
    """

    name: str
    switch: str
    gate: str
    apply: Callable[[str, Tally], str]
