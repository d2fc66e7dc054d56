"""A first look at a source, before it is locked."""

import logging
from collections import Counter
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gumun.base.errors import reading_data, require
from gumun.base.files import reading, unpack
from gumun.corpus.cleaning.cleaner import Cleaner
from gumun.corpus.formats.content import Content
from gumun.corpus.formats.reader import read_documents, reading_source
from gumun.corpus.formats.records import is_modu_or_aihub
from gumun.corpus.formats.skipped import describe_skipped, describe_url_fields
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

_FILES_LOOKED_AT, _BATCH_DOCUMENTS = 3, 200

log = logging.getLogger(__name__)


class Preview(NamedTuple):
    """A cleaned document, and the reason for which it would be dropped, if any."""

    id: str
    text: str
    dropped: str | None


def is_given_on_application(source: Source) -> bool:
    """Whether a source starts in a layout of Modu or AI Hub, which may not be passed on."""
    origin = find_origin(source)
    with TemporaryDirectory() as downloads:
        for file in origin.peek()[:_FILES_LOOKED_AT]:
            with reading(file.name), origin.open(file, Path(downloads)) as stream:
                for name, member in islice(unpack(stream, file.name), _FILES_LOOKED_AT):
                    if is_modu_or_aihub(Content(name, member, source).head):
                        return True
    return source.format in ("modu", "aihub")


def preview_source(source: Source, count: int = 3) -> list[Preview]:
    """The first documents that have any text. Only as much is downloaded as they take."""
    origin, cleaner, counts = find_origin(source), Cleaner.of("", source), Counter[str]()
    with (
        reading_data(source.location, restricted=source.restricted, command="gumun source add"),
        TemporaryDirectory() as downloads,
    ):
        documents = read_documents(origin, origin.peek(), Path(downloads), counts)
        cleaned = (cleaner.clean([document], Counter())[0] for document in documents)
        previews = (Preview(one.id[1:], one.text, one.reason) for one in cleaned if one.text)
        first = list(islice(previews, count))
        documents.close()
    _warn(counts)
    require(first, f"{source.location} holds no text; check the location and text_field")
    return first


def read_through(name: str, source: Source) -> int:
    """Read and clean all that a source holds now, and keep nothing. Returns how many documents."""
    origin, cleaner, counts = find_origin(source), Cleaner.of(name, source), Counter[str]()
    with reading_source(name, source), TemporaryDirectory() as downloads:
        documents = read_documents(origin, origin.peek(), Path(downloads), counts)
        while batch := list(islice(documents, _BATCH_DOCUMENTS)):
            cleaner.clean(batch, counts)
    _warn(counts)
    return counts["documents_read"]


def _warn(counts: Counter[str]) -> None:
    for line in chain(describe_skipped(counts), describe_url_fields(counts)):
        log.warning("warning: %s", line)
