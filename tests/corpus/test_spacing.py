import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gumun.base.dictionary import UserDictionary
from gumun.base.text import eojeol_spans, normalize
from gumun.parsing.text import find_sentences

PIECES = ["배송이", "늦어서", "났다", "A", "3", "❤️", "\u1100\u1161", "\u0301", "\u200b", *'.," \n']


def restored(text, split=True, **options):
    found = find_sentences(text, split=split, restore_spaces=True, **options)
    return [[text[a:b] for a, b in zip(one.starts, one.ends, strict=True)] for one in found]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "spaced",
    [
        "배송이 너무 늦어서 화가 났다",
        "아이들이 무척 좋아합니다",
        "어제 친구와 3시간 동안 영화를 봤다.",
        "새로 산 iPhone15가 정말 마음에 들어요",
    ],
)
def test_spaces_come_back_as_offsets_into_the_text_as_typed(spaced, form):
    spaced = unicodedata.normalize(form, spaced)
    assert restored(spaced.replace(" ", "")) == [spaced.split()]


def test_spaces_are_restored_only_when_asked():
    [sentence] = find_sentences("배송이너무늦어서화가났다", split=True)
    assert (list(sentence.starts), list(sentence.ends)) == ([0], [12])


def test_sentences_are_found_in_the_restored_text():
    text = "배송이빨랐어요포장도꼼꼼했어요"
    assert restored(text) == [["배송이", "빨랐어요"], ["포장도", "꼼꼼했어요"]]
    assert restored(text, split=False) == [["배송이", "빨랐어요", "포장도", "꼼꼼했어요"]]


@pytest.mark.parametrize(
    "text",
    [
        "정부는 국민건강보험 제도를 고치겠다고 밝혔다.",
        "사과 를 먹 었다",
        "#오늘뭐먹지 주소는 https://example.org/오늘의날씨가좋다",
    ],
)
def test_what_the_writer_meant_is_kept(text):
    assert restored(text) == [text.split()]


def test_the_text_round_a_web_address_is_spaced():
    assert restored("자세한내용은www.example.org에서확인하세요") == [
        ["자세한", "내용은", "www.example.org에서", "확인하세요"]
    ]


def test_no_space_goes_inside_a_word_of_the_dictionary():
    words = UserDictionary.of(["오늘도맑음"])
    assert restored("어제오늘도맑음에서밥을먹었다", dictionary=words) == [
        ["어제", "오늘도맑음에서", "밥을", "먹었다"]
    ]


@given(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join), st.booleans())
@settings(max_examples=60)
def test_eojeols_are_cut_but_never_joined_or_lost(text, split):
    found = find_sentences(text, split=split, restore_spaces=True)
    spans = [span for one in found for span in zip(one.starts, one.ends, strict=True)]
    assert all(eojeol_spans(text, a, b) == [(a, b)] for a, b in spans)
    visible = "".join(normalize(text[a:b]) for a, b in eojeol_spans(text))
    assert "".join(normalize(text[a:b]) for a, b in spans) == visible
