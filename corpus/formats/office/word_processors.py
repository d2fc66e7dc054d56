"""HWP, HWPX and DOCX: a file is a document, with a line for each paragraph and each table row.

Footnotes follow their paragraph. Page headers and footers, comments and deleted text are left out.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from gumun.base.errors import GumunError
from gumun.corpus.formats.content import Content, Document, Unreadable
from gumun.corpus.formats.office.container import (
    MAX_UNPACKED_BYTES,
    OLE_START,
    ZIP_START,
    checked_zip,
    file_bytes,
    parsing,
)
from gumun.corpus.formats.superscripts import subscript, superscript

# Text, and "sup" or "sub" if it is raised or lowered.
Run = tuple[str, str]

# DOCX and HWPX name their elements alike. `Fallback` repeats a text box for older programs.
_NOT_BODY = {"header", "footer", "del", "moveFrom", "Fallback", "hiddenComment", "rt", "pPr"}
_NOT_BODY |= {"fieldBegin", "secPr"}
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "lineBreak": "\n", "noBreakHyphen": "-"}
_SIGNS |= {"nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_SCRIPTS = {"sup": superscript, "sub": subscript}


def read_hwp(content: Content) -> Iterator[Document]:
    """Either format, since an HWPX file is often named .hwp."""
    data = file_bytes(content)
    with parsing():
        lines = list(_hwpx_lines(data) if data.startswith(ZIP_START) else _hwp_lines(data))
    yield _document(content, lines)


def read_docx(content: Content) -> Iterator[Document]:
    import docx
    from docx.oxml import parse_xml

    data = file_bytes(content)
    with parsing():
        part = docx.Document(checked_zip(data)).part
        related = part.rels.values()
        notes = (r.target_part for r in related if r.reltype.endswith(("/footnotes", "/endnotes")))
        roots = [part.element, *(parse_xml(one.blob) for one in notes)]
        lines = [line for root in roots for line in _xml_lines(root, {})]
    yield _document(content, lines)


def _document(content: Content, lines: Iterable[str]) -> Document:
    if not (text := "\n".join(line.rstrip() for line in lines).strip("\n")):
        raise Unreadable("no_text")
    return Document(text, "", "", "plain", content.metadata.of({}), "file")


def _hwpx_lines(data: bytes) -> Iterator[str]:
    from hwpx import TextExtractor
    from lxml import etree

    with zipfile.ZipFile(checked_zip(data)) as archive:
        names, scripts = archive.namelist(), {}
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read(
            "META-INF/manifest.xml"
        ):
            raise Unreadable("encrypted")
        if "Contents/header.xml" in names:
            header = etree.fromstring(archive.read("Contents/header.xml"))
            marks = header.iter("{*}supscript", "{*}subscript")
            scripts = {mark.getparent().get("id"): _name(mark)[:3] for mark in marks}
        for section in TextExtractor(archive).iter_sections():
            yield from _xml_lines(section.element, scripts)


def _xml_lines(element: Any, scripts: dict[str, str]) -> Iterator[str]:
    """The libraries' own `text` would miss text boxes, form fields and tracked insertions."""
    name = _name(element)
    if name == "p":
        nested: list[str] = []
        yield _paragraph(_xml_runs(element, "", scripts, nested))
        yield from nested
    elif name == "tr":
        yield from _row([list(_xml_lines(cell, scripts)) for cell in element])
    elif name not in _NOT_BODY:
        for child in element:
            yield from _xml_lines(child, scripts)


def _xml_runs(
    element: Any, script: str, scripts: dict[str, str], nested: list[str]
) -> Iterator[Run]:
    """Adds to `nested` the lines of the tables, boxes and notes that a paragraph anchors."""
    for child in element:
        name = _name(child)
        if name in ("p", "tbl"):
            nested += _xml_lines(child, scripts)
        elif name in ("t", "script"):
            yield child.text or "", script
            for sign in child:
                yield _SIGNS.get(_name(sign), "") + (sign.text or "") + (sign.tail or ""), script
        elif name in _SIGNS:
            yield _SIGNS[name], ""
        elif name not in _NOT_BODY:
            own = _script_of(child, scripts) if name in ("r", "run") else script
            yield from _xml_runs(child, own, scripts, nested)


def _script_of(run: Any, scripts: dict[str, str]) -> str:
    if (alignment := run.find("{*}rPr/{*}vertAlign")) is not None:
        return "".join(alignment.attrib.values())[:3]
    return scripts.get(run.get("charPrIDRef"), "")


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _hwp_lines(data: bytes) -> Iterator[str]:
    try:
        import unhwp
    except OSError as error:
        raise GumunError(
            "unhwp, which reads .hwp files, has no build for this machine; save them as HWPX"
        ) from error
    if data.startswith(OLE_START):
        _check_unpacked_size(data)
    try:
        with unhwp.parse_bytes(data) as result:
            document = json.loads(result.json)
    except unhwp.UnhwpError as error:
        if error.kind in (unhwp.ErrorKind.ENCRYPTED, unhwp.ErrorKind.DISTRIBUTION_RESTRICTED):
            raise Unreadable("encrypted") from error
        if data.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"HWP Doc", b"<")):
            raise Unreadable("other_format") from error
        raise
    if document["skipped_sections"]:
        raise Unreadable("damaged")
    for section in document["sections"]:
        yield from _block_lines(section["content"])


def _check_unpacked_size(data: bytes) -> None:
    """unhwp inflates each stream with no limit."""
    import olefile

    room = MAX_UNPACKED_BYTES
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        for path in container.listdir():
            own = MAX_UNPACKED_BYTES if path[0] == "BinData" else room
            try:
                size = len(
                    zlib.decompressobj(-15).decompress(container.openstream(path).read(), own)
                )
            except zlib.error:  # Not every stream is compressed.
                continue
            if size >= own:
                raise Unreadable("too_large")
            room -= 0 if path[0] == "BinData" else size


def _block_lines(blocks: Iterable[dict[str, Any]]) -> Iterator[str]:
    for block in blocks:
        if "Table" in block:
            for row in block["Table"]["rows"]:
                yield from _row([list(_block_lines(cell["content"])) for cell in row["cells"]])
            continue
        inlines = block.get("Paragraph", block)["content"]
        yield _paragraph(map(_hwp_run, inlines))
        yield from (
            one["Footnote"] for one in inlines if isinstance(one, dict) and "Footnote" in one
        )


def _hwp_run(inline: str | dict[str, Any]) -> Run:
    if isinstance(inline, str):
        return "\n" if inline == "LineBreak" else "", ""
    [value] = inline.values()
    if not isinstance(value, dict):
        return "", ""
    style = value.get("style", {})
    script = "sup" if style.get("superscript") else "sub" if style.get("subscript") else ""
    return value.get("text") or value.get("script") or "", script


def _paragraph(runs: Iterable[Run]) -> str:
    groups = groupby(runs, lambda run: run[1])
    return "".join(_SCRIPTS.get(script, str)("".join(t for t, _ in own)) for script, own in groups)


def _row(cells: list[list[str]]) -> list[str]:
    """One line, unless a cell has several: Korean documents box whole passages in tables."""
    cells = [[line for line in cell if line.strip()] for cell in cells]
    lines = [line for cell in cells for line in cell]
    return ["\t".join(lines)] if lines and all(len(cell) <= 1 for cell in cells) else lines
