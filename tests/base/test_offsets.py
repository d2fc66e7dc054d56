import random
import unicodedata

import pytest

from gumun.base.morphemes import analyze
from gumun.base.offsets import morpheme_spans


def pieces(eojeol, morphemes):
    row = [tuple(item.split("/")) for item in morphemes.split("+")]
    return [eojeol[start:end] for start, end in morpheme_spans(eojeol, row)]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("eojeol", "morphemes", "expected"),
    [
        ("학생이", "학생/NNG+이/JKS", "학생 이"),
        ("공부했다.", "공부/NNG+하/XSV+았/EP+다/EF+./SF", "공부 했 했 다 ."),
        ("재연했다", "재연/NNG+하/XSV+였/EP+다/EF", "재연 했 했 다"),
        ("간다", "가/VV+ㄴ다/EF", "간 간다"),
        ("가서", "가/VV+아서/EC", "가 가서"),
        ("나가", "나/VV+아/EC+가/VX+아/EF", "나 나 가 가"),
        ("알려졌다", "알리/VV+어/EC+지/VX+었/EP+다/EF", "알려 려 졌 졌 다"),
        ("몰랐다", "모르/VV+았/EP+다/EF", "몰랐 랐 다"),
        ("아름다운", "아름답/VA+ㄴ/ETM", "아름다 운"),
        ("추우면", "춥/VA+면/EC", "추 우면"),
        ("도와", "돕/VV+아/EC", "도 와"),
        ("사과다", "사과/NNG+이/VCP+다/EF", "사과 다 다"),
        ("의사였다", "의사/NNG+이/VCP+었/EP+다/EF", "의사 였 였 다"),
        ("그걸", "그것/NP+을/JKO", "그걸 걸"),
        ("café를", "café/SL+를/JKO", "café 를"),
    ],
)
def test_each_morpheme_has_the_syllables_that_spell_it(eojeol, morphemes, expected, form):
    written = pieces(unicodedata.normalize(form, eojeol), morphemes)
    assert written == unicodedata.normalize(form, expected).split()


def test_invisible_characters_belong_only_to_a_morpheme_that_they_are_in_or_shape():
    found = pieces("\ufeff학\xad생\u200b이❤\ufe0f", "학생/NNG+이/JKS+❤/SY")
    assert found == ["학\xad생", "이", "❤\ufe0f"]


def test_a_long_eojeol_stays_aligned():
    assert pieces("했다" * 300, "+".join(["하/VV+았/EP+다/EC"] * 300)) == ["했", "했", "다"] * 300


def test_spans_are_in_order_and_never_empty_whatever_the_eojeol():
    chance = random.Random(0)
    parts = [*"했간다요걸워ㅋe1 \u200b\u0301\u1100\u1161\u11ab\ufe0f\u0958", "버린", "👩‍💻"]
    eojeols = ["".join(chance.choices(parts, k=chance.randint(1, 6))) for _ in range(400)]
    for eojeol, [word] in zip(eojeols, analyze([[one] for one in eojeols]), strict=True):
        spans = morpheme_spans(eojeol, word.morphemes)
        assert len(spans) == len(word.morphemes)
        assert spans == sorted(spans)
        assert all(0 <= start < end <= len(eojeol) for start, end in spans)
