"""Predicates as CSV, a row each, in which the user's text stays text for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

from gumun.base.text import normalize
from gumun.parsing.grammar.predicate import ROLES, Predicate
from gumun.parsing.results import Sentence

COLUMNS = (
    *("line", "sentence", "lemma", "negated", "predicate"),
    *(column for role in ROLES for column in (role, f"{role}_root")),
    *("adjuncts", "start", "end", "text", "error"),
)
HEADER = ",".join(COLUMNS) + "\r\n"
# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"[=+\-@＝＋－＠]|[\d.($₩][\d.,:/%()eE+\- ]*$")


def predicate_rows(line: int, number: int, sentence: Sentence) -> str:
    """A sentence without a predicate has a row too."""
    place = {"line": line, "sentence": number, "text": sentence.text}
    return _written([place | _cells(one) for one in sentence.predicates] or [place])


def error_row(line: int, error: str) -> str:
    return _written([{"line": line, "error": error}])


def _cells(predicate: Predicate) -> dict[str, object]:
    span = predicate.span
    cells: dict[str, object] = {
        "lemma": predicate.lemma,
        "negated": str(predicate.negated).lower(),
        "predicate": span.text,
        "adjuncts": " | ".join(adjunct.text for adjunct in predicate.adjuncts),
        "start": span.start,
        "end": span.end,
    }
    for role in ROLES:
        if filler := getattr(predicate, role):
            cells |= {role: filler.text, f"{role}_root": filler.root.content}
    return cells


def _written(rows: Iterable[Mapping[str, object]]) -> str:
    """Text is always quoted, or an import that also splits at `;` would start a cell within it."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(row.get(column, "")) for column in COLUMNS] for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = normalize(cell).strip()  # A spreadsheet shows NFD as loose letters.
    return f"'{text}" if _NOT_TEXT.match(text) else text
