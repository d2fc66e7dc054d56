"""Trees are written out here, so that no test depends on a model or on the analyser."""

import random
import unicodedata
from dataclasses import replace

import pytest

from gumun import GumunError, Morpheme, Sentence, Word


def morphemes(written):
    return tuple(Morpheme(*item.rsplit("/", 1)) for item in written.split("+"))


def tree(written):
    """From `form morphemes head label` for each word, with a `;` between words."""
    words, start = [], 0
    for id, row in enumerate(written.split(";"), start=1):
        form, own, head, label = row.split()
        words.append(Word(id, form, start, start + len(form), morphemes(own), int(head), label, 1))
        start += len(form) + 1
    return Sentence(" ".join(word.form for word in words), tuple(words))


def read(sentence):
    roles = ("subject", "object", "complement", "topic", "modifies")
    return [
        " ".join(
            ["-" * one.negated + one.lemma]
            + [
                f"{role[0]}={getattr(one, role).root.content}"
                for role in roles
                if getattr(one, role)
            ]
        )
        for one in sentence.predicates
    ]


BOOK = tree(
    """나는 나/NP+는/JX 7 NP_SBJ; 친구가 친구/NNG+가/JKS 3 NP_SBJ;
    추천한 추천/NNG+하/XSV+ㄴ/ETM 5 VP_MOD; 새 새/MM 5 DP; 책을 책/NNG+을/JKO 7 NP_OBJ;
    집에서 집/NNG+에서/JKB 7 NP_AJT; 읽고 읽/VV+고/EC 8 VP; 싶지 싶/VX+지/EC 9 VP;
    않았다. 않/VX+았/EP+다/EF+./SF 0 VP"""
)


@pytest.mark.parametrize(
    ("form", "own", "lemma", "content", "upos"),
    [
        ("읽었다.", "읽/VV+었/EP+다/EF+./SF", "읽다", "읽", "VERB"),
        ("공부했다", "공부/NNG+하/XSV+았/EP+다/EF", "공부하다", "공부하", "VERB"),
        ("깨끗한", "깨끗/XR+하/XSA+ㄴ/ETM", "깨끗하다", "깨끗하", "ADJ"),
        ("학생입니다", "학생/NNG+이/VCP+ㅂ니다/EF", "학생이다", "학생", "VERB"),
        ("배우들이", "배우/NNG+들/XSN+이/JKS", "배우", "배우들", "NOUN"),
        ("난", "나/NP+ㄴ/JX", "나", "나", "PRON"),
        ("학교에서는", "학교/NNG+에서/JKB+는/JX", "학교", "학교", "ADV"),
        ("알려졌다", "알리/VV+어/EC+지/VX+었/EP+다/EF", "알려지다", "알려지", "VERB"),
        ("아름다워진", "아름답/VA+어/EC+지/VX+ㄴ/ETM", "아름다워지다", "아름다워지", "ADJ"),
        ("먹어봤다", "먹/VV+어/EC+보/VX+았/EP+다/EF", "먹다", "먹", "VERB"),
        ("보고싶다", "보/VV+고/EC+싶/VX+다/EF", "보다", "보", "VERB"),
        ("재미없다", "재미/NNG+없/VA+다/EF", "재미없다", "재미없", "ADJ"),
        ("연기가좋다", "연기/NNG+가/JKS+좋/VA+다/EF", "좋다", "좋", "ADJ"),
        ("예쁜배우가", "예쁘/VA+ㄴ/ETM+배우/NNG+가/JKS", "예쁜배우", "예쁜배우", "NOUN"),
        ("만든건", "만들/VV+ㄴ/ETM+것/NNB+ㄴ/JX", "만들다", "만든것", "NOUN"),
        ("내가", "내/NP+가/JKS", "나", "나", "PRON"),
        ("지켜봤다", "지키/VV+어/EC+보/VX+았/EP+다/EF", "지켜보다", "지켜보", "VERB"),
        ("내다본", "내/VV+다/EC+보/VX+ㄴ/ETM", "내다보다", "내다보", "VERB"),
        ("죽음을", "죽/VV+음/ETN+을/JKO", "죽다", "죽음", "NOUN"),
        ("좋아요ㅋㅋ", "좋/VA+아요/EF+ㅋㅋ/NNG", "좋다", "좋", "ADJ"),
        ("'봄'이다", "'/SY+봄/NNG+'/SY+이/VCP+다/EF", "봄이다", "봄", "VERB"),
        ("간다”라고", "가/VV+ㄴ다/EC+”/SSC+이/VCP+라고/EC", "가다", "가", "VERB"),
        ("포옹(32%)을", "포옹/NNG+(/SSO+32/SN+%)/SY+을/JKO", "포옹", "포옹(32%)", "NOUN"),
        ("-3.5%,", "-/SY+3/SN+./SY+5/SN+%/SY+,/SC", "-3.5%", "-3.5%", "NUM"),
        ("를", "를/JKO", "를", "를", "ADP"),
        ("…", "…/SE", "…", "…", "PUNCT"),
        ("👍", "👍/SY", "👍", "👍", "SYM"),
    ],
)
def test_a_word_s_forms(form, own, lemma, content, upos):
    for written in (form, unicodedata.normalize("NFD", form)):
        word = Word(1, written, 0, len(written), morphemes(own), 0, "X", 1)
        assert (word.lemma, word.content, word.upos) == (lemma, content, upos)


def test_a_word_knows_its_tree():
    book = BOOK.words[4]
    assert (book.head, book.parent, BOOK.root.parent) == (7, BOOK.words[6], None)
    assert [child.form for child in book.children] == ["추천한", "새"]
    assert book.parent.parent.parent == BOOK.root
    span = book.subtree
    assert str(span) == BOOK.text[span.start : span.end] == "친구가 추천한 새 책을"
    assert (span.root, span.content) == (book, "친구가 추천한 새 책")
    assert [BOOK.text[slice(*place)] for place in BOOK.words[2].morpheme_spans] == [
        "추천",
        "한",
        "한",
    ]
    with pytest.raises(GumunError, match="no tree"):
        _ = book._replace(head=9).children


def test_a_chain_is_one_predicate_and_a_relative_clause_names_its_noun():
    recommended, reading = BOOK.predicates
    assert read(BOOK) == ["추천하다 s=친구 m=책", "-읽다 s=나 o=책"]
    assert (recommended.modifies.text, reading.span.text) == ("새 책을", "읽고 싶지 않았다.")
    assert list(map(str, reading.adjuncts)) == ["집에서"]
    assert BOOK.main_predicate == reading
    assert list(map(str, BOOK.noun_phrases)) == ["나는", "친구가", "새 책을", "집에서"]


def test_arguments_may_hang_from_any_word_of_a_chain():
    words = [word._replace(head=9) if word.id == 1 else word for word in BOOK.words]
    assert read(replace(BOOK, words=words)) == read(BOOK)


@pytest.mark.parametrize(
    ("rest", "negated"),
    [
        ("먹/VV+을/ETM 수/NNB 없/VA+다/EF", True),
        ("먹/VV+을/ETM+수/NNB+없/VA+다/EF", True),
        ("먹/VV+을/ETM 수/NNB+밖에/JX 없/VA+다/EF", False),
        ("먹/VV+지/EC 않/VX+을/ETM 수/NNB 없/VA+다/EF", False),
        ("먹/VV+지/EC+도/JX 못/MAG 하/VV+ㄴ다/EF", True),
        ("먹/VV+으면/EC 안/MAG 되/VV+ㄴ다/EF", True),
        ("먹/VV+어야/EC 하/VX+ㄹ/ETM 것/NNB 같/VA+다/EF", False),
        ("먹/VV+을/ETM 예정/NNG+이/VCP+다/EF", False),
        ("먹/VV+은/ETM 적/NNB+이/JKS 없/VA+다/EF", True),
        ("안/MAG+먹/VV+는다/EF", True),
        ("못/MAG+먹/VV+지/EC+는/JX 않/VX+다/EF", False),
    ],
)
def test_chains_however_they_are_spaced(rest, negated):
    rows = ["밥을 밥/NNG+을/JKO 2 NP_OBJ"]
    for id, own in enumerate(rest.split(), start=2):
        form, head = "".join(one.form for one in morphemes(own)), id + 1
        label = "NP_SBJ" if "NNB" in own.split("+")[0] else "VP"
        rows.append(f"{form} {own} {head if id <= len(rest.split()) else 0} {label}")
    assert read(tree(";".join(rows))) == ["-" * negated + "먹다 o=밥"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "비가 비/NNG+가/JKS 3 NP_SBJ; 안 안/MAG 3 AP; 온다 오/VV+ㄴ다/EF 0 VP",
            ["-오다 s=비"],
        ),
        (
            "영화는 영화/NNG+는/JX 3 NP_SBJ; 연기가 연기/NNG+가/JKS 3 NP_SBJ; 최고 최고/NNG 0 NP",
            ["최고 s=연기 t=영화"],
        ),
        (
            "물이 물/NNG+이/JKS 3 NP_SBJ; 얼음이 얼음/NNG+이/JKS 3 NP_SBJ; 된다 되/VV+ㄴ다/EF 0 VP",
            ["되다 s=물 c=얼음"],
        ),
        (
            "그는 그/NP+는/JX 3 NP_SBJ; 먹고 먹/VV+고/EC 3 VP; 잤다 자/VV+았/EP+다/EF 0 VP",
            ["먹다 s=그", "자다 s=그"],
        ),
        (
            "그가 그/NP+가/JKS 2 NP_SBJ; 먹고 먹/VV+고/EC 3 VP; 잤다 자/VV+았/EP+다/EF 0 VP",
            ["먹다 s=그", "자다 s=그"],
        ),
        (
            "비가 비/NNG+가/JKS 2 NP_SBJ; 와서 오/VV+아서/EC 3 VP; 잤다 자/VV+았/EP+다/EF 0 VP",
            ["오다 s=비", "자다"],
        ),
        (
            "넓고 넓/VA+고/EC 2 VP; 밝은 밝/VA+은/ETM 3 VP_MOD; 방 방/NNG 0 NP",
            ["넓다 m=방", "밝다 m=방"],
        ),
        (
            """일에 일/NNG+에/JKB 2 NP_AJT; 대해 대하/VV+아/EC 4 VP; 짧게 짧/VA+게/EC 4 VP_AJT;
            썼다 쓰/VV+었/EP+다/EF 0 VP""",
            ["쓰다"],
        ),
        (
            """문재인 문재/NNG+이/VCP+ㄴ/ETM 2 NP; 후보(기호 후보/NNG+(/SSO+기호/NNG 3 NP;
            1번)가 1/SN+번/NNBC+)/SSC+가/JKS 6 NP_SBJ; 책 책/NNG 5 NP; 등을 등/NNB+을/JKO 6 NP_OBJ;
            샀다 사/VV+았/EP+다/EF 0 VP""",
            ["사다 s=후보 o=책"],
        ),
        (
            "그는 그/NP+는/JX 3 NP_SBJ; 읽게 읽/VV+게/EC 3 VP; 했다 하/VX+았/EP+다/EF 0 VP",
            ["읽다", "하다 s=그"],
        ),
        ("연기 연기/NNG 2 NP; 좋다 좋/VA+다/EF 0 VP", ["좋다 s=연기"]),
        ("안에 안/NNG+에/JKB 2 NP_AJT; 있다 있/VA+다/EF 0 VP", ["있다"]),
        ("못을 못/NNG+을/JKO 2 NP_OBJ; 박다 박/VV+다/EF 0 VP", ["박다 o=못"]),
        ("안 안/MAG 3 AP; 오면 오/VV+면/EC 3 VP; 간다 가/VV+ㄴ다/EF 0 VP", ["-오다", "가다"]),
        (
            """누구든지 누구/NP+이/VCP+든지/EC 4 VNP; 살기 살/VV+기/ETN 3 VP_OBJ;
            위해 위하/VV+아/EC 4 VP; 가 가/VV 5 VP; 본다 보/VV+ㄴ다/EF 0 VP""",
            ["살다 s=누구", "가다 s=누구"],
        ),
        (
            "그가 그/NP+가/JKS 2 NP_SBJ; 꿈을 꿈/NNG+을/JKO 3 NP_OBJ; 꾼다 꾸/VV+ㄴ다/EF 0 VP",
            ["꾸다 s=그 o=꿈"],
        ),
    ],
    ids=range(16),
)
def test_who_did_what(written, expected):
    assert read(tree(written)) == expected


@pytest.mark.parametrize("tail", ["ㅋㅋ ㅋㅋ/IC", "^^ ^^/SY", "👍 👍/SY", "ㅎ ㅎ/XSA"])
@pytest.mark.parametrize("head", [3, 4, 5])
def test_a_laugh_or_an_emoji_takes_nothing_from_the_main_predicate(tail, head):
    sentence = tree(
        f"""연기가 연기/NNG+가/JKS {head} NP_SBJ; 정말 정말/MAG 3 AP;
        좋았어요 좋/VA+았/EP+어요/EF 4 VP; {tail} 5 NP; {tail} 0 VP"""
    )
    assert read(sentence) == ["좋다 s=연기"]
    assert list(map(str, sentence.main_predicate.adjuncts)) == ["정말"]
    assert list(map(str, sentence.noun_phrases)) == ["연기가"]


def test_ud_trees_can_be_walked_but_have_no_predicates():
    sentence = tree(
        "책을 책/NNG+을/JKO 3 obj; 샀다 사/VV+았/EP+다/EF 0 root; 읽고 읽/VV+고/EC 2 advcl"
    )
    assert sentence.words[2].subtree.text == "책을 읽고"
    with pytest.raises(GumunError, match="NP_SBJ"):
        _ = sentence.predicates


def test_any_tree_gives_spans_of_its_own_words():
    choices = [
        *BOOK.words,
        *tree(
            """ㅋ ㅋ/IC 0 X; 수 수/NNB 1 X; 없게 없/VA+게/EC 1 X; 안 안/MAG 1 X;
            )이다 )/SSC+이/VCP+다/EF 1 X"""
        ).words,
    ]
    labels, draw = ["NP", "NP_SBJ", "NP_OBJ", "VP", "VP_MOD", "AP", "VP_CMP"], random.Random(0)
    for turn in range(400):
        ids = list(range(draw.randint(1, 9), 0, -1))
        if turn % 2:
            draw.shuffle(ids)
        rows = {}
        for place, id in enumerate(ids):
            word, head = draw.choice(choices), draw.choice(ids[:place] or [0])
            own = "+".join(map("/".join, word.morphemes))
            rows[id] = f"{word.form} {own} {head} {draw.choice(labels)}"
        sentence = tree(";".join(rows[id] for id in sorted(rows)))
        for one in sentence.predicates:
            assert one.span.root in one.span.words
            assert one.to_dict()["lemma"]
        covered = [word.id for phrase in sentence.noun_phrases for word in phrase.words]
        assert covered == sorted(set(covered))


def test_a_subject_is_a_noun_even_where_the_analyser_saw_a_verb():
    morphemes = (Morpheme("1", "SN"), Morpheme("심", "VV"), Morpheme("은", "ETM"))
    subject = Word(1, "1심은", 0, 3, morphemes, 2, "NP_SBJ", 1.0)
    assert (subject.lemma, subject.content) == ("1심", "1심")
    assert subject._replace(label="VP_MOD").lemma == "심다"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            """감을 감/NNG+을/JKO 4 NP_OBJ; 세 세/MM 3 DP; 개씩 개/NNBC+씩/XSN 4 NP_OBJ;
            샀다 사/VV+았/EP+다/EF 0 VP""",
            ["사다 o=감"],
        ),
        (
            "손님이 손님/NNG+이/JKS 3 NP_SBJ; 둘 둘/NR 3 NP_SBJ; 왔다 오/VV+았/EP+다/EF 0 VP",
            ["오다 s=손님"],
        ),
        (
            "귤 귤/NNG 2 NP; 5개를 5/SN+개/NNBC+를/JKO 3 NP_OBJ; 샀다 사/VV+았/EP+다/EF 0 VP",
            ["사다 o=귤"],
        ),
        (
            """책을 책/NNG+을/JKO 4 NP_OBJ; 세 세/MM 3 DP; 명이 명/NNBC+이/JKS 4 NP_SBJ;
            읽었다 읽/VV+었/EP+다/EF 0 VP""",
            ["읽다 s=명 o=책"],
        ),
        (
            "나는 나/NP+는/JX 3 NP_SBJ; 하나 하나/NR 3 NP_OBJ; 샀다 사/VV+았/EP+다/EF 0 VP",
            ["사다 s=나 o=하나"],
        ),
        (
            """선생님이 선생님/NNG+이/JKS 3 NP_SBJ; 책을 책/NNG+을/JKO 3 NP_OBJ;
            읽게 읽/VV+게/EC 4 VP; 했다 하/VX+였/EP+다/EF 0 VP""",
            ["읽다 o=책", "하다 s=선생님"],
        ),
        (
            """나는 나/NP+는/JX 3 NP_SBJ; 동생이 동생/NNG+이/JKS 3 NP_SBJ;
            자도록 자/VV+도록/EC 4 VP; 했다 하/VX+였/EP+다/EF 0 VP""",
            ["자다 s=동생", "하다 s=나"],
        ),
        (
            "나를 나/NP+를/JKO 2 NP_OBJ; 웃게 웃/VV+게/EC 3 VP; 만든다 만들/VV+ㄴ다/EF 0 VP",
            ["웃다", "만들다 o=나"],
        ),
        (
            """택배가 택배/NNG+가/JKS 2 NP_SBJ; 빠르게 빠르/VA+게/EC 3 VP;
            왔다 오/VV+았/EP+다/EF 0 VP""",
            ["오다 s=택배"],
        ),
        (
            "차가 차/NNG+가/JKS 2 NP_SBJ; 가게 가/VV+게/EC 3 VP; 비켰다 비키/VV+었/EP+다/EF 0 VP",
            ["가다 s=차", "비키다"],
        ),
    ],
)
def test_counts_causatives_and_adverbs(written, expected):
    assert read(tree(written)) == expected
