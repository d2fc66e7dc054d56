"""Markdown for cards and the report, in which users' text stays text."""

import html
import re
from collections.abc import Sequence

# An underscore between two letters or digits marks nothing.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(value: object) -> str:
    """`value` on one line, to be shown as it is written."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(value))
    return _MARKUP.sub(r"\\\g<0>", html.escape(" ".join(line.split()), quote=False))


def markdown_code(value: object) -> str:
    """A code span or, for what might end one or its table's cell, plain text."""
    return f"`{value}`" if re.fullmatch(r"[\w ./:@+-]+", str(value)) else markdown_text(value)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(markdown_text, line))} |" for line in lines)
