import json
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from gumun.base.dictionary import TAGS, UserDictionary
from gumun.base.errors import GumunError
from gumun.base.morphemes import SEPARATOR, analyze, tag_sentences

LIST = "쿠팡이츠\n갓생\tNNG\n삼성 SDS\n"
WORDS = UserDictionary(frozenset({("쿠팡이츠", "NNP"), ("갓생", "NNG"), ("삼성 SDS", "NNP")}))


def read(tmp_path, data):
    (tmp_path / "words.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
    return UserDictionary.read(tmp_path / "words.txt")


def tagged(sentence, *words):
    return tag_sentences([sentence], UserDictionary.of(words))[1][0].replace(SEPARATOR, "+")


@pytest.mark.parametrize(
    "data",
    [
        LIST.encode("utf-8-sig"),
        LIST.replace("\n", "\r\n").encode("utf-16"),
        LIST.replace("\n", "\r").strip(),
        unicodedata.normalize("NFD", LIST),
        *(LIST.replace("\t", joint) for joint in (" ", "  ", "/", " / ", ",", ", ", ";", "\xa0")),
        LIST.replace("NNG", "nng\t0.0"),
        LIST.replace("\tNNG", ",,,,NNG,*,T,갓생,*,*,*,*"),
        '"쿠팡이츠",\n"갓생","NNG"\n,\n"삼성 SDS","NNP"',
        f"# 상표, 신조어\n#배민\n\n{LIST}\ufeff# more\n 쿠팡\u200b이츠\t # again\n삼성  SDS NNP",
    ],
    ids=lambda data: "",
)
def test_a_file_is_read_however_it_was_saved(tmp_path, data):
    assert read(tmp_path, data) == WORDS


@pytest.mark.parametrize("word", ["C#", "TCP/IP", "1,000원샵", "5 mm", "LG CNS"])
def test_a_name_is_not_mistaken_for_a_word_and_a_tag(word):
    assert UserDictionary.of([word]).entries == {(word, "NNP")}


def test_a_pair_is_taken_as_it_is():
    pairs = {"#맛집": "NNG", "봄, 여름": "NNP", "갤럭시 XR": "NNP"}
    assert UserDictionary.of(pairs).entries == UserDictionary.of(pairs.items()).entries
    assert UserDictionary.of(pairs).entries == set(pairs.items())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("갓생\tNOUN", "'NOUN' is not one of the tags NNP"),
        ("갓생/XYZ", "'XYZ' is not"),
        ("갓생 NPP", "'NPP' is not"),
        ("한테루 JKB", "'JKB' is not"),
        ("배민, 요기요", "'요기요' is not .* a word on each line"),
        ("갓생\tNNG\t좋은 삶", "more than a word and a tag"),
        (",NNG", "no word before it"),
        ("flex\tVV", "in Hangul"),
        ("가" * 101, "1 to 100 characters"),
        ("갓생".encode("cp949"), "save the file as UTF-8"),
    ],
    ids=lambda value: "",
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(GumunError, match=f"words.txt, line 2: .*{cause}"):
        read(tmp_path, b"GPT\n" + (line if isinstance(line, bytes) else line.encode()))


def test_what_is_no_list_of_words_is_refused(tmp_path):
    with pytest.raises(GumunError, match="check the path"):
        UserDictionary.read(tmp_path / "absent.txt")
    with pytest.raises(GumunError, match="as a list"):
        UserDictionary.of("쿠팡이츠")


def test_a_dictionary_is_a_value():
    assert not UserDictionary()
    assert UserDictionary.of(["쿠팡이츠", "삼성 SDS"]) | UserDictionary.of(["갓생/NNG"]) == WORDS
    assert {pickle.loads(pickle.dumps(WORDS))} == {WORDS}
    assert UserDictionary.from_json(json.loads(json.dumps(WORDS.to_json()))) == WORDS
    with pytest.raises(GumunError, match="upgrade"):
        UserDictionary.from_json({"version": 2})


@pytest.mark.parametrize(
    ("sentence", "words", "expected"),
    [
        ("쿠팡이츠로 시켰다", ["쿠팡", "이츠", "쿠팡이츠"], "쿠팡이츠/NNP+로/JKB "),
        ("에어팟프로를 샀다", ["에어팟프로"], "에어팟프로/NNP+를/JKO "),
        ("쿠팡이 빠르다", ["쿠팡"], "쿠팡/NNP+이/JKS "),
        ("갓생을 산다", ["갓생/NNG"], "갓생/NNG+을/JKO "),
        ("챗GPT는 빠르다", ["챗GPT"], "챗GPT/NNP+는/JX "),
        ("갤럭시S24를 샀다", ["갤럭시S24"], "갤럭시S24/NNP+를/JKO "),
        ("더 글로리를 봤다", ["더 글로리"], "더/NNP 글로리/NNP+를/JKO "),
        ("정말 킹받는다.", ["킹받다 VV"], " 킹받/VV+는다/EF"),
        ("오늘 멍때렸다.", ["멍때리다 VV"], " 멍때리/VV+었/EP+다/EF"),
        ("멍때린 날", ["멍때리 VV"], "멍때리/VV+ㄴ/ETM "),
        ("고양이·갓생이 좋다", ["고양", "갓생"], "고양이/NNG+·/SC+갓생/NNP+이/JKS "),
    ],
)
def test_a_word_is_kept_whole_and_what_follows_is_analysed(sentence, words, expected):
    assert expected in tagged(sentence, *words)


@pytest.mark.parametrize(
    ("sentence", "word"),
    [
        ("고양이가 잔다", "고양"),
        ("에어컨을 켰다", "에어"),
        ("카카오톡으로 보냈다", "카카오"),
        ("그는 가수지만 배우다", "수지"),
        ("AIDS는 병이다", "AI"),
        ("학생이 책을 읽는다", "이"),
        ("나는 집에 간다", "다"),
    ],
)
def test_a_short_word_tears_no_other(sentence, word):
    assert tagged(sentence, word) == tagged(sentence)


@pytest.mark.parametrize("tag", TAGS)
def test_every_tag_can_be_given(tag):
    assert tagged("뷁쉛꿿 뷁쉛꿔", f"뷁쉛꿿/{tag}", f"뷁쉛꿔/{tag}").count(f"/{tag}") == 2


def test_thousands_of_words_are_all_found_in_every_thread():
    chance = random.Random(0)
    words = sorted(
        {"".join(chance.choices("뷁쉛꿔뜗갉퓨", k=chance.randint(2, 6))) for _ in range(3000)}
    )
    dictionary, sentences = UserDictionary.of(words), [[f"{word}에서"] for word in words]
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(analyze, [sentences[:500], sentences[500:]], [dictionary] * 2)
    found = [word.morphemes for part in parts for [word] in part]
    assert found == [((word, "NNP"), ("에서", "JKB")) for word in words]


def test_no_text_is_lost_whatever_the_words():
    chance = random.Random(1)
    pieces = "이 를 고양 캘리 에듀 센터 가 수지 만 A 1 , 하 버린"

    def text(most):
        return "".join(chance.choices(pieces.split(), k=chance.randint(1, most)))

    for _ in range(10):
        words = [
            (" ".join(text(2) for _ in range(chance.choice((1, 1, 2)))), "NNP") for _ in range(12)
        ]
        sentences = [[text(4) for _ in range(4)] for _ in range(60)]
        analyses = analyze(sentences, UserDictionary.of(words))
        found = [[word.segmented.replace(SEPARATOR, "") for word in one] for one in analyses]
        assert found == sentences
