"""The records of a JSON file of any size, one at a time, as leniently as a JSON line is read."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gumun.base.files import MAX_LINE_CHARACTERS
from gumun.corpus.formats.fields import find_key

# Not strict: crawlers leave raw tabs inside strings.
DECODER = json.JSONDecoder(strict=False)
# Stands for a record that is no JSON.
BROKEN = object()

# Commas count as blanks, so a stray or a missing one between records costs nothing.
_BLANKS = re.compile(r"[\s,\ufeff]*")
_OPENING = re.compile(r'\{\s*("[^"\\]{0,200}")')
# A number, a word or an escape this close to the end of what has been read may go on.
_MARGIN = 256


class NotJson(ValueError):
    """The rest of the file cannot be read. `near` is the text at that place, if it tells any."""

    def __init__(self, cause: str, *near: str) -> None:
        super().__init__(cause)
        self.near = near


class _Broken(NotJson):
    """A value cannot be read, though the file goes on."""


class _NoMoreRecords(Exception):
    """The broken record was the last."""


class JsonStream:
    """`is_record` tells a record from an object inside one, to find the way after a fault."""

    def __init__(self, chunks: Iterator[str], is_record: Callable[[Any], object]) -> None:
        self._chunks, self._is_record = chunks, is_record
        self._text, self._at = "", 0
        self._first_key = ""

    def records(self, steps: tuple[tuple[str, ...], ...] | None) -> Iterator[Any]:
        """The items of the lists that `steps` lead to; with None, the file's top values."""
        with suppress(_NoMoreRecords):
            while self._peek():
                yield from self._record() if steps is None else self._descend(steps)

    def _descend(self, steps: tuple[tuple[str, ...], ...]) -> Iterator[Any]:
        if self._peek() not in ("[", "{"):
            self._value()
            return
        for key in self._members():
            if not steps:
                yield from self._record()
            elif find_key((key,), steps[0]):
                yield from self._descend(steps[1:])
            else:
                self._skip()

    def _skip(self, depth: int = 2) -> None:
        """In pieces, since what lies beside the records may be as large as they are."""
        if depth and self._peek() in ("[", "{"):
            for _ in self._members():
                self._skip(depth - 1)
        else:
            self._value()

    def _members(self) -> Iterator[str]:
        """Stops before each value of a list or an object, for the caller to read, with its key."""
        end = "]" if self._peek() == "[" else "}"
        self._at += 1
        while self._peek() != end:
            key = ""
            if end == "}":
                key = str(self._value())
                if self._peek() != ":":
                    raise NotJson("a key has no colon after it", key)
                self._at += 1
            yield key
        self._at += 1

    def _record(self) -> Iterator[Any]:
        self._peek()
        if opening := _OPENING.match(self._text, self._at):
            self._first_key = self._first_key or opening[1]
        try:
            yield self._value()
        except _Broken:
            if not self._first_key:
                raise
            yield from self._recover()

    def _recover(self) -> Iterator[Any]:
        """On to the next record by how it opens: after a stray quote, brackets are no guide."""
        opening = re.compile(rf"(\[\s{{0,99}})?(\{{\s*{re.escape(self._first_key)})")
        self._at += 1
        yield BROKEN
        while found := self._search(opening):
            self._at = found.start(2)
            try:
                record = self._value()
            except _Broken:
                self._at += 1
                yield BROKEN
                continue
            if self._is_record(record):
                if found[1]:
                    raise NotJson("the end of a broken record cannot be found")
                yield record
                return
        whole = self._text.rstrip().endswith(("]", "}"))
        raise _NoMoreRecords if whole else NotJson("it ends too soon")

    def _search(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        while not (found := pattern.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - _MARGIN)
            if not self._read_more():
                break
        return found

    def _peek(self) -> str:
        """The next character that is no blank; none at the end of the file."""
        while True:
            self._at = _BLANKS.match(self._text, self._at).end()  # type: ignore[union-attr]
            if len(self._text) - self._at > _MARGIN or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unended = error.msg.startswith("Unterminated")
                if (unended or len(self._text) - error.pos < _MARGIN) and self._read_more():
                    continue
                if unended or not self._text[error.pos :].strip():
                    raise NotJson("it ends too soon") from error
                near = self._text[error.pos : error.pos + _MARGIN]
                raise _Broken("a value is broken", near) from error
            except (RecursionError, ValueError) as error:
                raise _Broken("a value is too deep or too long") from error
            self._at = end
            return value

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long record is parsed only a few times."""
        unread = len(self._text) - self._at
        if unread > 4 * MAX_LINE_CHARACTERS:
            raise NotJson(f"a record has over {4 * MAX_LINE_CHARACTERS:,} characters")
        parts, added = [self._text[self._at :]], 0
        for chunk in self._chunks:
            parts.append(chunk)
            if (added := added + len(chunk)) > unread:
                break
        if added:
            self._text, self._at = "".join(parts), 0
        return bool(added)
