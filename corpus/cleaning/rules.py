"""The rules that rewrite a document, in their order."""

import re
from collections import Counter
from collections.abc import Sequence

from gumun.base.text import normalize
from gumun.corpus.cleaning import boilerplate, brackets, layout, markup, notices, wiki
from gumun.corpus.cleaning.cuts import Cut as Cut
from gumun.corpus.cleaning.cuts import Rule, Tally, squeeze
from gumun.corpus.pii import masks
from gumun.corpus.prefilter import scanner
from gumun.corpus.settings import Cleaning

# A pasted terminal's colours. Normalising would take the escape alone, and leave `[32m`.
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")


# Markup goes before the masks, since a tag or an entity can hide a number from them. A notice is
# taken off its paragraph before `boilerplate` could take the paragraph with it.
_MASKS = Rule("mask", "mask_personal_data", masks.GATE, lambda text, _: text)
ORDER = (
    *(layout.STATUTE_NOTE, layout.MARKED_HEADING, markup.MARKUP, layout.BOX_TABLE, _MASKS),
    *(brackets.EMPTY_BRACKETS, wiki.SCRAP, wiki.FORMULA),
    *(notices.COPYRIGHT, notices.AFFILIATE, notices.BYLINE, boilerplate.BOILERPLATE),
    *(layout.REPEATED_LINE, wiki.LEAD_IN, wiki.PLAIN_HEADING),
)
# What these leave may hold a gate that the text did not.
_REVEALING = (markup.MARKUP, _MASKS)


def clean_text(
    text: str,
    settings: Cleaning,
    counts: Counter[str],
    *,
    wiki: bool = False,
    cuts: list[Cut] | None = None,
) -> str:
    """Normalised lines, none empty, with single spaces.

    `wiki` says that the text is from a wiki dump or wikiextractor. Masks and the bytes cut by each
    rule are added to `counts`, and what was cut to `cuts`.
    """
    return clean_texts(
        [text], settings, counts, wiki=[wiki], cuts=None if cuts is None else [cuts]
    )[0]


def clean_texts(
    texts: Sequence[str],
    settings: Cleaning,
    counts: Counter[str],
    *,
    wiki: Sequence[bool] | None = None,
    cuts: Sequence[list[Cut]] | None = None,
) -> list[str]:
    """`clean_text` for a batch. `wiki` and `cuts` have an item for each text."""
    rules = [r for r in ORDER if getattr(settings, r.switch) and r.name not in settings.skip]
    scan, cleaned = scanner(*(rule.gate for rule in rules)), []
    removed: list[str] = []
    tallies = Tally(False, counts, removed), Tally(True, counts, removed)
    for row, text in enumerate(texts):
        if text:
            text = squeeze(normalize(_COLOUR.sub("", text) if "\x1b" in text else text))
        due = list(scan(data := text.encode())) if text else []
        while due:
            rule = rules[number := due.pop(0)]
            removed.clear()
            if rule is _MASKS:
                new = masks.mask_personal_data(text, counts, settings.skip)
            else:
                new = rule.apply(text, tallies[bool(wiki and wiki[row])])
            if new == text:
                continue
            size, data = len(data), (text := squeeze(new)).encode()
            if rule is not _MASKS:
                counts[f"cut_bytes.{rule.name}"] += size - len(data)
            if cuts:
                cuts[row].extend(_describe(rule, text, removed))
            if rule in _REVEALING:
                due = [later for later in scan(data) if later > number]
        cleaned.append(text)
    return cleaned


def _describe(rule: Rule, text: str, removed: list[str]) -> list[Cut]:
    if rule is _MASKS:
        return [Cut(f"mask.{kind}", context) for kind, context in masks.find_masks(text)]
    return [Cut(rule.name, masks.conceal(part)) for part in removed]
