import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gumun.base.morphemes import SEPARATOR, analyze
from gumun.base.sentences import sentence_spans
from gumun.base.text import eojeol_spans, normalize
from gumun.pretrain import tokenization


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


def test_normalising_is_nfc_and_never_nfkc():
    assert normalize(unicodedata.normalize("NFD", "학생 ㅋ ㎡ ①")) == "학생 ㅋ ㎡ ①"


@pytest.mark.parametrize("space", "\t\xa0\u3000\u2028\x85")
def test_any_space_parts_eojeols(space):
    assert eojeol_spans(f" 비가{space}온다") == [(1, 3), (4, 6)]


@pytest.mark.parametrize(
    "parts",
    [
        ["비가 온다.", "춥다!", "갈까?"],
        ['그는 "비가 온다. 춥다."라고 말했다.', "나는 웃었다."],
        ["2020. 3. 1. 시행한다.", "Dr. Kim이 왔다."],
        ["재밌어요 ㅋㅋ", "또 볼게요"],
        ["감사합니다", "다음에 또 올게요"],
        ["글쎄... 잘 모르겠다."],
    ],
)
def test_sentence_boundaries(parts):
    assert sentences(" ".join(parts)) == parts


@given(st.text(st.sampled_from('가다요.?!"( \n\u200bㅋA3') | st.characters()))
def test_sentences_cover_every_eojeol_once(text):
    found = [text[a:b][c:d] for a, b in sentence_spans(text) for c, d in eojeol_spans(text[a:b])]
    assert found == [text[a:b] for a, b in eojeol_spans(text)]


def test_inflections_are_expanded_and_compounds_are_not():
    [[subject, verb]] = analyze([["대학교가", "됐다"]])
    assert [form for form, _ in subject.morphemes] == ["대학교", "가"]
    assert [form for form, _ in verb.morphemes] == ["되", "었", "다"]
    assert verb.segmented == f"됐{SEPARATOR}다"


def test_dictionary_entries_do_not_swallow_a_space():
    eojeols = ["우리", "에듀", "센터는", "캘리", "수업을", "연다"]
    assert [word.segmented.replace(SEPARATOR, "") for word in analyze([eojeols])[0]] == eojeols


@given(st.lists(st.lists(st.text(min_size=1), min_size=1, max_size=5), max_size=4))
@pytest.mark.slow
def test_every_eojeol_gets_morphemes_whatever_its_batch(batch):
    analysed = analyze(batch)
    assert analysed == [analyze([sentence])[0] for sentence in batch]
    assert list(map(len, analysed)) == list(map(len, batch))
    assert all(word.morphemes for sentence in analysed for word in sentence)


def test_nothing_is_lost_in_a_long_run_without_spaces():
    [[word]] = analyze([["가나다" * 3000]])
    assert word.segmented.replace(SEPARATOR, "") == "가나다" * 3000


def test_the_tokenizer_and_the_analyser_share_a_separator():
    assert tokenization.SEPARATOR == SEPARATOR


@given(
    st.lists(st.sampled_from("a가\u0301\u0316\u0344\u0f73\u0345👍"), min_size=30), st.integers(1, 4)
)
def test_a_long_run_of_combining_marks_is_composed_as_a_short_one_is(characters, repeats):
    text = "".join(character * repeats for character in characters)
    assert normalize(text) == unicodedata.normalize("NFC", text)
