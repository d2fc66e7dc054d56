import json
from collections import Counter
from dataclasses import replace

import pytest
from building import Builder, prose
from xxhash import xxh3_64_hexdigest

from gumun.corpus.blocklist.requests import undo_requests
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.minhash import minhash
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.storage.shards import iter_documents
from gumun.corpus.takedown.block import Corpus, block

POEM = "먼 후일\n\n먼 훗날 당신이 찾으시면\n  그때에 내 말이 잊었노라\n\n\n잊었노라"
PAGE = "# 함수\n\n설명이다.\n\n```js\nfunction f() {\n\n    return 1;\n}\n```"
SHORT = "짧은 후기를 남깁니다."


def documents(folder, **settings):
    origin = find_origin(Source(str(folder), **settings))
    return list(read_documents(origin, origin.peek(), folder, Counter()))


def test_a_file_is_one_document_named_by_its_file_and_knows_its_markup(tmp_path):
    files = {"a.md": PAGE, "b.rst": POEM, "c.txt": POEM, "empty.txt": " \n"}
    for name, text in files.items():
        (tmp_path / name).write_bytes(f"\n{text}\n".replace("\n", "\r\n").encode())
    assert [(one.id, one.markup, one.text) for one in documents(tmp_path)] == [
        ("a.md", "markdown", PAGE),
        ("b.rst", "rst", POEM),
        ("c.txt", "", POEM),
    ]


def test_a_dump_is_split_unless_it_is_known_to_be_one_work(tmp_path):
    texts = [f"{n} {prose(0)}" for n in range(2000)]
    for name in ("a.txt", "a.md"):
        (tmp_path / name).write_text("\n\n".join(texts), "utf-8")
    assert [one.text for one in documents(tmp_path / "a.txt")] == texts
    assert len(documents(tmp_path / "a.txt", document_break="file")) == 1
    assert len(documents(tmp_path / "a.md")) == 1


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in").mkdir()
    text = f"{prose(1)}\n\n {prose(2)}\n{prose(3)}\n\n{SHORT}\n\n{prose(4)}\n"
    (tmp_path / "in/a.txt").write_text(text, "utf-8")
    return Source(str(tmp_path / "in"))


def lines_of(built):
    return [line.strip() for text in built.texts for line in text.split("\n") if line]


@pytest.mark.parametrize("field", ["ids", "minhashes"])
def test_an_earlier_request_for_a_paragraph_takes_it_out_of_the_whole_file(tmp_path, source, field):
    piece = f" {prose(2)}\n{prose(3)}"
    names = {
        "ids": [f"s/a.txt#{xxh3_64_hexdigest(piece.encode())}"],
        "minhashes": [minhash([piece])[0].tobytes().hex()],
    }
    built = Builder(tmp_path)
    built.blocklist.write_text(json.dumps({"format": 2, field: names[field]}))
    assert lines_of(built.build({"s": source})) == [prose(1), SHORT, prose(4)]
    assert len(built.cleaned["s"]["purged"]) == 1
    undo_requests(built.blocklist, [1])
    assert len(lines_of(built.build({"s": source}))) == 5


def blocking(built, source, **what):
    places = {"clean": built.clean, "cache": built.cache, "downloads": built.downloads}
    corpus = Corpus(**places, sources={"s": source}, lock=built.lock, similarity=0.75)
    assert all(result.number for result in block(built.blocklist, corpus, **what))


def test_a_request_made_while_a_file_was_split_holds_once_it_is_whole(tmp_path, source):
    built = Builder(tmp_path).build({"s": replace(source, document_break="blank_line")})
    blocking(built, source, texts=[SHORT])
    assert lines_of(built.build({"s": source})) == [prose(n) for n in range(1, 5)]


@pytest.mark.parametrize("what", [{"ids": ["s/a.txt"]}, {"texts": [prose(4)]}])
def test_a_request_for_a_whole_file_takes_all_of_it(tmp_path, source, what):
    (tmp_path / "in/b.txt").write_text(prose(5), "utf-8")
    blocking(built := Builder(tmp_path).build({"s": source}), source, **what)
    assert [one["id"] for one in iter_documents(built.build({"s": source}).dedup)] == ["s/b.txt"]
