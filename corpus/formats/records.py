"""JSON lines, and nested JSON such as the Modu corpus and AI Hub give out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gumun.base.errors import GumunError, require
from gumun.base.files import BAD_BYTE
from gumun.corpus.formats.content import Content, Document
from gumun.corpus.formats.fields import (
    body_field,
    find_fields,
    no_text_field,
    parse_path,
    quote_values,
    split_at_records,
)
from gumun.corpus.formats.jsonstream import BROKEN, DECODER, JsonStream, NotJson
from gumun.corpus.formats.layouts import LAYOUTS, by_length, string_paths, usual_path

_INDENTED = re.compile(r"[\[{][ \t]*[\r\n]")


def read_json_lines(content: Content) -> Iterator[Document]:
    """A document from each line, unless the file is plain JSON whatever its name says."""
    head, path = content.head, content.source.text_field
    if _INDENTED.match(head) or (re.match(r"\[\s*\{", head) and not is_json_lines(head, "[]")):
        yield from read_json(content)
        return
    path = path or body_field(_first_records(head))
    for number, line in enumerate(content.lines(), 1):
        # Files joined with `cat` have a BOM at each joint.
        line = line.strip().lstrip("\ufeff")
        if not line or BAD_BYTE in line:
            continue
        try:
            record, end = DECODER.raw_decode(line)
        except (ValueError, RecursionError):
            end = 0
        if end < len(line) and line[end:] != ",":
            content.reject(f"line {number} is not JSON; mend it")
        elif document := content.document(record, path):
            yield document
        else:
            # Only the first fault is shown, so the others need no list of fields.
            found = [] if content.bad_lines else by_length(string_paths(line))
            content.reject(no_text_field(f"line {number}", path, found))


def _first_records(head: str) -> Iterator[Any]:
    for line in head.split("\n"):
        with suppress(ValueError, RecursionError):
            yield DECODER.raw_decode(line.strip())[0]


def read_json(content: Content) -> Iterator[Document]:
    """A document from each item of the path's first list, streamed."""
    head, source = content.head, content.source
    content.check_encoding()
    paths = string_paths(head)
    path = source.text_field or LAYOUTS.get(source.format) or usual_path(paths)
    found = by_length(paths)
    if path is None and not found:
        require(head.strip("[] \r\n") == "", f"{content.name} holds no JSON text; mend it")
        return
    if path is None:
        raise no_text_field(content.name, None, found)
    if head.startswith("[") and not path.startswith("[]"):
        path = f"[].{path}"
    outer, inner = (parts := split_at_records(path)) or ("", path)
    steps = parse_path(outer) if parts else None
    is_spoken = "utterance" in path and any(".utterance[]" in one for one in paths)
    stream = JsonStream(content.chunks(), lambda record: find_fields(record, inner))
    number = 0
    try:
        for number, record in enumerate(stream.records(steps), 1):
            if record is BROKEN:
                content.reject(f"record {number} is not JSON; mend it")
            elif document := content.document(record, inner, within=f"{outer}[]."):
                yield document._replace(markup="utterances") if is_spoken else document
            else:
                content.reject(no_text_field(f"record {number}", path, found))
    except NotJson as error:
        fault = f"is not whole JSON ({error}); mend it"
        if source.max_bad_share < 1:
            message = f"{content.name} {fault}, or set max_bad_share to 1"
            raise GumunError(message, quote=quote_values(error.near)) from error
        content.reject(fault)
    if not number and not content.bad_lines:
        raise no_text_field(content.name, path, found)


def is_json_lines(head: str, brackets: str = "{}") -> bool:
    """Whether a file has a whole record on its first line, and more after it."""
    first, _, rest = head.partition("\n")
    return first.rstrip().endswith(brackets[1]) and rest.lstrip().startswith(brackets[0])


def is_modu_or_aihub(head: str) -> bool:
    return usual_path(string_paths(head)) in LAYOUTS.values()
