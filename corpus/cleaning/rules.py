"""The rules that rewrite a document, in their order."""

import re
from collections import Counter
from collections.abc import Sequence

from gumun.corpus.cleaning import boilerplate, brackets, layout, markup, notices, wiki
from gumun.corpus.cleaning.cuts import WIKI, Rule, Tally
from gumun.corpus.cleaning.cuts import Cut as Cut
from gumun.corpus.cleaning.structure import restore_code, set_code_aside, squeeze_spaces, tidy
from gumun.corpus.formats.content import Markup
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
    *(notices.COPYRIGHT, notices.AFFILIATE, notices.BYLINE, notices.SIGNATURE),
    boilerplate.BOILERPLATE,
    *(layout.REPEATED_LINE, wiki.LEAD_IN, wiki.PLAIN_HEADING),
)
# What these leave may hold a gate that the text did not.
_REVEALING = (markup.MARKUP, _MASKS)


def clean_text(
    text: str,
    settings: Cleaning,
    counts: Counter[str],
    *,
    markup: Markup = "",
    cuts: list[Cut] | None = None,
) -> str:
    """Normalised and tidy, with its paragraph breaks, indentation and fenced code as they were.

    `markup` is what the text is known to be written in. Masks and the bytes cut by each rule are
    added to `counts`, and what was cut to `cuts`.
    """
    return clean_texts(
        [text], settings, counts, markup=[markup], cuts=None if cuts is None else [cuts]
    )[0]


def clean_texts(
    texts: Sequence[str],
    settings: Cleaning,
    counts: Counter[str],
    *,
    markup: Sequence[Markup] | None = None,
    cuts: Sequence[list[Cut]] | None = None,
) -> list[str]:
    """`clean_text` for a batch. `markup` and `cuts` have an item for each text."""
    rules = [r for r in ORDER if getattr(settings, r.switch) and r.name not in settings.skip]
    scan, cleaned = scanner(*(rule.gate for rule in rules)), []
    removed: list[str] = []
    tallies = {name: Tally(name, counts, removed) for name in {"", *(markup or ())}}
    for row, text in enumerate(texts):
        if not text or text.isspace():
            cleaned.append("")
            continue
        tally = tallies[markup[row] if markup else ""]
        text, blocks = set_code_aside(_COLOUR.sub("", text) if "\x1b" in text else text)
        # A wiki's paragraph is a line. Its blank lines are where a template or a table was.
        arrange = _tidy_lines if tally.markup in WIKI else tidy
        text = arrange(text)
        due = list(scan(data := text.encode()))
        while due:
            rule = rules[number := due.pop(0)]
            removed.clear()
            if rule is _MASKS:
                new = masks.mask_personal_data(text, counts, settings.skip)
            else:
                new = rule.apply(text, tally)
            if new == text:
                continue
            size, data = len(data), (text := arrange(new)).encode()
            if rule is not _MASKS:
                counts[f"cut_bytes.{rule.name}"] += size - len(data)
            if cuts:
                cuts[row].extend(_describe(rule, text, removed, blocks))
            if rule in _REVEALING:
                due = [later for later in scan(data) if later > number]
        for place, block in enumerate(blocks if _MASKS in rules else ()):
            blocks[place] = masks.mask_personal_data(block, counts, settings.skip)
            if cuts and blocks[place] != block:
                cuts[row].extend(_describe(_MASKS, blocks[place], [], []))
        cleaned.append(restore_code(text, blocks))
    return cleaned


def _tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, squeeze_spaces(text).split("\n"))))


def _describe(rule: Rule, text: str, removed: list[str], blocks: list[str]) -> list[Cut]:
    if rule is _MASKS:
        found = masks.find_masks(restore_code(text, [""] * len(blocks)))
        return [Cut(f"mask.{kind}", context) for kind, context in found]
    return [Cut(rule.name, masks.conceal(restore_code(part, blocks))) for part in removed]
