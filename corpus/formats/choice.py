"""Telling a file's format, by the source's setting, the file's suffix, or its start."""

import re
from collections.abc import Callable, Iterator

from gumun.base.errors import require
from gumun.corpus.formats import pages, plain, records, subtitles, tables, wiki
from gumun.corpus.formats.content import Content, Document, suffix_of

Reader = Callable[[Content], Iterator[Document]]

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
}
# What a saved page or a data set brings along, and holds no text.
_ASSET = re.compile(
    r"(?i)(?:\.(?:jpe?g|png|gif|webp|svg|ico|css|js|woff2?|ttf|wav|pcm|mp[34]|mkv|avi|md5|sha256)"
    r"|(?:^|/)(?:md5|sha\d+)sums(?:\.txt)?)$"
)
_OFFICE = re.compile("pdf|hwpx?|docx?|pptx?|xlsx?|epub")
_OFFICE_STARTS = (b"%PDF", b"\xd0\xcf", b"PK\3\4", b"HWP Doc")
_UNREADABLE = re.compile("7z|rar|egg|alz|arrow")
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
    return bool(_ASSET.search(name))


def is_office_document(content: Content) -> bool:
    """Such as the manual that comes with a corpus."""
    return bool(_OFFICE.fullmatch(suffix_of(content.name))) and (
        content.source.format == "auto" or content.start.startswith(_OFFICE_STARTS)
    )


def not_read(name: str) -> str:
    return (
        f"{name}: .{suffix_of(name)} files are not read; convert it to text or CSV, "
        "or leave it out with a glob"
    )


def choose_reader(content: Content) -> Reader:
    source, suffix = content.source, suffix_of(content.name)
    if source.format == "wikiextractor" and _JSON.match(content.head):
        return records.read_json_lines
    if source.format != "auto":
        return _READERS[source.format]
    require(not _UNREADABLE.fullmatch(suffix), not_read(content.name))
    require(
        not content.start.startswith(_COMPRESSED_STARTS),
        f"{content.name} is compressed; give it the suffix that says how, such as .gz or .zip",
    )
    if suffix in _READERS and suffix != "json":
        return _READERS[suffix]
    if content.start.startswith(b"WARC/"):
        return pages.read_warc
    if content.start.startswith(b"PAR1"):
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
        len(_KAKAOTALK.findall(first)) < (1 if "저장한 날짜 : " in first else 3),
        f"{content.name} is a KakaoTalk export, with people's names and the times they wrote; "
        "save the messages alone as text, or leave it out with a glob",
    )
    header = tables.find_header(head.splitlines()[:1], text_field)
    is_table = header and (text_field or (header[1] == "\t" and len(header[2]) > 1))
    return tables.read_table if is_table else plain.read_text
