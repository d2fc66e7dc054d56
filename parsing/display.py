"""Drawings of a parsed sentence: as SVG, and as text for a terminal."""

from collections.abc import Container, Sequence
from html import escape
from itertools import accumulate

from wcwidth import wcswidth

from gumun.base.text import normalize
from gumun.parsing.word import Word

# In pixels. A Hangul syllable is two cells wide.
_CELL, _LABEL_CELL, _GAP, _LEVEL = 8.5, 7.5, 20, 18
_INK, _WRONG = "#3565a8", "#d1342f"
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
# Indexed by the sides of a cell that a line leaves through.
_BOXES = " │││─╯╮┤─╰╭├─┴┬┼"


def draw_arcs(words: Sequence[Word], *, wrong: Container[int] = ()) -> str:
    """An `<svg>` with an arc from each word to its head, red and dashed for the ids in `wrong`."""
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


def draw_tree(words: Sequence[Word]) -> str:
    """A row an eojeol. A head's dependents hang from its trunk, further left than their own.

    ╭─── 나는    NP_SBJ
    ├─── 밥을    NP_OBJ
    ┴─── 먹었다  VP
    """
    dependents: list[list[int]] = [[] for _ in range(len(words) + 1)]
    for word in words:
        dependents[word.head].append(word.id)
    heads = [0]
    for head in heads:
        heads.extend(filter(dependents.__getitem__, dependents[head]))

    # Columns count leftwards from the words. A row reaches as far as its head's trunk.
    rows: list[list[int]] = [[] for _ in dependents]
    for head in reversed(heads[1:]):
        top, *_, bottom = sorted([head, *dependents[head]])
        column = max(map(len, rows[top : bottom + 1])) + 1
        for row in range(top, bottom + 1):
            rows[row] += [0] * (column - len(rows[row]))
            rows[row].append((_UP if row > top else 0) | (_DOWN if row < bottom else 0))
        for row in (head, *dependents[head]):
            *crossed, joint = rows[row]
            rows[row] = [*(cell | _LEFT | _RIGHT for cell in crossed), joint | _RIGHT]
    columns = max(map(len, rows)) + 1
    [root] = dependents[0]
    rows[root] = [cell | _LEFT | _RIGHT for cell in rows[root] + [0] * (columns - len(rows[root]))]

    # Normalising also removes the control characters that a terminal would obey.
    forms = [normalize(word.form) for word in words]
    widest = max(map(wcswidth, forms))
    return "\n".join(
        "".join(_BOXES[cell] for cell in reversed(row)).rjust(columns)
        + f" {form}{' ' * (widest - wcswidth(form))}  {word.label}"
        for row, form, word in zip(rows[1:], forms, words, strict=True)
    )
