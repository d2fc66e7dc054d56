import gc
import json
import multiprocessing
import pickle
import re
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from building import ROOT
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

import gumun
from gumun import GumunError, Parser, Sentence
from gumun.base.text import normalize
from gumun.parsing.storage.loading import BUNDLED
from gumun.parsing.treebanks.tree import Tree


@pytest.fixture(scope="module")
def parser():
    return Parser.load()


def arcs(sentences):
    return [[(word.head, word.label) for word in sentence.words] for sentence in sentences]


def check(text, sentences):
    """Well-formed trees, over the user's own words, with nothing visible left out."""
    end = 0
    for sentence in sentences:
        columns = zip(
            *((w.form, w.head, w.label, w.morphemes) for w in sentence.words), strict=True
        )
        assert Tree(*columns).is_head_final
        assert sentence.text == text[sentence.start : sentence.end]
        for word in sentence.words:
            assert word.form == text[word.start : word.end]
            assert word.morphemes
            assert 0 <= word.confidence <= 1
            assert not normalize(text[end : word.start]).strip()
            assert word.lemma
            assert word.content
            end = word.end
        assert all(one.span.text for one in sentence.predicates)
        assert all(phrase.content for phrase in sentence.noun_phrases)
        assert Sentence.from_dict(sentence.to_dict()) == sentence
    assert not normalize(text[end:]).strip()


def test_the_public_names():
    names = [
        "GumunError",
        "Morpheme",
        "Parser",
        "Predicate",
        "Sentence",
        "Span",
        "Unpickler",
        "Word",
        "segment",
    ]
    assert gumun.__all__ == [getattr(gumun, name).__name__ for name in names]


def test_the_bundled_parser_is_small_and_right_on_a_plain_sentence(parser):
    assert sum(f.stat().st_size for f in (ROOT / "parsing/storage/bundled").iterdir()) < 12e6
    assert arcs(parser.parse("나는 친구가 추천한 책을 읽었다.")) == [
        [(5, "NP_SBJ"), (3, "NP_SBJ"), (4, "VP_MOD"), (5, "NP_OBJ"), (0, "VP")]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "  비가\t\t온다.\n\n춥다.",
        "비가\xa0많이\u3000오는\u2028날이\x85좋다",
        "\ufeff나는 \u200b 간\xad다 앞\0뒤",
        "오늘👩‍💻 코딩했다😀 뷁쉛 꿿뜗을 고맙습니ㄷㅏ 學校",
        "Latin only",
        "우리 에듀 센터는 캘리 수업을 연다",
        "사과와 " * 400 + "배를 샀다",
        "ㅋ" * 3000,
    ],
    ids=range(8),
)
def test_odd_text(parser, text):
    check(text, parser.parse(text))


@given(st.text(st.sampled_from("가다요 .\n\u200b\u1100\u1161/+") | st.characters()), st.booleans())
@pytest.mark.slow
def test_any_string_gives_trees_over_its_own_words(parser, text, split):
    check(text, parser.parse(text, split=split))


def test_nfd_gives_the_tree_of_nfc(parser):
    text = "학생이 책을 읽는다. 비가 온다."
    assert arcs(parser.parse(unicodedata.normalize("NFD", text))) == arcs(parser.parse(text))


def test_empty_texts_keep_their_places_in_lists_and_streams(parser):
    texts = ["", "간다", " ", "온다. 간다."]
    assert list(map(len, parser.parse(texts))) == [0, 1, 0, 2]
    assert list(parser.parse(iter(texts))) == parser.parse(texts)
    assert parser.parse("") == parser.parse([]) == []


def test_a_result_depends_on_neither_its_batch_nor_other_threads(parser, trees):
    texts = [tree.text for tree in trees[::4]]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(arcs, pool.map(parser.parse, texts))) == list(
            map(arcs, parser.parse(texts))
        )


def test_given_eojeols_are_kept(parser):
    [sentence] = parser.parse_eojeols([["뉴 욕에", "간다.", "정말"]])
    assert [word.form for word in sentence.words] == ["뉴 욕에", "간다.", "정말"]


def test_a_sentence_past_the_limit_is_refused_by_its_place(parser):
    with pytest.raises(GumunError, match=r"index 1.*2,001 eojeols"):
        parser.parse(["간다", "사과와 " * 2001])


def test_a_tree_draws_itself(parser):
    [sentence] = parser.parse("<script> =1+1 😀 책을 읽는다")
    assert "<script>" in "".join(ElementTree.fromstring(sentence._repr_svg_()).itertext())
    assert len({wcswidth(row.rpartition(" ")[0]) for row in str(sentence).splitlines()}) == 1


@pytest.mark.parametrize("enabled", [False, True])
def test_parsing_leaves_the_garbage_collector_as_it_was(parser, enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        half_read = parser.parse(iter(["비가 온다.", "춥다."]))
        next(half_read)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_a_bad_text_need_not_cost_the_others(parser):
    texts, errors = ["간다", "사과와 " * 2001, None, "온다"], {}
    assert list(map(len, parser.parse(texts, on_error=errors.__setitem__))) == [1, 0, 0, 1]
    assert {index: type(error) for index, error in errors.items()} == {1: GumunError, 2: TypeError}
    with pytest.raises(TypeError, match="function"):
        parser.parse(texts, on_error="record")


def test_a_dictionary_is_a_file_a_list_or_a_mapping(tmp_path):
    (tmp_path / "words").write_text("쿠팡이츠\n", "utf-8")
    for words in (tmp_path / "words", str(tmp_path / "words"), ["쿠팡이츠"], {"쿠팡이츠": "NNP"}):
        parser = Parser.load(dictionary=words)
        assert parser.parse("쿠팡이츠로 시켰다")[0].words[0].morphemes[0] == ("쿠팡이츠", "NNP")


@pytest.mark.slow
def test_a_parser_goes_to_other_processes_with_its_dictionary():
    parser, texts = Parser.load(dictionary=["쿠팡이츠"]), ["쿠팡이츠로 시켰다", "비가 온다"]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(parser.parse, texts) == list(map(parser.parse, texts))


def test_a_pickle_of_the_released_bundled_parser_opens_as_today_s():
    parser = Parser.load()
    released = pickle.dumps(parser).replace(
        parser._origin.digest.encode(), b"32d957f0fdaf6d2558a995aeb4ccdd50"
    )
    assert pickle.loads(released).parse("비가 온다") == parser.parse("비가 온다")


def test_a_pickle_never_becomes_another_model(tmp_path, monkeypatch):
    folder = shutil.copytree(BUNDLED, tmp_path / "released")
    monkeypatch.chdir(tmp_path)
    parser = Parser.load("released")
    monkeypatch.chdir(ROOT)
    before = pickle.dumps(parser)
    saved = json.loads((folder / "parser.json").read_text("utf-8"))
    (folder / "parser.json").write_text(json.dumps(saved | {"temperature": 9}))
    assert before == pickle.dumps(parser) != pickle.dumps(Parser.load(folder))
    clone = pickle.loads(before)
    with pytest.raises(GumunError, match="another parser"):
        clone.parse("간다")
    shutil.rmtree(folder)
    with pytest.raises(GumunError, match="not here"):
        clone.parse("간다")
    shutil.copytree(BUNDLED, folder)
    assert clone.parse("비가 온다") == parser.parse("비가 온다")


def test_the_manual_s_example_runs(tmp_path, monkeypatch, capsys):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/trees.md").read_text("utf-8"), re.S)[1]
    reviews = "연기가 좋다.\n연기가 정말 좋았어요 ㅋㅋ\n연기는 좋지 않았다.\n음악이 좋다.\n"
    (tmp_path / "reviews.txt").write_text(reviews, "utf-8")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == "[('좋다', 2), ('안 좋다', 1)]\n"
    assert len(code.splitlines()) <= 10
