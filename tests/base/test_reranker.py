import pytest
from building import jumbled_sentence

from gumun.base.conjugation import spells
from gumun.base.dictionary import UserDictionary
from gumun.base.morphemes import SEPARATOR, analyze


def read(sentence, dictionary=(), **options):
    """The eojeol that follows the `*`."""
    [place] = [number for number, eojeol in enumerate(sentence.split()) if eojeol[0] == "*"]
    words = UserDictionary.of(dictionary)
    [analyses] = analyze([sentence.replace("*", "").split()], words, **options)
    return "+".join(map("/".join, analyses[place].morphemes))


@pytest.mark.parametrize(
    ("sentence", "opening"),
    [
        ("물을 *마셔요.", "마시/VV"),
        ("냄새가 *안나요.", "안/MAG+나/VV"),
        ("요즘 잠을 *못자요.", "못/MAG+자/VV"),
        ("아기를 *안아요.", "안/VV"),
        ("감기가 다 *나아서", "낫/VV"),
        ("연기가 *나는 굴뚝", "나/VV"),
        ("하늘을 *나는 새", "날/VV"),
        ("*나는 새 옷을 입었다.", "나/NP"),
        ("국수가 *불어서", "붇/VV"),
        ("찬 바람이 *불어서 춥다", "불/VV"),
        ("어제 *산 책", "사/VV+ㄴ/ETM"),
        ("오래 *산 동네라 정이 들었다.", "살/VV+ㄴ/ETM"),
        ("높은 *산 아래 마을", "산/NNG"),
        ("나는 친구가 *추천한 책을 읽었다.", "추천/NNG+하/XSV"),
        ("숙소가 *조용한 편이다.", "조용/XR+하/XSA"),
        ("택배가 빠르게 *왔다", "오/VV"),
        ("맥주를 *한 병만 주세요", "한/MM"),
        ("열심히 *공부했다.", "공부/NNG+하/XSV+였/EP+다/EF"),
    ],
)
def test_the_context_decides(sentence, opening):
    assert read(sentence).startswith(opening)


def test_a_user_s_word_is_never_edited():
    assert read("어제 *산 책", reranked=False) == read("어제 *산 책", {"산": "NNG"}) == "산/NNG"
    assert read("교육부 *장관은 말했다", {"장관": "NNP"}) == "장관/NNP+은/JX"


def jumble(seed):
    pieces = "산 나는 안 못 들 어 었 다 요 불 걸 은 했 한 마셔 물을 책 사 서 가 ' . 이"
    return jumbled_sentence(seed, pieces=pieces, most_pieces=4, eojeols=(1, 5))


def test_an_edit_keeps_the_text_spelt_and_its_segments():
    sentences, edited = list(map(jumble, range(600))), 0
    for pair in zip(analyze(sentences, reranked=False), analyze(sentences), strict=True):
        for first, chosen in zip(*pair, strict=True):
            text = first.segmented.replace(SEPARATOR, "")
            assert chosen.segmented == first.segmented
            assert spells(text, chosen.morphemes) or not spells(text, first.morphemes)
            edited += chosen != first
    assert edited > 300


def test_a_sentence_is_read_the_same_in_any_batch():
    sentences = list(map(jumble, range(300)))
    assert analyze(sentences) == [analyze([sentence])[0] for sentence in sentences]
