"""Reading a source's files up to its cap."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_64_hexdigest

from gumun.base.errors import reading_data, require
from gumun.base.files import BAD_BYTE, reading, unpack
from gumun.corpus.formats import choice
from gumun.corpus.formats.content import Content, Document, as_document, suffix_of
from gumun.corpus.formats.markup import without_markup
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.formats.namuwiki import is_namuwiki
from gumun.corpus.settings import Source
from gumun.corpus.sources.origin import File, Origin

_SAMPLE_CHARACTERS = 8_000
# The columns that each source was found to have, so that a process looks through it only once.
_SEEN: dict[Origin, set[str]] = {}


def reading_source(name: str, source: Source) -> AbstractContextManager[None]:
    """After a failed refresh the lock has the earlier files, so `dvc repro` would show no error."""
    command = f"gumun source check {name}"
    return reading_data(f"source {name}", restricted=source.restricted, command=command)


def read_documents(
    origin: Origin, files: Iterable[File], downloads: Path, counts: Counter[str]
) -> Generator[Document, None, None]:
    """The files' documents, until the next would pass `max_bytes`. Adds what it skips to `counts`.

    An id is `FILE` for a whole file, and else `FILE#ID`.
    """
    run = _Reading(origin, downloads, counts, Metadata(origin.source.metadata))
    yield from run.documents(files)
    if run.metadata.missing or (run.unread and not run.read_any):
        _look_further(run)


def text_id(text: str) -> str:
    """For a record with no id. Unlike its position, it stays when a line is added to its file."""
    return xxh3_64_hexdigest(text.encode(errors="replace"))


@dataclass
class _Reading:
    """One pass over some files. `unread` is the first office document that it skipped."""

    origin: Origin
    downloads: Path
    counts: Counter[str]
    metadata: Metadata
    unread: str = ""
    read_any: bool = False

    def documents(self, files: Iterable[File]) -> Generator[Document, None, None]:
        cap, read = self.origin.source.max_bytes, 0
        for file in files:
            if choice.is_asset(file.name):
                self._skip(file.name)
                continue
            with reading(file.name), self.origin.open(file, self.downloads) as stream:
                for name, member in unpack(stream, file.name):
                    content = Content(name, member, self.origin.source, self.metadata, self.counts)
                    if not self._holds_text(content):
                        continue
                    place = name if name.count("/") > file.name.count("/") else file.name
                    if not cap:
                        yield from _identified(content, place)
                    for document in _identified(content, place) if cap else ():
                        # The cap counts text, so here markup cannot wait for a worker.
                        bare = without_markup(document, self.counts)
                        size = len(bare.text.encode(errors="replace"))
                        # Older takedowns name a file by a hash of it as it was written.
                        document = document if document.unit else bare
                        if cap and read and read + size > cap:
                            content.finish()
                            return
                        read += size
                        yield document
                    content.finish()

    def _holds_text(self, content: Content) -> bool:
        if choice.is_office_document(content):
            self.unread = self.unread or content.name
        elif not choice.is_asset(content.name):
            self.read_any = True
            return True
        self._skip(content.name)
        return False

    def _skip(self, name: str) -> None:
        self.counts["skipped_files"] += 1
        self.counts[f"skipped_by_suffix.{suffix_of(name) or 'none'}"] += 1


def _identified(content: Content, place: str) -> Iterator[Document]:
    documents = choice.choose_reader(content)(content)
    sample, length = [], 0
    for document in documents:
        sample.append(document)
        if (length := length + len(document.text) + 20) >= _SAMPLE_CHARACTERS:
            break
    is_namu = content.source.format != "text" and is_namuwiki(
        document.text[:_SAMPLE_CHARACTERS] for document in sample if not document.markup
    )
    for text, own_id, url, markup, metadata, unit in chain(sample, documents):
        content.documents += 1
        if BAD_BYTE in text:
            text = _without_bad_bytes(text, markup)
        own_id = place if unit else f"{place}#{own_id or text_id(text)}"
        markup = "namuwiki" if is_namu else markup
        yield as_document((text, own_id, url, markup, metadata, unit))


def _look_further(run: _Reading) -> None:
    """Refuse what the source's other files lack too: any text, or a column of `metadata`."""
    origin, metadata = run.origin, run.metadata
    if origin in _SEEN and metadata.missing <= _SEEN[origin]:
        return
    wanted = set(metadata.missing)
    with TemporaryDirectory() as downloads:
        other = _Reading(origin, Path(downloads), Counter(), metadata)
        with closing(other.documents(origin.peek()[::-1])) as documents:
            first = next(documents, None)
            if first and metadata.missing and all(metadata.missing for _ in documents):
                raise metadata.fault()
    require(other.read_any or not run.unread, choice.not_read(run.unread))
    if first:
        _SEEN.setdefault(origin, set()).update(wanted)


def _without_bad_bytes(text: str, markup: str) -> str:
    """A line of markup may be the whole page, so there the cleaning rules judge the damage."""
    if markup in ("html", "wikitext"):
        return text.replace(BAD_BYTE, "\ufffd")
    return "\n".join(line for line in text.split("\n") if BAD_BYTE not in line)
