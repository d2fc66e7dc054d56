"""Finding the text, id and URL in a record, by a `text_field` path or by their usual names."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from gumun.base.errors import GumunError
from gumun.base.files import decode
from gumun.base.text import normalize
from gumun.corpus.pii.masks import conceal

TEXT_NAMES = (
    *("text", "content", "contents", "내용", "본문", "document", "body"),
    *("article", "sentence", "문장", "review", "리뷰", "comment", "댓글", "텍스트"),
    *("context", "passage", "지문"),
)
_ID_NAMES = ("id", "doc_id", "_id")
_URL_NAMES = ("url", "link", "출처")


@lru_cache(maxsize=64)
def parse_path(path: str) -> tuple[tuple[str, ...], ...]:
    """The names at each step: `a[].{b,c}` gives (a), (b, c)."""
    steps = (step.strip("{} ") for step in path.replace("[]", "").split("."))
    return tuple(tuple(re.split(r"\s*,\s*", step)) for step in steps if step)


@lru_cache(maxsize=1024)
def find_key(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """The key that is the first of `names`, whatever its case and padding."""
    folded = {_fold(key): key for key in reversed(keys)}
    return next((folded[name] for name in map(_fold, names) if name in folded), None)


def find_fields(record: Any, path: str | None) -> tuple[str, str, str] | None:
    """The text, id and URL, or None if there is no such field. Several strings make a line each."""
    keys = tuple(record) if isinstance(record, dict) else ()
    text_key, id_key, url_key = _find_keys(keys, path)
    text = record[text_key] if text_key else None
    # Nearly every record has a plain string, and walking it would treble the time here.
    if not isinstance(text, str):
        texts = list(_select(text, ()) if text_key else _select(record, parse_path(path or "")))
        if not texts:
            return None
        text = "\n".join(texts)
    return (
        text,
        _label(record[id_key]) if id_key else "",
        _label(record[url_key]) if url_key else "",
    )


def is_missing(value: Any) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or value != value


def as_text(value: Any) -> str:
    """Hive and Impala write Parquet's strings as bytes."""
    return "".join(decode([value], "utf-8")) if isinstance(value, bytes) else str(value)


def no_text_field(name: str, path: str | None, found: Iterable[str]) -> GumunError:
    """For a file in which no record has the text field. Without a header, `found` is a row."""
    wanted = f"no field {path!r}" if path else "no field that is clearly the text"
    return GumunError(
        f"{name} has {wanted}; set text_field to one of its fields",
        quote=f"fields: {quote_values(list(found)[:12]) or 'none'}",
    )


def quote_values(values: Iterable[str]) -> str:
    """Each is masked before it is cut to length, since half of a number would not be recognised."""
    return ", ".join(repr(conceal(value[:500])[:60]) for value in values)


@lru_cache(maxsize=1024)
def _find_keys(keys: tuple[str, ...], path: str | None) -> tuple[str | None, ...]:
    text_names = (path,) if path else TEXT_NAMES
    return tuple(find_key(keys, names) for names in (text_names, _ID_NAMES, _URL_NAMES))


def _select(value: Any, steps: tuple[tuple[str, ...], ...]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value or [None]:
            yield from _select(item, steps)
    elif is_missing(value):
        yield ""
    elif not isinstance(value, dict):
        if not steps:
            yield as_text(value)
    elif steps:
        for name in steps[0]:
            if key := find_key(tuple(value), (name,)):
                yield from _select(value[key], steps[1:])


def _label(value: Any) -> str:
    return "" if is_missing(value) else normalize(as_text(value)).strip()


def _fold(name: str) -> str:
    return normalize(name).strip().casefold()
