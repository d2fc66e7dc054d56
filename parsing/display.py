"""A tree as arcs over its eojeols, each pointing from a word to its head."""

from collections.abc import Container, Sequence
from html import escape
from itertools import accumulate

from wcwidth import wcswidth

from gumun.base.text import normalize
from gumun.parsing.word import Word

# In pixels. A Hangul syllable is two cells wide.
_CELL, _LABEL_CELL, _GAP, _LEVEL = 8.5, 7.5, 20, 18
_INK, _WRONG = "#3565a8", "#d1342f"


def draw_arcs(words: Sequence[Word], *, wrong: Container[int] = ()) -> str:
    """One `<svg>` element. The words whose ids are in `wrong` have a red, dashed arc."""
    forms = [normalize(word.form) for word in words]
    widths = [
        max(_CELL * wcswidth(form), _LABEL_CELL * len(word.label)) + _GAP
        for form, word in zip(forms, words, strict=True)
    ]
    centres = [edge - width / 2 for edge, width in zip(accumulate(widths), widths, strict=True)]
    levels = _levels(words)
    ground = _LEVEL * max(levels) + 6
    parts = []
    for word, form, x, level in zip(words, forms, centres, levels, strict=True):
        colour, dashes = (_WRONG, "4 3") if word.id in wrong else (_INK, "none")
        morphemes = " + ".join(f"{form}/{tag}" for form, tag in word.morphemes)
        path = _arc(x, centres[word.head - 1], ground, _LEVEL * level) if word.head else ""
        parts.append(
            f"<g><title>{escape(morphemes)}</title>"
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}"/>'
            f'<text x="{x:.0f}" y="{ground + 20}" font-size="16" fill="currentColor">'
            f"{escape(form)}</text>"
            f'<text x="{x:.0f}" y="{ground + 38}" font-size="11" fill="{colour}">'
            f"{escape(word.label)}</text></g>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{sum(widths):.0f}" height="{ground + 46}" '
        f'font-family="sans-serif" text-anchor="middle" role="img">{"".join(parts)}</svg>'
    )


def _levels(words: Sequence[Word]) -> list[int]:
    """Each arc lies one level above the arcs that it spans."""
    levels, highest = [0] * len(words), [0] * len(words)  # for each word; for the gap after each
    for word in sorted(words, key=lambda word: abs(word.head - word.id)):
        if word.head:
            left, right = sorted((word.id - 1, word.head - 1))
            levels[word.id - 1] = level = max(highest[left:right]) + 1
            highest[left:right] = [level] * (right - left)
    return levels


def _arc(start: float, end: float, ground: int, height: int) -> str:
    """A rounded bracket with an arrowhead. It leaves and lands off centre, so arcs stay apart."""
    turn = 8 if end > start else -8
    start, end, top = start + turn / 2, end - turn / 2, ground - height
    return (
        f"M{start:.0f} {ground}V{top + 8}q0 -8 {turn} -8H{end - turn:.0f}q{turn} 0 {turn} 8"
        f"V{ground}m-3 -6l3 6l3 -6"
    )
