"""The columns that a source's `metadata` names, from each record."""

import json
from collections.abc import Iterator
from typing import Any

from gumun.base.errors import GumunError
from gumun.base.files import BAD_BYTE
from gumun.base.text import normalize
from gumun.corpus.formats.fields import as_text, find_key, is_missing, parse_path, quote_values

_MOST_CANDIDATES = 30


class Metadata:
    """Picks `names` out of records, and notes which of them no record has had so far."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names, self.missing = names, set(names)
        self.candidates: dict[str, None] = {}

    def of(self, record: Any, url: str = "", *, within: str = "") -> str:
        """`Document.metadata`. A name may start with `within`, the path that leads to records."""
        if not self.names:
            return ""
        row = {}
        for name in self.names:
            values = _find(record, name.removeprefix(within))
            if not values and url and name.lower() == "url":
                values = [url]
            if values:
                self.missing.discard(name)
            row[name] = _to_string(values if len(values) > 1 else next(iter(values), None))
        if self.missing and len(self.candidates) < _MOST_CANDIDATES:
            self.candidates.update(dict.fromkeys(_paths(record)))
        return json.dumps(row, ensure_ascii=False)

    def fault(self) -> GumunError:
        """For names that no record has."""
        names = ", ".join(repr(name) for name in self.names if name in self.missing)
        fields = quote_values(list(self.candidates)[:_MOST_CANDIDATES])
        fix = (
            "name one of their fields" if fields else "these files have no fields, so leave it out"
        )
        message = f"metadata names {names}, which no record has; {fix}"
        return GumunError(message, quote=fields and f"choose from {fields}")


def _find(record: Any, name: str) -> list[Any]:
    """A column whose own name has a dot in it comes before a path."""
    if isinstance(record, dict) and (key := find_key(tuple(record), (name,))):
        return [record[key]]
    return list(_follow(record, parse_path(name)))


def _follow(value: Any, steps: tuple[tuple[str, ...], ...]) -> Iterator[Any]:
    if not steps:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _follow(item, steps)
    elif isinstance(value, dict):
        for name in steps[0]:
            if key := find_key(tuple(value), (name,)):
                yield from _follow(value[key], steps[1:])


def _to_string(value: Any) -> str | None:
    if is_missing(value):
        return None
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return normalize(as_text(value)).replace(BAD_BYTE, "\ufffd").strip()


def _paths(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _paths(value[0], f"{path}[]")
    elif path:
        yield path
