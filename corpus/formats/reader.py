"""Reading a source's files up to its cap."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_64_hexdigest

from gumun.base.errors import GumunError, reading_data, require
from gumun.base.files import BAD_BYTE, reading, suffix_of, unpack
from gumun.corpus.formats import choice, transcripts
from gumun.corpus.formats.content import (
    Content,
    Document,
    Markup,
    Unreadable,
    WrongEncoding,
    as_document,
)
from gumun.corpus.formats.markup import without_markup
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.formats.namuwiki import is_namuwiki
from gumun.corpus.formats.records import is_modu_or_aihub
from gumun.corpus.formats.skipped import count_skipped, describe_skipped, skipped_files
from gumun.corpus.settings import Source
from gumun.corpus.sources.origin import File, Origin

_SAMPLE_CHARACTERS = 8_000
_FILES_LOOKED_AT, _ENCODINGS_LOOKED_AT = 3, 1000
_MAY_HOLD_JSON = re.compile(r"(?i)\.(?:jsonl?|zip|tar|tgz)(?:\.\w{2,4})?$")
_AI_HUB_FOLDER = re.compile(r"(?:원천|라벨링) ?데이터")
# How Excel writes a control character, which pandas passes on to a CSV.
_EXCEL_ESCAPE = re.compile(r"_x000D_\n?|_x(00[01][0-9A-F]|005F)_")
# The columns that each source was found to have, so that a process looks through it only once.
_SEEN: dict[Origin, set[str]] = {}


def reading_source(name: str, source: Source) -> AbstractContextManager[None]:
    """After a failed refresh the lock has the earlier files, so `dvc repro` would show no error."""
    command = f"gumun source check {name}"
    return reading_data(f"source {name}", restricted=source.restricted, command=command)


def read_documents(
    origin: Origin,
    files: Iterable[File],
    downloads: Path,
    counts: Counter[str],
    *,
    manuals: bool | None = None,
) -> Generator[Document, None, None]:
    """The files' documents, until the next would pass `max_bytes`. Adds what it skips to `counts`.

    An id is `FILE` for a whole file, and else `FILE#ID`. `manuals` is `has_manuals` of all the
    source's files, if that is known.
    """
    run = _Reading(origin, downloads, counts, Metadata(origin.source.metadata), manuals)
    try:
        yield from run.documents(files)
    except WrongEncoding as error:
        raise _mixed_encodings(origin) or error from None
    if run.metadata.missing or (not run.read_any and skipped_files(counts)):
        _look_further(run)


def has_manuals(origin: Origin, files: Sequence[File], downloads: Path) -> bool:
    """Whether these files have office documents, and those came with a Modu or AI Hub corpus."""
    has_office = any(choice.is_office_suffix(suffix_of(file.name)) for file in files)
    return has_office and _is_delivered_corpus(origin, files, downloads)


def text_id(text: str) -> str:
    """For a record with no id. Unlike its position, it stays when a line is added to its file."""
    return xxh3_64_hexdigest(text.encode(errors="replace"))


@dataclass
class _Reading:
    """One pass over some files."""

    origin: Origin
    downloads: Path
    counts: Counter[str]
    metadata: Metadata
    manuals: bool | None
    read_any: bool = False
    # The last archive that held an office document, and whether that was a manual.
    _archive: tuple[File | None, bool] = None, False

    def documents(self, files: Iterable[File]) -> Generator[Document, None, None]:
        source, read = self.origin.source, 0
        for file in files:
            if choice.is_asset(file.name):
                count_skipped(file.name, None, self.counts)
                continue
            with reading(file.name), self.origin.open(file, self.downloads) as stream:
                for name, member in unpack(stream, file.name):
                    if name != file.name and choice.is_asset(name):
                        count_skipped(name, None, self.counts)
                        continue
                    content = Content(name, member, source, self.metadata, self.counts)
                    try:
                        if not source.max_bytes:
                            yield from self._identified(content, file)
                        elif (read := (yield from self._capped(content, file, read))) < 0:
                            content.finish()
                            return
                    except Unreadable as error:
                        count_skipped(name, error.cause, self.counts)
                    else:
                        self.read_any = True
                        content.finish()

    def _capped(self, content: Content, file: File, read: int) -> Generator[Document, None, int]:
        """Returns the bytes that are read so far, or -1 at the cap."""
        for document in self._identified(content, file):
            # The cap counts text, so here markup cannot wait for a worker.
            bare = without_markup(document, Counter() if document.unit else self.counts)
            size = len(bare.text.encode(errors="replace"))
            if read and read + size > (self.origin.source.max_bytes or 0):
                return -1
            read += size
            self.read_any = True
            # Older takedowns name a file by a hash of it as it was written.
            yield document if document.unit else bare
        return read

    def _identified(self, content: Content, file: File) -> Iterator[Document]:
        is_member = content.name.count("/") > file.name.count("/")
        place = content.name if is_member else file.name
        if choice.is_office_suffix(content.suffix) and self._is_manual(file, is_member):
            raise Unreadable("manual")
        documents = choice.choose_reader(content)(content)
        sample, length = [], 0
        for document in documents:
            sample.append(document)
            if (length := length + len(document.text) + 20) >= _SAMPLE_CHARACTERS:
                break
        found = _markup_of(sample) if content.source.format != "text" else ""
        for text, own_id, url, markup, metadata, unit in chain(sample, documents):
            content.documents += 1
            if BAD_BYTE in text:
                text = _without_bad_bytes(text, markup)
            own_id = place if unit else f"{place}#{own_id or text_id(text)}"
            if "_x00" in text and not unit:
                text = _EXCEL_ESCAPE.sub(lambda code: chr(int(code[1] or "A", 16)), text)
            yield as_document((text, own_id, url, markup or found, metadata, unit))

    def _is_manual(self, file: File, is_member: bool) -> bool:
        if self.origin.source.format != "auto":
            return False
        if is_member:
            if self._archive[0] != file:
                self._archive = file, _is_delivered_corpus(self.origin, [file], self.downloads)
            return self._archive[1]
        if self.manuals is None:
            self.manuals = has_manuals(self.origin, self.origin.peek(), self.downloads)
        return self.manuals


def _markup_of(sample: Sequence[Document]) -> Markup:
    """What a file's first documents show that it is written in, where its format does not say."""
    texts = [document.text[:_SAMPLE_CHARACTERS] for document in sample if not document.markup]
    if is_namuwiki(texts):
        return "namuwiki"
    if transcripts.is_speech(texts):
        return "speech"
    return "utterances" if transcripts.has_actions(texts) else ""


def _contents(origin: Origin, files: Iterable[File], downloads: Path) -> Iterator[Content]:
    for file in files:
        with reading(file.name), origin.open(file, downloads) as stream:
            for name, member in unpack(stream, file.name):
                yield Content(name, member, origin.source)


def _is_delivered_corpus(origin: Origin, files: Iterable[File], downloads: Path) -> bool:
    """AI Hub has many layouts. Most are known by their folders, or by needing a `text_field`."""
    candidates = islice((f for f in files if _MAY_HOLD_JSON.search(f.name)), _FILES_LOOKED_AT)
    records = (c for c in _contents(origin, candidates, downloads) if c.suffix in ("json", "jsonl"))
    return any(
        origin.source.text_field or _AI_HUB_FOLDER.search(one.name) or is_modu_or_aihub(one.head)
        for one in islice(records, _FILES_LOOKED_AT)
    )


def _mixed_encodings(origin: Origin) -> GumunError | None:
    """No `encoding` would mend a source whose other files are in another."""
    names: dict[bool, list[str]] = {True: [], False: []}
    with TemporaryDirectory() as downloads, suppress(GumunError):
        contents = _contents(origin, origin.peek(), Path(downloads))
        for content in islice(contents, _ENCODINGS_LOOKED_AT if origin.is_local else 10):
            is_text = content.suffix in (
                "txt",
                "csv",
                "tsv",
                "json",
                "jsonl",
                "md",
                "srt",
                "smi",
                "",
            )
            if is_text and content.start and not content.start.isascii() and not content.has_bom:
                names[content.is_utf8].append(content.name)
    if not all(names.values()):
        return None
    utf8, others = (
        ", ".join(some[:5]) + (f" and {len(some) - 5:,} more" if len(some) > 5 else "")
        for some in (names[True], names[False])
    )
    return GumunError(
        f"its files have two encodings: UTF-8 ({utf8}) and another ({others}); move the latter to "
        "a folder of their own and add that as a second source with `--encoding cp949`, or save "
        "them as UTF-8"
    )


def _look_further(run: _Reading) -> None:
    """Refuse what the source's other files lack too: any text, or a column of `metadata`."""
    origin, metadata = run.origin, run.metadata
    if origin in _SEEN and metadata.missing <= _SEEN[origin]:
        return
    wanted = set(metadata.missing)
    with TemporaryDirectory() as downloads:
        other = _Reading(origin, Path(downloads), Counter(), metadata, run.manuals)
        with closing(other.documents(origin.peek()[::-1])) as documents:
            first = next(documents, None)
            if first and metadata.missing and all(metadata.missing for _ in documents):
                raise metadata.fault()
    require(
        first or other.read_any or not other.counts["skipped_files"],
        f"no file can be read: {'; '.join(islice(describe_skipped(other.counts), 3))}",
    )
    if first:
        _SEEN.setdefault(origin, set()).update(wanted)


def _without_bad_bytes(text: str, markup: str) -> str:
    """A line of markup may be the whole page, so there the cleaning rules judge the damage."""
    if markup in ("html", "wikitext"):
        return text.replace(BAD_BYTE, "\ufffd")
    return "\n".join(line for line in text.split("\n") if BAD_BYTE not in line)
