"""The output formats of `gumun parse`: how each writes one input line's result."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

from gumun.base.text import normalize
from gumun.parsing.display import draw_arcs
from gumun.parsing.grammar.predicate import ROLES, Predicate
from gumun.parsing.results import Sentence

CSV_COLUMNS = (
    *("line", "sentence", "lemma", "negated", "predicate"),
    *(column for role in ROLES for column in (role, f"{role}_root")),
    *("adjuncts", "start", "end", "text", "error"),
)
CSV_HEADER = ",".join(CSV_COLUMNS) + "\r\n"
# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"[=+\-@＝＋－＠]|[\d.($₩][\d.,:/%()eE+\- ]*$")


class Line(NamedTuple):
    """One line of input, counted from 1, with its sentences or the reason that it has none."""

    number: int
    sentences: Sequence[Sentence]
    error: str | None = None
    first: int = 1  # The number of `sentences[0]` within the line.

    def numbered(self) -> Iterator[tuple[int, Sentence]]:
        return enumerate(self.sentences, self.first)


class Format(NamedTuple):
    render: Callable[[Line], str]
    opening: str = ""
    closing: str = ""


def _conllu(line: Line) -> str:
    starts = {sentence.start for sentence in line.sentences}
    return "".join(
        one.to_conllu(sent_id=f"{line.number}-{count}", space_after=one.end not in starts)
        for count, one in line.numbered()
    )


def _json(line: Line, describe: Callable[[Sentence], dict[str, Any]] = Sentence.to_dict) -> str:
    """Exactly one record a line, so that it can be joined with the input."""
    sentences = list(map(describe, line.sentences))
    error = {"error": line.error} if line.error else {}
    record = json.dumps({"line": line.number, "sentences": sentences, **error}, ensure_ascii=False)
    for line_end in "\u2028\u2029\x85":  # to some readers
        record = record.replace(line_end, f"\\u{ord(line_end):04x}")
    return record + "\n"


def _with_predicates(sentence: Sentence) -> dict[str, Any]:
    return sentence.to_dict() | {"predicates": [one.to_dict() for one in sentence.predicates]}


def _csv(line: Line) -> str:
    if line.error:
        return _csv_rows([{"line": line.number, "error": line.error}])
    return "".join(predicate_rows(line.number, n, one) for n, one in line.numbered())


def _tree(line: Line) -> str:
    return "".join(f"{sentence}\n\n" for sentence in line.sentences)


def _html(line: Line) -> str:
    if line.error:
        return f"<p>Line {line.number}: {escape(line.error)}</p>\n"
    return "".join(f"<figure>{draw_arcs(s.words)}</figure>\n" for s in line.sentences)


_PAGE = """\
<!DOCTYPE html>
<html lang="ko">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>gumun</title>
<style>body { font-family: sans-serif } figure { margin: 2rem 1rem; overflow-x: auto }</style>
"""

FORMATS = {
    "conllu": Format(_conllu),
    "json": Format(_json),
    "json+predicates": Format(partial(_json, describe=_with_predicates)),
    "csv": Format(_csv, CSV_HEADER),
    "tree": Format(_tree),
    "html": Format(_html, _PAGE, "</html>\n"),
}


def predicate_rows(line: int, number: int, sentence: Sentence) -> str:
    """A CSV row for each predicate, in which text stays text. A sentence without one has a row."""
    place = {"line": line, "sentence": number, "text": sentence.text}
    return _csv_rows([place | _cells(one) for one in sentence.predicates] or [place])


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


def _csv_rows(rows: Iterable[Mapping[str, object]]) -> str:
    """Text is always quoted, or an import that also splits at `;` would start a cell within it."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(row.get(column, "")) for column in CSV_COLUMNS] for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = normalize(cell).strip()  # A spreadsheet shows NFD as loose letters.
    return f"'{text}" if _NOT_TEXT.match(text) else text
