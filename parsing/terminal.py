"""A tree in box-drawing characters, a row an eojeol.

╭─── 나는    NP_SBJ
├─── 밥을    NP_OBJ
┴─── 먹었다  VP
"""

from collections.abc import Sequence

from wcwidth import wcswidth

from gumun.base.text import normalize
from gumun.parsing.word import Word

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
# Indexed by the sides of a cell that a line leaves through.
_BOXES = " │││─╯╮┤─╰╭├─┴┬┼"


def draw_tree(words: Sequence[Word]) -> str:
    """Each head has a trunk that its dependents hang from, further left than their own."""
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
            rows[row].append(_UP * (row > top) | _DOWN * (row < bottom))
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
