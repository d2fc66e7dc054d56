import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from building import jumbled_sentence

from gumun.base.conjugation import spellings
from gumun.base.mecab.inflections import can_spell, repair
from gumun.base.morphemes import SEPARATOR, analyze, tag_sentences


def row(text):
    return tuple(tuple(item.split("/")) for item in text.split("+"))


def marked_word(sentence):
    """The morphemes of the eojeol that follows the `*`."""
    eojeols = sentence.split()
    [place] = [number for number, eojeol in enumerate(eojeols) if eojeol[0] == "*"]
    return analyze([sentence.replace("*", "").split()])[0][place].morphemes


@pytest.mark.parametrize(
    ("sentence", "forms"),
    [
        ("좋긴 *하지만 비싸다", "하 지만"),
        ("그가 오도록 *하였다", "하 였 다"),
        ("*물론 그렇다", "물론"),
        ("길이 *꽤 멀다", "꽤"),
        ("그는 *마치 왕 같다", "마치"),
        ("표를 *미리 샀다", "미리"),
        ("편지를 *쓰고 잤다", "쓰 고"),
        ("글을 *쓰는 사람", "쓰 는"),
        ("개가 뼈를 *물고 갔다", "물 고"),
        ("선물을 *주는 사람", "주 는"),
        ("선물을 *주었다", "주 었 다"),
        ("이제 집에 *가자", "가 자"),
        ("집으로 *가는 길", "가 는"),
        ("음악을 *듣고 잤다", "듣 고"),
        ("가방을 *들고 갔다", "들 고"),
        ("방이 마음에 쏙 *들었다", "들 었 다"),
        ("그런 생각이 *들어요", "들 어요"),
        ("예전에 *들었던 노래", "듣 었 던"),
        ("노래를 *들었다", "듣 었 다"),
        ("전화를 *걸었다", "걸 었 다"),
        ("길을 *걸었다", "걷 었 다"),
        ("담배를 *물었다", "물 었 다"),
        ("책을 *사는 사람", "사 는"),
        ("힘든 삶을 *사는 사람", "살 는"),
        ("사고를 *막기 위해", "막 기"),
        ("고향을 *떠난 사람", "떠나 ㄴ"),
        ("경력을 *쌓았다", "쌓 았 다"),
        ("책을 *샀다", "사 았 다"),
        ("그렇게 *주장하였으며", "주장 하 였 으며"),
    ],
)
def test_a_word_gets_no_morpheme_of_another(sentence, forms):
    assert [form for form, _ in marked_word(sentence)] == forms.split()


@pytest.mark.parametrize(
    ("sentence", "forms"),
    [
        ("서울에 *사는 사람", "살 는"),
        ("고기를 *구워 먹었다", "굽 어"),
        ("음악을 *들었다", "듣 었 다"),
        ("집을 *지어 팔았다", "짓 어"),
        ("노래를 *불렀다", "부르 었 다"),
        ("그것은 *사과다.", "사과 이 다 ."),
        ("그렇지 *않아", "않 아"),
    ],
)
def test_irregular_and_contracted_forms_are_still_expanded(sentence, forms):
    assert [form for form, _ in marked_word(sentence)] == forms.split()


def test_a_tag_question_is_no_negation():
    assert "않" not in [form for form, _ in marked_word("내가 *했잖아")]


@pytest.mark.parametrize(
    ("morphemes", "right", "wrong"),
    [
        ("살/VV+는/ETM", "사는", "산"),
        ("살/VV+고/EC", "살고", "사고"),
        ("듣/VV+어/EC", "들어", "드러"),
        ("듣/VV+고/EC", "듣고", "들고"),
        ("줏/VV+었/EP", "줏었", "주었"),
        ("돕/VV+아/EC", "도와", "도아"),
        ("모르/VV+았/EP", "몰랐", "몰았"),
        ("파랗/VA+ㄴ/ETM", "파란", "파랗"),
        ("낳/VV+으면/EC", "낳으면", "나면"),
        ("흔하/VA+지/EC", "흔치", "흔지"),
        ("것/NNB+이/JKS", "게", "거"),
        ("책/NNG+이/VCP+다/EF", "책이다", "책다"),
    ],
)
def test_what_morphemes_can_be_written_as(morphemes, right, wrong):
    assert right in spellings(row(morphemes))
    assert wrong not in spellings(row(morphemes))


@pytest.mark.parametrize(
    ("surface", "wrong", "right"),
    [
        ("느껴질", "느끼/VV+어/EC", "느끼/VV+어/EC+지/VX+ㄹ/ETM"),
        ("지워", "짓/VV+어/EC", "지우/VV+어/EC"),
        ("제조업체인", "업체/NNG+이/VCP+ㄴ/ETM", "제조업체/NNG+이/VCP+ㄴ/ETM"),
        ("돌아온", "돌아오/VV+아라/EC", "돌아오/VV+ㄴ/ETM"),
        ("의", "의/JKG+놈/NNB", "의/JKG"),
        ("끓여", "끓이/VV", "끓이/VV+어/EC"),
    ],
)
def test_a_wrong_expansion_is_mended_and_not_only_dropped(surface, wrong, right):
    assert repair(surface, row(wrong), "") == row(right)


def test_any_expansion_is_mended_to_one_that_holds():
    chance = random.Random(0)
    items = row("않/VX+갈/VV+돕/VV+것/NNB+이/VCP+었/EP+ㄴ/ETM+어/EC+으면/EC+를/JKO")
    for _ in range(200):
        surface = "".join(chance.choices("하가도와게였던면걸a", k=chance.randint(1, 3)))
        repaired = repair(surface, tuple(chance.choices(items, k=chance.randint(1, 3))), "")
        assert can_spell(surface, repaired)
        assert all(form for form, _ in repaired)


@pytest.mark.parametrize(
    "sentence",
    [
        "결국 *이 책의 주제다",
        "크리스퍼 유전자 *가위는 새롭다",
        "칸 영화제 *여우주연상을 받았다",
        "그동안 *해왔던 일",
        "전국의 *시ㆍ도별로 다르다",
        "재밌네요 *ㅎ",
    ],
)
def test_a_bound_morpheme_opens_no_word(sentence):
    assert not marked_word(sentence)[0].tag.startswith(("J", "E", "XS", "VCP"))


@pytest.mark.parametrize(
    "sentence", ["그는 ‹봄이 온다› *를 불렀다", "겨울 바다 *에 빠졌다", '"간다" *라고 말했다']
)
def test_a_detached_particle_stays_one(sentence):
    assert marked_word(sentence)[0].tag.startswith(("J", "VCP"))


def jumble(seed):
    pieces = '이 를 하 였다 캘리 에듀 센터 ㅎ 들 고 어 사 는 버린 만든 다 " A 1 잖아 워'
    return jumbled_sentence(seed, pieces=pieces, most_pieces=3, eojeols=(0, 6))


def test_both_forms_of_analysis_agree_and_keep_every_eojeol():
    sentences = list(map(jumble, range(300)))
    segmented, tagged = tag_sentences(list(map(" ".join, sentences)))
    for eojeols, words, *lines in zip(
        sentences, analyze(sentences), segmented, tagged, strict=True
    ):
        assert [word.segmented.replace(SEPARATOR, "") for word in words] == eojeols
        items = [SEPARATOR.join(map("/".join, word.morphemes)) for word in words]
        assert lines == [" ".join(word.segmented for word in words), " ".join(items)]


def test_threads_get_the_same_analyses():
    batches = [[jumble(seed)] * 20 for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(analyze, batches)) == list(map(analyze, batches))
