"""Finding the text, id and URL in a record, by a `text_field` path or by their usual names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from gumun.base.errors import GumunError
from gumun.base.files import decode_bytes
from gumun.base.text import normalize
from gumun.corpus.pii.masks import conceal

TEXT_NAMES = (
    *("text", "content", "contents", "내용", "본문", "document", "body"),
    *("article", "sentence", "문장", "review", "리뷰", "comment", "댓글", "텍스트"),
    *("context", "passage", "지문"),
)
_ID_NAMES = ("id", "doc_id", "_id")
_URL_NAMES = ("url", "link", "링크", "출처")
_URL = re.compile(r"\s*https?://\S+\s*")
# Braces around whole paths, and not around the names of one step.
_BRANCHES = re.compile(r"\{([^{}]*[.\[][^{}]*)\}")
_SAMPLE_RECORDS = 200


@lru_cache(maxsize=64)
def parse_path(path: str) -> tuple[tuple[str, ...], ...]:
    """The names at each step: `a[].{b,c}` gives (a), (b, c)."""
    steps = (step.strip("{} ") for step in path.replace("[]", "").split("."))
    return tuple(tuple(re.split(r"\s*,\s*", step)) for step in steps if step)


@lru_cache(maxsize=64)
def branches(path: str) -> tuple[str, ...]:
    """`a.{b[].c,d}` gives `a.b[].c` and `a.d`."""
    if not (found := _BRANCHES.search(path)):
        return (path,)
    paths = (
        path[: found.start()] + one.strip() + path[found.end() :] for one in found[1].split(",")
    )
    return tuple(branch for one in paths for branch in branches(one))


def split_at_records(path: str) -> tuple[str, str] | None:
    """What leads to the first list that is outside such braces, and the path within its items."""
    found = _BRANCHES.search(path)
    outer, is_list, _ = path[: found.start() if found else None].partition("[]")
    return (outer, path[len(outer) + 2 :].lstrip(".")) if is_list else None


def first_names(path: str) -> tuple[str, ...]:
    """The names of which a table's header must have one."""
    steps = (step for branch in branches(path) for step in parse_path(branch)[:1])
    return (path, *(name for step in steps for name in step))


def body_name(lengths: Mapping[str, int]) -> str | None:
    """The first usual name, unless another has thrice its text, as 본문 may beside a short 내용."""
    usual = [key for name in TEXT_NAMES if (key := find_key(tuple(lengths), (name,)))]
    if not usual:
        return None
    longest = max(usual, key=lengths.__getitem__)
    is_minor = _fold(usual[0]) != "text" and lengths[longest] > 3 * lengths[usual[0]]
    return longest if is_minor else usual[0]


def body_field(records: Iterable[Any]) -> str | None:
    """A `text_field` for a file with these first records, if the usual one is not its body."""
    lengths = Counter[str]()
    for record in islice(records, _SAMPLE_RECORDS):
        usual = _usual_keys(tuple(record)) if isinstance(record, dict) else ()
        if len(usual) < 2:
            break
        lengths.update({key: sum(map(len, _select(record[key], ()))) for key in usual})
    name = body_name(lengths)
    return None if name == find_key(tuple(lengths), TEXT_NAMES) else name


@lru_cache(maxsize=1024)
def _usual_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key for key in keys if _fold(key) in TEXT_NAMES)


def has_field(record: Any, path: str) -> bool:
    return bool(find_fields(record, path))


def url_fields(record: Any, depth: int = 2) -> list[str]:
    """The paths of the fields that hold a URL, and nothing else."""
    names = []
    for key, value in record.items() if depth and isinstance(record, dict) else ():
        if isinstance(value, str) and _URL.fullmatch(value) and _fold(key) not in TEXT_NAMES:
            names.append(key)
        names += [f"{key}.{inner}" for inner in url_fields(value, depth - 1)]
    return names


@lru_cache(maxsize=1024)
def find_key(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """The key that is the first of `names`, whatever its case and padding."""
    folded = {_fold(key): key for key in reversed(keys)}
    return next((folded[name] for name in map(_fold, names) if name in folded), None)


def find_fields(
    record: Any, path: str | None, url_path: str | None = None
) -> tuple[str, str, str] | None:
    """The text, id and URL, or None if there is no such field. Several strings make a line each."""
    keys = tuple(record) if isinstance(record, dict) else ()
    text_key, id_key, url_key = _find_keys(keys, path)
    text = record[text_key] if text_key else None
    # Nearly every record has a plain string, and walking it would treble the time here.
    if not isinstance(text, str):
        found = (t for branch in branches(path or "") for t in _select(record, parse_path(branch)))
        texts = list(_select(text, ()) if text_key else found)
        if not texts:
            return None
        text = "\n".join(texts)
    if url_path:
        url = _label((find_fields(record, url_path) or [""])[0])
    else:
        url = _label(record[url_key]) if url_key else ""
    return text, _label(record[id_key]) if id_key else "", url


def is_missing(value: Any) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or value != value


def as_text(value: Any) -> str:
    """Hive and Impala write Parquet's strings as bytes."""
    return decode_bytes(value, "utf-8") if isinstance(value, bytes) else str(value)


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
