"""Telling a file's format, by the source's setting, the file's suffix, or its start."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module

from gumun.base.errors import require
from gumun.corpus.formats import pages, plain, records, subtitles, tables, wiki
from gumun.corpus.formats.content import Content, Document, Unreadable

Reader = Callable[[Content], Iterator[Document]]


def _office(module: str, reader: str) -> Reader:
    """Its libraries load at the first such file, so that no other source waits for them."""
    return lambda content: getattr(import_module(f"{__package__}.office.{module}"), reader)(content)


def _not_read(content: Content) -> Iterator[Document]:
    raise Unreadable("other_format")


_OFFICE_READERS: dict[str, Reader] = {
    **dict.fromkeys(["hwp", "hwpx"], _office("word_processors", "read_hwp")),
    "docx": _office("word_processors", "read_docx"),
    "pdf": _office("pdf", "read_pdf"),
    **dict.fromkeys(["xlsx", "xlsm"], _office("spreadsheets", "read_xlsx")),
    **dict.fromkeys(["doc", "xls", "ppt", "pptx", "odt", "ods", "odp", "rtf", "epub"], _not_read),
}
_READERS: dict[str, Reader] = {
    **dict.fromkeys(["text", *plain.MARKUP_BY_SUFFIX], plain.read_text),
    **dict.fromkeys(["jsonl", "ndjson", "datasets"], records.read_json_lines),
    **dict.fromkeys(["json", "modu", "aihub"], records.read_json),
    **dict.fromkeys(["csv", "tsv"], tables.read_table),
    "parquet": tables.read_parquet,
    "wikiextractor": wiki.read_wikiextractor,
    "mediawiki": wiki.read_mediawiki,
    **dict.fromkeys(["html", "htm", "xhtml"], pages.read_html),
    **dict.fromkeys(["warc", "wet"], pages.read_warc),
    **dict.fromkeys(["subtitles", "srt", "vtt", "smi", "sami", "ass"], subtitles.read_subtitles),
    **_OFFICE_READERS,
}
# What a saved page or a data set brings along, and holds no text. ~$ marks Office's locks.
_ASSET = re.compile(
    r"(?i).*\.(?:jpe?g|png|gif|bmp|tiff?|webp|svg|ico|css|js|woff2?|ttf|wav|pcm|flac|mp[34]|mkv|avi"
    r"|md5|sha256)|(?:md5|sha\d+)sums(?:\.txt)?|~\$.*"
)
_OFFICE_STARTS = (b"%PDF", b"\xd0\xcf", b"PK\3\4", b"HWP Doc")
_UNREADABLE = ("7z", "rar", "egg", "alz", "arrow")
_COMPRESSED_STARTS = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"(\xb5/\xfd", b"PK\3\4")
_HTML = re.compile(r"(?is)(?:<\?xml[^<>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head)\b")
_JSON = re.compile(r'(?:\[\s*)?\{\s*"')
# A message as KakaoTalk exports it on a PC, and on a phone.
_CLOCK = r"(?:오[전후] |[AP]M )?\d\d?:\d\d(?: [AP]M)?"
_KAKAOTALK = re.compile(
    rf"(?m)^(?:\[[^\n\]]{{1,50}}\] \[{_CLOCK}\] "
    rf"|\d{{4}}[년.] \d\d?[월.] \d\d?[일.] {_CLOCK}, [^\n:]{{1,50}} : )"
)
_FIRST_CHARACTERS = 2000


def is_asset(name: str) -> bool:
    return bool(_ASSET.fullmatch(name.rpartition("/")[2]))


def is_office_suffix(suffix: str) -> bool:
    return suffix in _OFFICE_READERS


def choose_reader(content: Content) -> Reader:
    source, suffix, start = content.source, content.suffix, content.start
    if source.format == "wikiextractor" and _JSON.match(content.head):
        return records.read_json_lines
    if source.format != "auto":
        is_office = is_office_suffix(suffix) and start.startswith(_OFFICE_STARTS)
        if is_office and _READERS[suffix] is not _READERS[source.format]:
            raise Unreadable("not_the_format")
        return _READERS[source.format]
    if start.startswith(b"%PDF-"):
        return _READERS["pdf"]
    if is_office_suffix(suffix):
        return _READERS[suffix]
    if suffix in _UNREADABLE:
        fix = "unpack or convert it, or leave it out with a glob"
        require(False, f"{content.name}: .{suffix} files are not read; {fix}")
    require(
        not start.startswith(_COMPRESSED_STARTS),
        f"{content.name} is compressed; give it the suffix that says how, such as .gz or .zip",
    )
    if suffix in _READERS and suffix != "json":
        return _READERS[suffix]
    if start.startswith(b"WARC/"):
        return pages.read_warc
    if start.startswith(b"PAR1"):
        return tables.read_parquet
    return _choose_by_text(content, suffix)


def _choose_by_text(content: Content, suffix: str) -> Reader:
    head, text_field = content.head, content.source.text_field
    if head.startswith("<doc id="):
        return wiki.read_wikiextractor
    if head.startswith("<") and "<mediawiki" in head[:500]:
        return wiki.read_mediawiki
    if subtitles.is_subtitles(head):
        return subtitles.read_subtitles
    if _HTML.match(head):
        return pages.read_html
    if suffix == "json" or _JSON.match(head):
        return records.read_json_lines if records.is_json_lines(head) else records.read_json
    require(
        suffix != "xml" and not head.startswith("<?xml"),
        f"{content.name} is XML but no MediaWiki dump; convert it, or set `format: html`",
    )
    first = head[:_FIRST_CHARACTERS]
    require(
        ":" not in first
        or len(_KAKAOTALK.findall(first)) < (1 if "저장한 날짜 : " in first else 3),
        f"{content.name} is a KakaoTalk export, with people's names and the times they wrote; "
        "save the messages alone as text, or leave it out with a glob",
    )
    if not text_field and "\t" not in first:
        return plain.read_text
    header = tables.find_header(head.splitlines()[:1], text_field)
    is_table = header and (text_field or (header[1] == "\t" and len(header[2]) > 1))
    return tables.read_table if is_table else plain.read_text
