"""blocklist.jsonl: a line for each takedown request, numbered by its place. It keeps no text."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from gumun.base.atomic import write_atomically
from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.base.files import read_lines
from gumun.base.personal.identifiers import mask_identifier
from gumun.base.text import normalize
from gumun.corpus.blocklist.passages import Fingerprint, fingerprints
from gumun.corpus.blocklist.urls import canonical_url, masked_url
from gumun.corpus.minhash import BANDS, minhash
from gumun.corpus.pii.masks import mask_field

_FORMAT = 3
_LISTS = ("ids", "urls", "sites", "minhashes")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What one request names, and how many `documents` it matched when it was made.

    `minhashes` are the signatures of those, by which their near copies stay out, and they
    themselves under any name. `undone` is the date from which the request no longer holds.
    `paragraphs` says that those may have been pieces of a text file, as all were before format 3.
    """

    date: str = ""
    reason: str = ""
    undone: str = ""
    documents: int | None = None
    ids: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    texts: tuple[Fingerprint, ...] = ()
    minhashes: tuple[str, ...] = ()
    paragraphs: bool = False

    @cached_property
    def masked(self) -> "Request":
        """A line that an earlier gumun or the user wrote may name a raw id or URL."""
        urls, sites = (tuple(map(masked_url, names)) for names in (self.urls, self.sites))
        return replace(self, ids=tuple(map(mask_identifier, self.ids)), urls=urls, sites=sites)

    @property
    def subject(self) -> tuple[str, str]:
        """Its kind and what it names, masked: equal for two requests that ask the same."""
        return self.masked._as_written()

    def _as_written(self) -> tuple[str, str]:
        for kind, values in (("id", self.ids), ("url", self.urls), ("site", self.sites)):
            if values:
                return kind, values[0]
        if self.texts:
            text = self.texts[0]
            beside = f", beside {text.beside}" if text.beside else ""
            return "text", f"{text.letters} letters, {text.sha256[:12]}{beside}"
        return "signature", self.minhashes[0][:12]

    @property
    def key(self) -> str:
        """A name that, unlike its number, outlasts a merge or an edit of the file."""
        return digest(self._as_written())[:12]


def read_requests(path: Path) -> dict[int, Request]:
    """Every request by its number, the undone ones too."""
    lines = ((place, line) for place, line in enumerate(_lines(path), 1) if line.strip())
    return {
        number: _parse(line, f"{path}, line {place},")
        for number, (place, line) in enumerate(lines, 1)
    }


def write_requests(path: Path, requests: Mapping[int, Request]) -> None:
    """Replace the requests with these numbers, or add them. Other lines stay as they are."""
    lines = dict(enumerate((line for line in _lines(path) if line.strip()), 1))
    for number, request in requests.items():
        fields = asdict(request) | {"texts": [text._asdict() for text in request.texts]}
        fields["reason"] = mask_field("reason", request.reason)
        given = {name: value for name, value in fields.items() if value or type(value) is int}
        lines[number] = json.dumps({"format": _FORMAT, **given}, ensure_ascii=False)
    write_atomically(path, "".join(f"{line}\n" for line in lines.values()).encode(errors="replace"))


def undo_requests(path: Path, numbers: Collection[int]) -> None:
    """Their lines stay, as the record of what was asked and when."""
    requests = read_requests(path)
    for number in numbers:
        require(number in requests, f"there is no request {number}; see `gumun corpus blocked`")
        require(not requests[number].undone, f"request {number} is undone already")
    write_requests(path, {number: replace(requests[number], undone=now()) for number in numbers})


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _lines(path: Path) -> list[str]:
    return list(read_lines(path)) if path.exists() else []


def _parse(line: str, where: str) -> Request:
    try:
        entry = dict(json.loads(line))
        version = entry.pop("format", 1)
        require(version <= _FORMAT, f"{where} was written by a later gumun; upgrade")
        request = _from_second(entry) if version > 1 else _from_first(**entry)
        if version < 3:
            request = replace(request, paragraphs=not request.sites)
        names = (*request.ids, *request.urls, *request.sites)
        valid = (
            (names or request.texts or request.minhashes)
            and all(name.strip(" /") for name in names)
            and all(len(bytes.fromhex(one)) == 8 * BANDS for one in request.minhashes)
            and all(text.letters > 0 and 0 <= text.start < 1 << 32 for text in request.texts)
        )
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise GumunError(f'{where} is not like {{"url": "..."}}; use `gumun corpus block`')
    return request


def _from_second(entry: dict[str, Any]) -> Request:
    if not all(isinstance(entry.get(name, []), list) for name in _LISTS):
        raise TypeError
    lists: dict[str, Any] = {name: tuple(entry.get(name, ())) for name in _LISTS}
    lists |= {name: tuple(map(canonical_url, lists[name])) for name in ("urls", "sites")}
    lists["texts"] = tuple(Fingerprint(**text) for text in entry.get("texts", ()))
    request = Request(**entry | lists)
    return replace(request, reason=mask_field("reason", request.reason))


def _from_first(**entry: str) -> Request:
    """Format 1 has one value a field. A line written by hand may hold a `text` itself."""
    if entry.keys() - {"id", "url", "text", "minhash"} or not all(map(str.strip, entry.values())):
        raise ValueError
    ids, urls, texts, stored = (
        [entry[name]] if name in entry else [] for name in ("id", "url", "text", "minhash")
    )
    stored += [signature.tobytes().hex() for signature in minhash([*map(normalize, texts)])]
    return Request(
        ids=tuple(ids),
        urls=tuple(map(canonical_url, urls)),
        texts=fingerprints(texts[0]) if texts else (),
        minhashes=tuple(stored),
    )
