import datetime
import json
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import refused

from gumun.base.errors import GumunError
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import check_source, find_origin
from gumun.corpus.sources.lock import cover, look_for_changes, read_lock, write_lock

RECORD = {"text": "비가 온다.", "Date": "2024-01-02", "title": "비 & 눈", "link": "http://a.kr/비"}
EXPECTED = {"date": "2024-01-02", "title": "비 & 눈", "url": "http://a.kr/비"}
LAYOUTS = {
    "a.jsonl": json.dumps(RECORD),
    "a.json": json.dumps({"data": [RECORD]}),
    "a.csv": ",".join(RECORD) + "\n" + ",".join(RECORD.values()),
    "a.xml": "<mediawiki><siteinfo><base>http://a.kr/대문</base></siteinfo><page><title>비</title>"
    "<revision><timestamp>2024-01-02</timestamp><text>비</text></revision></page></mediawiki>",
    "a.html": '<html><head><title>비 &amp; 눈</title><link rel="canonical" href="http://a.kr/비">'
    '<meta property="article:published_time" content="2024-01-02"></head></html>',
}


def documents(path, *names, files=slice(None), **settings):
    origin = find_origin(Source(str(path), metadata=names, **settings))
    return list(read_documents(origin, origin.files()[files], path, Counter()))


def metadata(path, *names, **settings):
    return [json.loads(document.metadata) for document in documents(path, *names, **settings)]


def saved(path, text):
    path.write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("name", LAYOUTS)
def test_named_columns_come_through_and_others_are_refused(tmp_path, name):
    path = saved(tmp_path / name, LAYOUTS[name])
    assert metadata(path, *EXPECTED) == [EXPECTED | ({"title": "비"} if name == "a.xml" else {})]
    assert documents(path)[0].metadata == ""
    with refused(r"'topic'.*choose from.*'title'"):
        documents(path, "title", "topic")


def test_every_value_is_a_string_or_null(tmp_path):
    row = {"text": "비", "n": 3, "ok": True, "tags": ["가"], "gap": float("nan"), "m": {"k": 1.5}}
    pq.write_table(pa.Table.from_pylist([row | {"day": datetime.date(2024, 1, 2)}]), tmp_path / "a")
    assert metadata(tmp_path / "a", "n", "ok", "tags", "gap", "m.k", "day") == [
        {"n": "3", "ok": "true", "tags": '["가"]', "gap": None, "m.k": "1.5", "day": "2024-01-02"}
    ]


def test_a_path_starts_at_the_record_or_at_the_top(tmp_path):
    modu = {"document": [{"metadata": {"topic": "날씨"}, "paragraph": [{"form": "비"}]}]}
    names = ("metadata.topic", "document[].metadata.topic")
    path = saved(tmp_path / "a.json", json.dumps(modu))
    assert metadata(path, *names) == [dict.fromkeys(names, "날씨")]


def test_a_column_that_only_other_files_have_is_null(tmp_path):
    saved(tmp_path / "2023.csv", "text\n비\n")
    saved(tmp_path / "2024.csv", "text,topic\n눈,날씨\n")
    assert metadata(tmp_path, "topic", files=slice(1)) == [{"topic": None}]


@pytest.mark.parametrize("names", [("id",), ("Text",), ("source",), ("a", "a"), ("",)])
def test_names_that_clash_are_refused(names):
    with pytest.raises(GumunError, match="metadata"):
        Source("a", metadata=names)


@pytest.mark.parametrize("format", ["auto", "wikiextractor"])
def test_both_forms_of_wikiextractor_are_marked(tmp_path, format):
    url = "https://ko.wikipedia.org/wiki?curid=5"
    saved(tmp_path / "wiki_00", f'<doc id="5" url="{url}" title="비">\n비\n\n온다.\n</doc>\n')
    saved(tmp_path / "wiki_01", json.dumps({"id": "5", "url": url, "title": "비", "text": "온다."}))
    found = documents(tmp_path, "title", format=format)
    assert [(d.markup, d.metadata) for d in found] == [("wikiextractor", '{"title": "비"}')] * 2


def test_the_digest_covers_own_files_without_a_new_look_at_locked_ones(tmp_path):
    data, step = saved(tmp_path / "a.txt", "비"), saved(tmp_path / "steps.py", "one")
    plain = Source(str(data))
    sources = {"a": replace(plain, step=f"{step}:tidy"), "b": plain}
    first = cover({}, sources)
    saved(data, "눈")
    saved(step, "two")
    second = cover(first, sources)
    assert second["a"].files == first["a"].files
    assert len({first["a"].digest, second["a"].digest, first["b"].digest}) == 3
    assert cover(second, {"a": plain})["a"] == first["b"]
    assert look_for_changes(first, sources, only=["b"])[0]["a"] == second["a"]
    write_lock(second, tmp_path / "lock")
    assert read_lock(tmp_path / "lock") == second
    step.unlink()
    with pytest.raises(GumunError, match=r"steps\.py does not exist"):
        check_source("a", sources["a"])


FIRST_RELEASES_LOCK = """\
# Written by gumun. `gumun flow refresh` updates it.
format: 1
sources:
  뉴스:
    address: {location: news/}
    digest: xxh3:4150db4f9061e04172d4878a8db9c2c8
    files:
    - [가 a.txt, 3, 'xxh3:ab']
    - [b.gz, null, 'etag:1']
"""


def test_the_first_releases_lock_keeps_its_files_and_its_digest(tmp_path):
    lock = read_lock(saved(tmp_path / "old", FIRST_RELEASES_LOCK))
    write_lock(cover(lock, {"뉴스": Source("news/")}), tmp_path / "new")
    assert read_lock(tmp_path / "new") == lock
    assert f"digest: {lock['뉴스'].digest}" in FIRST_RELEASES_LOCK
