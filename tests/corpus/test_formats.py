import bz2
import gzip
import io
import json
import lzma
import os
import random
import time
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import prose, refused, write_jsonl
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from gumun.base.errors import GumunError
from gumun.corpus.cleaning.preview import is_given_on_application, preview_source
from gumun.corpus.formats import wiki
from gumun.corpus.formats.markup import main_text
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources import local
from gumun.corpus.sources.locations import find_origin

A, B = TEXTS = ["똠방각하가 왔다.", "비가, 온다."]
JSONL = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS)
LAYOUTS = {
    "a.txt": f"{A}\n\n{B}",
    "a.jsonl": JSONL,
    "a.json": json.dumps({"data": [{"content": text} for text in TEXTS]}, ensure_ascii=False),
    "a.csv": f'번호,내용\n1,{A}\n2,"{B}"\n',
    "titled.csv": f"리뷰 모음;\n\n번호;Text \n1;{A}\n2;{B}\n",
    "a.tsv": f"id\tdocument\n1\t{A}\n2\t{B}\n",
    "wiki_00": "".join(f'<doc id="1" url="u" title="제목">\n제목\n{t}\n</doc>\n' for t in TEXTS),
    "modu.json": json.dumps({"document": [{"paragraph": [{"form": text}]} for text in TEXTS]}),
    "aihub.json": json.dumps({"SJML": {"text": [{"content": text} for text in TEXTS]}}),
}


def read(path, counts=None, **settings):
    origin = find_origin(Source(str(path), **settings))
    documents = read_documents(
        origin, origin.files(), path, Counter() if counts is None else counts
    )
    return [main_text(document).strip() for document in documents]


def saved(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_layout_however_it_is_saved(tmp_path, name, encoding, newline):
    path = saved(tmp_path, name, LAYOUTS[name].replace("\n", newline).encode(encoding))
    texts = read(path, encoding="cp949" if encoding == "cp949" else "utf-8")
    assert texts == ([LAYOUTS[name]] if name == "a.txt" else TEXTS)


def test_cp949_without_the_setting_names_the_file_and_the_setting(tmp_path):
    with pytest.raises(GumunError, match=r"a\.txt.*encoding: cp949"):
        read(saved(tmp_path, "a.txt", LAYOUTS["a.txt"].encode("cp949")))


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in/a.jsonl", data)
        archive.writestr("__MACOSX/._a.jsonl", b"\0\5")
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_are_read_and_truncated_ones_refused(tmp_path, suffix):
    data = PACKERS[suffix](JSONL.encode())
    assert read(saved(tmp_path, f"a.jsonl.{suffix}", data)) == TEXTS
    with pytest.raises(GumunError, match="truncated"):
        read(saved(tmp_path, f"a.jsonl.{suffix}", data[:-12]))


@pytest.mark.parametrize("bad", [b'{"text": "broken\n', b'{"text": "\xff"}\n'])
def test_a_bad_line_is_counted_up_to_the_allowed_share(tmp_path, bad):
    path, counts = saved(tmp_path, "a.jsonl", bad + JSONL.encode()), Counter()
    assert read(path, counts) == TEXTS
    assert counts["bad_lines"] == 1
    with pytest.raises(GumunError, match=r"line 1.*max_bad_share"):
        read(path, max_bad_share=0)


def test_an_unquoted_quote_swallows_no_row(tmp_path):
    path = saved(tmp_path, "a.tsv", f'id\ttext\n1\t"{A}\n2\t{B}\n'.encode())
    assert read(path) == [f'"{A}', B]


def test_a_missing_field_lists_those_there_are_and_a_path_finds_it(tmp_path):
    path = saved(tmp_path, "a.json", json.dumps({"x": [{"y": {"z": A}}]}).encode())
    with refused(r"text_field.*x\[\]\.y\.z"):
        read(path)
    assert read(path, text_field="x[].y.z") == [A]


def test_parquet(tmp_path):
    pq.write_table(pa.table({"text": TEXTS}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == TEXTS
    pq.write_table(pa.table({"text": [text.encode() for text in TEXTS]}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == TEXTS


def test_nan_is_no_text(tmp_path):
    assert read(saved(tmp_path, "a.jsonl", b'{"text": NaN}\n' + JSONL.encode())) == ["", *TEXTS]


def test_a_mediawiki_dump_gives_the_prose_of_its_articles(tmp_path):
    def page(text, more="<ns>0</ns>"):
        return f"<page><title>t</title>{more}<revision><text>{text}</text></revision></page>"

    article = "{{상자|a=1}}'''서울'''은 [[대한민국|한국]]의 수도다.&lt;ref&gt;출처&lt;/ref&gt;"
    pages = page(article) + page("토론", "<ns>1</ns>") + page("넘김", "<redirect/>")
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{pages}</mediawiki>'
    assert read(saved(tmp_path, "a.xml.bz2", bz2.compress(dump.encode()))) == [
        "서울은 한국의 수도다."
    ]


PAGE = (
    '<html><head><meta charset="euc-kr"></head><body><nav><a href="/">메뉴</a></nav>'
    f"<article><p>{prose(0, 120)}</p></article></body></html>"
).encode("cp949")


def test_html_gives_its_main_text_in_its_declared_encoding(tmp_path):
    assert read(saved(tmp_path, "a.html", PAGE)) == [prose(0, 120)]


def test_warc_and_wet(tmp_path):
    with (tmp_path / "a.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for status in ("200 OK", "404 Not Found"):
            http = StatusAndHeaders(status, [("Content-Type", "text/html")], "HTTP/1.1")
            page = {"payload": io.BytesIO(PAGE), "http_headers": http}
            writer.write_record(writer.create_warc_record("http://a.kr", "response", **page))
        text = {"payload": io.BytesIO(A.encode()), "warc_content_type": "text/plain"}
        writer.write_record(writer.create_warc_record("v", "conversion", **text))
    assert read(tmp_path / "a.warc.gz") == [prose(0, 120), A]


def test_a_cap_stops_at_a_whole_document(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [prose(n) for n in range(10)])
    assert read(path, max_bytes=int(3.5 * len(prose(0).encode()))) == [prose(n) for n in range(3)]


def test_a_format_that_is_not_read_is_refused(tmp_path):
    with pytest.raises(GumunError, match="convert it"):
        read(saved(tmp_path, "a.doc", b"\xd0\xcf"))


def test_modu_and_ai_hub_are_known_to_be_restricted(tmp_path):
    paths = [saved(tmp_path, name, text.encode()) for name, text in LAYOUTS.items()]
    found = [path.name for path in paths if is_given_on_application(Source(str(path)))]
    assert found == ["modu.json", "aihub.json"]


def saved_json(folder, value, name="a.json", **style):
    return saved(folder, name, json.dumps(value, **style).encode())


def test_question_answering_gives_its_passages_or_names_the_candidates(tmp_path):
    def squad(name):
        qas = [{"answers": [{"text": "답", "answer_start": 0}], "question": "무엇인가?"}]
        return {"data": [{"paragraphs": [{"qas": qas, name: prose(n)}]} for n in range(2)]}

    assert read(saved_json(tmp_path, squad("context"))) == [prose(0), prose(1)]
    with refused(r"fields: 'data\[\]\.paragraphs\[\]\.글'.*answers"):
        read(saved_json(tmp_path, squad("글")))


def test_no_list_of_records_is_passed_over_silently(tmp_path):
    path = saved_json(tmp_path, {"train": [{"text": A}], "test": [{"text": B}]})
    with refused(r"train\[\]\.text.*test\[\]\.text"):
        read(path)
    assert read(path, text_field="{train,test}[].text") == TEXTS
    assert read(saved_json(tmp_path, {"0": {"text": A}, "1": {"text": B}})) == TEXTS
    assert read(saved_json(tmp_path, {"n": {"0": 1, "1": 2}, "text": {"0": A, "1": B}})) == TEXTS


@pytest.mark.parametrize("odd", [r'"\ud83d"', "NaN", "-Infinity", '"a\tb"'])
def test_json_is_read_as_leniently_as_its_lines(tmp_path, odd):
    text = f'[{{"x": {odd}, "text": "{A}"}}, {{"x": 1, "text": "{B}"}},]'
    assert read(saved(tmp_path, "a.json", text.encode()), max_bad_share=0) == TEXTS


@pytest.mark.parametrize("broken", ['"그가 "말" 했다"', '"5" 크기}"', r'"C:\x"', "None", '"끝'])
@pytest.mark.parametrize("place", range(3))
def test_a_broken_json_record_is_counted_and_the_rest_read(tmp_path, broken, place):
    records = [f'{{"id": 1, "tags": [{{"id": 2}}], "text": "{text}"}}' for text in TEXTS]
    records.insert(place, f'{{"id": 1, "text": {broken}, "tags": [{{"id": 2}}]}}')
    path, counts = (
        saved(tmp_path, "a.json", f'{{"data": [{",".join(records)}]}}'.encode()),
        Counter(),
    )
    assert read(path, counts, text_field="data[].text") == TEXTS
    assert counts["bad_lines"] == 1


def test_recovery_does_not_stray_into_another_list(tmp_path):
    text = '{"train": [{"text": "가"}, {"text": ?}], "test": [{"text": "나"}]}'
    with pytest.raises(GumunError, match="not whole JSON"):
        read(saved(tmp_path, "a.json", text.encode()), text_field="train[].text")


def test_json_of_any_size_and_style_is_read_whole_and_refused_if_cut_short(tmp_path):
    rng = random.Random(0)
    for _ in range(12):
        sizes = [rng.choice([1, 40, 900, 30_000]) for _ in range(rng.randint(1, 20))]
        texts = ["".join(rng.choices('가나"\\{}[],😀', k=size)) for size in sizes]
        data = {"skip": [[1.5e9] * 9000], "data": [{"n": 10**9, "text": text} for text in texts]}
        style = {"indent": rng.choice([None, 2]), "ensure_ascii": rng.random() < 0.5}
        path = saved_json(tmp_path, data, **style)
        assert read(path, text_field="data[].text") == texts
        path.write_bytes(path.read_bytes()[: rng.randrange(1, path.stat().st_size)])
        with pytest.raises(GumunError):
            read(path, text_field="data[].text")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("format", ["auto", "jsonl"])
def test_an_array_in_a_file_named_jsonl(tmp_path, indent, format):
    path = saved_json(tmp_path, [{"text": text} for text in TEXTS], "a.jsonl", indent=indent)
    assert read(path, format=format) == TEXTS


@pytest.mark.parametrize("row", ["{n}\t{text}\t1", "{text}\t{n}\t1", "{n}\t1\t{text}"])
def test_quotes_that_pair_across_rows_of_a_tsv_join_none(tmp_path, row):
    def table(*texts):
        lines = [row.format(n="n", text="text"), *(row.format(n=7, text=t) for t in texts)]
        return saved(tmp_path, "a.tsv", "\n".join(lines).encode())

    assert read(table(f'"{A}', "가운데", f'{B}"')) == [f'"{A}', "가운데", f'{B}"']
    assert read(table(f'"{A}\n가운데\n{B}"')) == [f"{A}\n가운데\n{B}"]


def crawl(folder, body, **headers):
    fields = [(name.replace("_", "-"), value) for name, value in headers.items()]
    with (folder / "a.warc").open("wb") as file:
        page = {
            "payload": io.BytesIO(body),
            "http_headers": StatusAndHeaders("200 OK", fields, "HTTP/1.1"),
        }
        writer = WARCWriter(file, gzip=False)
        writer.write_record(writer.create_warc_record("http://a.kr", "response", **page))
    return folder / "a.warc"


@pytest.mark.parametrize(
    ("written", "declared", "setting"),
    [
        ("utf-8", "euc-kr", "utf-8"),
        ("cp949", "x-windows-949", "utf-8"),
        ("cp949", "KS_C_5601", "utf-8"),
        ("cp949", "iso-8859-1", "cp949"),
        ("utf-8", "utf-8", "cp949"),
    ],
)
def test_a_page_in_the_sources_encoding_or_else_its_own(tmp_path, written, declared, setting):
    page = PAGE.decode("cp949").replace("euc-kr", declared).encode(written)
    served = crawl(tmp_path, page, Content_Type=f"text/html; charset={declared}")
    for path in (saved(tmp_path, "a.html", page), served):
        assert read(path, encoding=setting) == [prose(0, 120)]


@pytest.mark.parametrize(("coding", "codec"), [("br", "brotli"), ("zstd",) * 2, ("gzip",) * 2])
def test_coded_warc_bodies(tmp_path, coding, codec):
    for body in (pa.compress(PAGE, codec, asbytes=True), PAGE):
        path = crawl(tmp_path, body, Content_Type="text/html", Content_Encoding=coding)
        assert read(path) == [prose(0, 120)]


def dump(folder, *articles):
    pages = "".join(
        f"<page><revision><text><![CDATA[{a}]]></text></revision></page>" for a in articles
    )
    return saved(folder, "a.xml", f"<mediawiki>{pages}</mediawiki>".encode())


@pytest.mark.parametrize(
    ("article", "text"),
    [
        (
            "그는 {{출생일|1950|03|1}}에 {{lang|ko|서울}}에서 났다.",
            "그는 1950년 3월 1일에 서울에서 났다.",
        ),
        (
            "길이는 {{단위 변환|3|km}}이고 {{임시 링크|강|en|River}}을 낀다.",
            "길이는 3 km이고 강을 낀다.",
        ),
        ("비다. 그는 {{모름|1}}에 왔다.{{모름}} 눈이다.", "비다.  눈이다."),
        ("{{모름|1}}에서는 비가 온다. 넓이는 <math>x</math> 정도다. 끝이다.", "끝이다."),
        (
            "{{상자}}서울({{모름|1}}에 세움)은{{모름}} 수도다 {{출처 필요}}.{{모름}}",
            "서울은 수도다 .",
        ),
    ],
)
def test_a_templates_words_are_kept_or_its_sentence_goes(tmp_path, article, text):
    assert read(dump(tmp_path, article)) == [text]


def test_a_cap_counts_a_dumps_text_and_not_its_markup(tmp_path):
    articles = [f"{{{{상자|{'값' * 999}}}}}\n{prose(n)} 이는 {{{{모름}}}}다." for n in range(9)]
    counts, cap = Counter(), int(3.5 * len(prose(0).encode()))
    assert len(read(dump(tmp_path, *articles), counts, max_bytes=cap)) == 3
    assert counts["sentences_with_templates"]


SUBTITLES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>비가</i>\n온다.\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n{\\an8}- 누구?\n- <기생충> 봤어\n",
    "a.vtt": "WEBVTT\n\nNOTE 메모\n\n00:01.000 --> 00:02.000 align:start\n<v 철수>비가 온다.\n\n"
    "둘째\n00:03.000 --> 00:04.000\n비가 온다.\n-누구?\n-&lt;기생충&gt; 봤어",
    "a.smi": "<SAMI><HEAD><TITLE>제목</TITLE><STYLE><!-- P {a:b} --></STYLE></HEAD><BODY>\n"
    "<SYNC Start=1><P Class=KRCC>비가<br>\n<font color=red>온다.</font><P Class=ENCC>Rain.\n"
    "<SYNC Start=2><P Class=KRCC>&nbsp;\n<sync start=3><p class=krcc>- 누구?<br>- <기생충> 봤어\n"
    "</BODY></SAMI>",
    "a.ass": "[Script Info]\nTitle: 제목\n[Events]\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,기본,,0,0,0,,{\\i1}비가\\N온다.\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,기본,,0,0,0,,-누구?\\N-<기생충> 봤어",
}


@pytest.mark.parametrize("name", SUBTITLES)
@pytest.mark.parametrize("renamed", ["", ".txt"])
def test_subtitles_give_their_words(tmp_path, name, renamed):
    path = saved(tmp_path, name + renamed, SUBTITLES[name].replace("\n", "\r\n").encode("utf-16"))
    assert read(path) == ["비가 온다.\n누구?\n<기생충> 봤어"]


@pytest.mark.parametrize(
    "message",
    [
        "[철수] [오후 1:05] 안녕",
        "2024년 3월 1일 오후 1:05, 철수 : 안녕",
        "2024. 3. 1. 13:05, 철수 : 안녕",
    ],
)
def test_a_kakaotalk_export_is_refused_by_name(tmp_path, message):
    with pytest.raises(GumunError, match="KakaoTalk"):
        read(saved(tmp_path, "a.txt", f"저장한 날짜 : 2024-03-02\n\n{message}".encode()))


NAMU = """[include(틀:도시, 이름=서울)][[분류:도시]]
[목차]
== 개요 ==
||<-2> 인구 ||
|| {{{#!wiki style="a"
천만}}} ||
\'\'\'서울\'\'\'은 [[대한민국|한국]]의 {{{+1 [[수도#s-1]]}}}다.[* [[각주]]는 빠진다.] ~~아니다~~
 * [[파일:a.png|width=9]]{{{#red 한강}}}이 [주의] 흐른다.[br]끝이다."""


def test_namuwiki_gives_its_prose_and_other_text_is_untouched(tmp_path):
    pq.write_table(pa.table({"text": [NAMU]}), tmp_path / "a.parquet")
    plain, lines = (
        saved(tmp_path, "a.txt", NAMU.encode()),
        write_jsonl(tmp_path / "a.jsonl", [NAMU]),
    )
    for path in (tmp_path / "a.parquet", plain, lines):
        assert (
            " ".join(read(path)[0].split())
            == "개요 서울은 한국의 수도다. 한강이 [주의] 흐른다. 끝이다."
        )
    others = ["[목차] ~~최고~~", "[[1, 2]]와 '''글'''"]
    assert read(write_jsonl(tmp_path / "a.jsonl", others)) == others


@pytest.mark.parametrize("format", ["auto", "modu"])
def test_a_manual_beside_a_corpus_is_skipped_and_counted(tmp_path, format):
    files = {"설명서.pdf": b"%PDF-1.4\xff", "NX.json": LAYOUTS["modu.json"].encode()}
    (folder := tmp_path / "modu").mkdir()
    with zipfile.ZipFile(tmp_path / "modu.zip", "w") as archive:
        for name, data in files.items():
            archive.write(saved(folder, name, data), name)
    for path in (folder, tmp_path / "modu.zip"):
        assert read(path, counts := Counter(), format=format) == TEXTS
        assert counts["skipped_files"] == counts["skipped_by_suffix.pdf"] == 1
        assert counts[f"skipped_by_cause.{'manual' if format == 'auto' else 'not_the_format'}"] == 1
    origin = find_origin(Source(str(folder), format=format))
    assert not list(read_documents(origin, origin.files()[1:], folder, Counter()))


def test_an_unchanged_file_is_not_hashed_again_and_no_change_is_missed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "_SETTLED_NANOSECONDS", 20_000_000)
    (tmp_path / ".gumun").mkdir()
    path, origin = saved(tmp_path, "a.txt", b"one"), find_origin(Source("a.txt"))
    time.sleep(0.03)
    first, before = origin.files(), path.stat()
    if before.st_ctime_ns % 10**7:
        with monkeypatch.context() as patched:
            patched.delattr(local, "version_of")
            assert origin.files() == first
    path.write_bytes(b"two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.03)
    assert origin.files() != first


@pytest.mark.parametrize(
    ("article", "text"),
    [
        ("{{지명|경주}} 출신인 그는 도공이었다. 비다.", "비다."),
        ("비다. {{KOR}}출신이다.\n{{지명|경주}}, 부산은 도시다.", "비다."),
        ("{{다른 뜻|서울}} {{틀|값}} '''서울'''은 수도다.", "서울은 수도다."),
        ("{{상자\n|값}} 서울은 수도다.", "서울은 수도다."),
        ("넓이는 10<sup>4</sup>m{{sup|2}}이고 H<sub>2</sub>O다.", "넓이는 10⁴m²이고 H₂O다."),
        (
            "비다.\n== 같이 보기 ==\n* [[눈]]\n=== 안 ===\n* 밖\n== 역사 ==\n길다.\n== 각주 ==\n주",
            "비다.\n== 역사 ==\n길다.",
        ),
        ("<font color=red>" * 3000 + "<The Wall>은 영화다.", "<The Wall>은 영화다."),
    ],
    ids=range(7),
)
def test_wikitext_loses_no_word_of_a_sentence_and_no_section(tmp_path, article, text):
    assert read(dump(tmp_path, article)) == [text]


@pytest.mark.parametrize(
    ("markup", "page"),
    [
        ("wikitext", "{" * 3000 + "a" + "}" * 3000),
        ("wikitext", "{{a|" * 5000),
        ("wikitext", '<ref name="' * 5000),
        ("wikitext", "[[a|" * 5000),
        ("wikitext", "[http://a " * 5000),
        ("wikitext", "{{a|\n==}}" * 5000),
        ("html", "<div>" * 5000 + "가"),
    ],
    ids=range(7),
)
def test_tangled_markup_is_counted_as_bad(markup, page):
    assert main_text(wiki.Document(page, markup=markup), counts := Counter()) == ""
    assert counts == {"bad_lines": 1}


@pytest.mark.parametrize("page", ["<mediawiki><page><revision><text>", '<doc id="1" url="u">\n'])
def test_an_endless_wiki_page_is_refused(tmp_path, monkeypatch, page):
    monkeypatch.setattr(wiki, "MAX_LINE_CHARACTERS", 100_000)
    with pytest.raises(GumunError, match="a page of over 100,000"):
        read(saved(tmp_path, "a.xml.gz", gzip.compress((page + "가나다\n" * 50_000).encode())))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.parquet"])
def test_the_body_is_read_and_not_a_short_field_with_a_usual_name(tmp_path, name):
    rows = [{"제목": "알림", "내용": "공지", "본문": prose(n)} for n in range(2)]
    texts = {
        "a.csv": "\n".join(map(",".join, [rows[0], *(row.values() for row in rows)])),
        "a.jsonl": "\n".join(map(json.dumps, rows)),
        "a.json": json.dumps({"data": rows}),
    }
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    path = saved(tmp_path, name, texts[name].encode()) if name in texts else tmp_path / name
    assert read(path) == [prose(0), prose(1)]
    assert read(path, text_field="data[].내용" if name == "a.json" else "내용") == ["공지"] * 2


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('"배송은 빨랐어요._x000D_\n포장도 좋아요."', "배송은 빨랐어요.\n포장도 좋아요."),
        (r'"그는 \"이제 가자\"고 말했다."', '그는 "이제 가자"고 말했다.'),
        (r'"\"가자\", 하고 C:\\에서 \"말했다\""', '"가자", 하고 C:\\에서 "말했다"'),
        (r'"경로는 ""C:\""이고 끝은 \"', '경로는 "C:\\"이고 끝은 \\'),
    ],
)
def test_escapes_in_a_cell_are_undone(tmp_path, cell, text):
    path = saved(tmp_path, "a.csv", f"id,text\n1,{cell}\n2,{A}\n".encode())
    assert read(path, max_bad_share=0) == [text, A]


def test_transcripts_give_their_words(tmp_path):
    speech = "a/0001.pcm :: o/ 아/ 내가 (3시)/(세 시)까지 가+ 가기로 했는데 b/"
    for name, text in {"a.trn": speech, "a.txt": speech.partition(":: ")[2]}.items():
        assert read(saved(tmp_path, name, text.encode())) == ["아 내가 3시까지 가 가기로 했는데"]
    forms = ["이거 먹었어 {emoji}", "{share:photo}", "((맛있어)) ((xx)) 또 {laughing} 줘"]
    modu = {"document": [{"utterance": [{"form": form} for form in forms]}]}
    assert read(saved_json(tmp_path, modu)) == ["이거 먹었어\n맛있어 또 줘"]
    plain = "찬성/ 반대 중 (가)/(나)를 고른다. {name}은 변수다."
    assert read(saved(tmp_path, "a.txt", plain.encode())) == [plain]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_mixed_encodings_are_named_with_the_way_out(tmp_path, encoding):
    saved(tmp_path, "new.txt", A.encode())
    saved(tmp_path, "old.txt", A.encode("cp949"))
    with pytest.raises(GumunError, match=r"UTF-8 \(new.txt\) and another \(old.txt\).*second sou"):
        read(tmp_path, encoding=encoding)
    with pytest.raises(GumunError, match="is UTF-8, not cp949"):
        read(tmp_path / "new.txt", encoding="cp949")


def test_a_column_of_urls_is_pointed_out_and_can_be_named(tmp_path, caplog):
    path = saved(tmp_path, "a.csv", f"제목url,출처,내용\nhttps://a.org/1,신문,{A}\n".encode())
    preview_source(Source(str(path)))
    assert "'제목url' holds URLs" in caplog.text
    origin = find_origin(Source(str(path), url_field="제목URL"))
    [document] = read_documents(origin, origin.peek(), tmp_path, Counter())
    assert document.url == "https://a.org/1"
    with refused("no field '주소'.*제목url"):
        read(path, url_field="주소")


@pytest.mark.parametrize("outer", ["", "[]", "data[]"])
def test_braces_may_hold_whole_paths(tmp_path, outer):
    case = {"facts": {"items": [A, B]}, "note": "x", "ruling": {"items": ["기각한다."]}}
    path = saved_json(tmp_path, {"": case, "[]": [case], "data[]": {"data": [case]}}[outer])
    field = "data[]." * (outer == "data[]") + "{facts.items[],ruling.items[]}"
    assert read(path, text_field=field) == [f"{A}\n{B}\n기각한다."]
