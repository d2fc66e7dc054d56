import io
import json
import struct
import zipfile
import zlib
from collections import Counter

import docx
import openpyxl
import pytest
from building import Builder
from docx.oxml import parse_xml

from gumun.base.errors import GumunError
from gumun.corpus.formats.office import container, word_processors
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

A = "정부는 내년부터 모든 초등학교에서 방과 후 돌봄 교실을 운영하기로 했다고 오늘 밝혔다."
B = "학부모들은 맞벌이 가정의 부담이 크게 줄어들 것이라며 이번 결정을 환영하고 있다."


def read(folder, name, data, **settings):
    (folder / name).write_bytes(data)
    origin = find_origin(Source(str(folder / name), **settings))
    return [one.text for one in read_documents(origin, origin.peek(), folder, Counter())]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def hwp(*paragraphs, flags=1):
    """The least that is an HWP 5 file: three streams of eight sectors each, in a compound file."""

    def record(tag, level, data):
        return struct.pack("<II", tag | level << 10 | 0xFFF << 20, len(data)) + data

    def entry(name, kind, right=-1, child=-1, start=-2, size=0):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBBiii36xiQ", name, len(name), kind, 1, -1, right, child, start, size
        )

    texts = (f"{text}\r".encode("utf-16-le") for text in paragraphs)
    body = b"".join(record(66, 0, bytes(22)) + record(67, 1, text) for text in texts)
    header = struct.pack("<32sII", b"HWP Document File", 0x05000300, flags)
    streams = [header, *(zlib.compress(d, wbits=-15) for d in (record(16, 0, bytes(26)), body))]
    entries = [
        entry("Root Entry", 5, child=1),
        entry("DocInfo", 2, right=2, start=11, size=4096),
        entry("BodyText", 1, right=3, child=4, start=0),
        entry("FileHeader", 2, start=3, size=4096),
        entry("Section0", 2, start=19, size=4096),
        *[struct.pack("<68xiii48x", -1, -1, -1)] * 3,
    ]
    chains = [-3, 2, -2, *(-2 if n % 8 == 2 else n + 1 for n in range(3, 27))]
    fields = (0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0, *[-1] * 108)
    start = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x118i", *fields)
    table = struct.pack("<128i", *chains, *[-1] * 101)
    return b"".join([start, table, *entries, *(one.ljust(4096, b"\0") for one in streams)])


def hwpx(body, **more):
    section = f'<hs:sec xmlns:hs="urn:s" xmlns="urn:p">{body}</hs:sec>'
    header = '<head><charPr id="7"><supscript/></charPr></head>'
    files = {"Contents/section0.xml": section, "Contents/header.xml": header}
    return zipped({"mimetype": "application/hwp+zip", **files, **more})


def paragraph(text):
    return f"<p><run><t>{text}</t></run></p>"


def pdf(*pages, trailer=""):
    """Each page is its lines as (x, y, text) in 10 points, or None for a picture."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/HYSMyeongJo-Medium/Encoding/UniKS-UCS2-H"
        "/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HYSMyeongJo-Medium/DW 1000"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)/Supplement 1>>"
        "/FontDescriptor<</Type/FontDescriptor/Flags 6/Ascent 800/Descent -200>>>>]>>"
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        shown = (
            f"BT/F 10 Tf {x} {y} Td<{t.encode('utf-16-be').hex()}>Tj ET" for x, y, t in lines or ()
        )
        stream = "\n".join(shown) or "BI/W 1/H 1/BPC 8/CS/G ID a EI"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 800]/Resources<</Font<</F {font}>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def wrapped(text, top=600, width=30):
    starts = range(0, len(text), width)
    return [(50, top - 16 * n, text[at : at + width].strip()) for n, at in enumerate(starts)]


def xlsx(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


def test_hwp(tmp_path):
    assert read(tmp_path, "a.hwp", hwp(A, B)) == [f"{A}\n{B}"]


@pytest.mark.parametrize("name", ["a.hwpx", "A.HWP"])
def test_hwpx_keeps_the_words_around_a_note_and_in_tables(tmp_path, name):
    note = f"<ctrl><footNote><subList>{paragraph('각주다.')}</subList></footNote></ctrl>"
    head = f"<ctrl><header><subList>{paragraph('머리말')}</subList></header></ctrl>"
    cells = "".join(f"<tc><subList>{paragraph(text)}</subList></tc>" for text in ("이름", "값"))
    body = (
        f'<p><run>{head}<t>넓이는 10</t></run><run charPrIDRef="7"><t>4</t></run>'
        f"<run><t>이</t>{note}<t>다.<lineBreak/>끝</t><tbl><tr>{cells}</tr></tbl></run></p>"
    )
    assert read(tmp_path, name, hwpx(body)) == ["넓이는 10⁴이다.\n끝\n각주다.\n이름\t값"]


def test_docx_has_its_tables_and_insertions_and_no_deletions(tmp_path):
    document = docx.Document()
    first = document.add_paragraph("넓이는 10")
    first.add_run("4").font.superscript = True
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    for tag, text in (("del", "이었다."), ("ins", "이다.")):
        first._p.append(parse_xml(f"<w:{tag} {space}><w:r><w:t>{text}</w:t></w:r></w:{tag}>"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("이름", "값"), strict=True):
        cell.text = text
    document.add_paragraph(A)
    assert read(tmp_path, "a.docx", saved(document)) == [f"넓이는 10⁴이다.\n이름\t값\n{A}"]


@pytest.mark.parametrize("width", [27, 30, 33])
def test_a_pdf_s_lines_are_joined_inside_words_at_spaces_and_over_pages(tmp_path, width):
    lines = wrapped(f"{A} {B} {A}", width=width)
    verse = [(50, 300 - 16 * n, text) for n, text in enumerate(["산에는 꽃 피네", "꽃이 피네"] * 2)]
    pages = [[(50, 640, "돌봄 교실"), *lines[:3]], [*lines[3:], *verse]]
    framed = [[(50, 770, "보도 자료"), *one, (190, 30, f"- {n} -")] for n, one in enumerate(pages)]
    [text] = read(tmp_path, "a.pdf", pdf(*framed))
    assert text.split("\n") == ["돌봄 교실", f"{A} {B} {A}", *(line[2] for line in verse)]


@pytest.mark.parametrize(
    "rows",
    [
        [["후기 모음"], [], ["번호", "내용"], [1, A], [None, None], [2, B]],
        [["내용", "본문"], ["공지", A], ["공지", B]],
        [["번호", "작성자", "한마디"], [1, "갑", A], [2, "을", B]],
        [[None, A], [None, B]],
    ],
)
def test_xlsx_gives_a_document_a_row(tmp_path, rows):
    assert read(tmp_path, "a.xlsx", xlsx([["코드", "뜻"], [1, "남"]], rows)) == [A, B]


def test_a_sheet_of_notes_beside_a_table_is_not_read(tmp_path):
    assert read(tmp_path, "a.xlsx", xlsx([["오늘 내려받은 자료입니다."]], [["내용"], [A]])) == [A]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
UNREADABLE = {
    "cut.hwp": (hwp(A)[:5000], "damaged"),
    "cut.hwpx": (hwpx(paragraph(A)[:-9]), "damaged"),
    "cut.docx": (b"PK\3\4", "damaged"),
    "cut.xlsx": (xlsx([["내용"], [A]])[:-99], "damaged"),
    "cut.pdf": (b"%PDF-1.7\n", "damaged"),
    "locked.hwp": (hwp(A, flags=3), "encrypted"),
    "locked.hwpx": (hwpx("", **{"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "locked.pdf": (pdf(wrapped(A), trailer=LOCK), "encrypted"),
    "scan.pdf": (pdf(None, None), "scanned"),
    "empty.hwpx": (hwpx(""), "no_text"),
    "figures.xlsx": (xlsx([["해", "값"], [2020, 1]]), "no_text_column"),
    "slides.pptx": (b"PK\3\4", "other_format"),
    "bomb.hwpx": (hwpx(paragraph("가" * 200_000)), "too_large"),
    "bomb.hwp": (hwp("가" * 200_000), "too_large"),
}


def test_each_file_that_cannot_be_read_is_named_and_counted(tmp_path, caplog, monkeypatch):
    for module in (container, word_processors):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 300_000)
    (folder := tmp_path / "in").mkdir()
    files = {name: data for name, (data, _) in UNREADABLE.items()}
    files |= {"a.zip": zipped({"b.hwp": hwp(A)}), "c.pdf": pdf(wrapped(B), None), "d.png": b""}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    built = Builder(tmp_path).build({"s": Source(str(folder))})
    assert built.texts == [A, B]
    listed = map(json.loads, (built.clean / "s/_skipped.jsonl").read_bytes().splitlines())
    causes = {name: cause for name, (_, cause) in UNREADABLE.items()}
    assert {one["file"]: one["cause"] for one in listed} == causes
    counts = built.cleaned["s"]
    assert counts["skipped_by_cause"] == Counter(causes.values())
    assert (counts["skipped_files"], counts["scanned_pages"]) == (len(causes) + 1, 1)
    assert "cut.hwp" not in json.dumps(counts)
    assert "source s: skipped cut.hwp (damaged)" in caplog.text
    assert "skipped 5 more such files" in caplog.text
    with pytest.raises(GumunError, match=r"scan\.pdf \(scanned"):
        read(folder, "scan.pdf", files["scan.pdf"])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("is_modu", [False, True])
def test_only_the_manual_of_a_delivered_corpus_is_skipped(tmp_path, packed, is_modu):
    records = {"document": [{"paragraph": [{"form": A}]}]} if is_modu else [{"text": A}]
    files = {"0 설명서.hwp": hwp(B), "a.json": json.dumps(records).encode()}
    (folder := tmp_path / "in").mkdir()
    for name, data in ({"a.zip": zipped(files)} if packed else files).items():
        (folder / name).write_bytes(data)
    built = Builder(tmp_path).build({"s": Source(str(folder), shard_bytes=1000)})
    assert built.texts == ([A] if is_modu else [A, B])
