"""Personal data in text, metadata, ids and URLs, and takedowns by what was masked."""

import random
import uuid
from collections import Counter
from contextlib import chdir
from urllib.parse import quote

import pyarrow as pa
import pytest
from building import prose
from hypothesis import given, settings
from hypothesis import strategies as st

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.blocklist.matching import Blocklist
from gumun.corpus.blocklist.passages import fingerprints
from gumun.corpus.blocklist.requests import Request
from gumun.corpus.blocklist.urls import masked_url
from gumun.corpus.cleaning import cleaner
from gumun.corpus.cleaning.rules import clean_text
from gumun.corpus.formats.content import Document
from gumun.corpus.pii.masks import LATER_MASKS, mask_field, mask_identifiers, mask_table
from gumun.corpus.settings import Cleaning, Source

HOME = "대전광역시 서구 가상로 12-3 한빛아파트 101동 1203호"
# What is masked stands between « and ».
MASKED = {
    "[주소]": [
        f"청원인 주소: «{HOME}»",
        "저는 «서울 마포구 가상동 123-4 행복빌라 302호»에 삽니다.",
        "«경기도 성남시 분당구 가상로23번길 8, 105동 702호 (가상동, 한빛마을)»로 보내 주세요.",
        "«전남 담양군 가상면 가상리 산 12번지 가동 101호»",
        "피고인은 «부산 해운대구 가상대로 77, 1503호»에서 잠을 잤다.",
        "«인천 남동구 가상2동 55-1번지 B01호»입니다",
        "«한빛빌라 302호»에 삽니다.",
        "우리 집은 «한빛아파트 101동 1203호»예요.",
        "«세종특별자치시 가상3로 15 첫마을아파트 301-1204»",
        "«서울시 강남구 가상로 5길 10 래미안 블레스티지 201동 1502호»",
        "«서울특별시 관악구 가상길 9 2층 201호»로 이사했다.",
        "«대구 수성구 가상동 한빛타운 3동 402호»",
        "«광주 북구 가상로12 한빛APT 101동1203호»",
        "«제주 서귀포시 가상로 12(가상동) 한빛오피스텔 805호»",
        "집 주소는 «강원도 춘천시 가상길 12-3»입니다.",
    ],
    "[메신저]": [
        "카톡ID : «hong1234»",
        "카톡 «hong1234»로 연락 주세요",
        "카카오톡 아이디는 «gildong» 입니다",
        "문의는 텔레그램 «@hong_gd» 으로",
        "라인 ID: «hong.gd»",
        "LINE ID «hong77»",
        "인스타 DM «@hong.daily» 주세요",
        "ㅋㅌ «abc123» 문의",
        "카톡(«hong1234»)으로 주세요",
        "카톡 «gildong» 추가해 주세요",
        "디스코드: «hong#1234»",
        "kakao: «hong1234»",
        "LINE: «hong1234»",
        "첫 줄입니다.\n카톡: «hong1234»",
        "Kakao ID: «Hong1234»",
        "오픈채팅 https://open.kakao.com/o/«sAbC12de» 로 오세요",
        "상담은 t.me/«hong_gd» 에서",
    ],
    "[이메일]": ["신청은 https://example.org/a?to=«hong%40example.com» 에서 합니다."],
}
UNCHANGED = [
    "서울특별시 종로구 세종대로 209 정부서울청사",
    "사무실은 서울특별시 강남구 가상로28길 5, 303호에 있다.",
    "서울 중구 가상로 432 철도빌딩 211호",
    "서울특별시 관악구 관악로 1, 16동 444호 (신림동, 서울대학교)이다.",
    "대통령령 제1203호로 제정되어 관보 1523호에 실렸다.",
    "그 뒤로 8200호대 기관차가 다녔고, 아파트 1200호를 더 지었다.",
    "임대주택 3000호 공급 계획을 내놓았다.",
    "회의는 본관 3층 302호에서 열린다.",
    "텔레그램(Telegram)과 인스타그램 iOS 앱이 나왔다.",
    "카카오톡 PC버전과 카톡 API를 쓴다.",
    "온라인 RPG2000 게임과 생산 라인 A12를 멈췄다.",
    "코드의 line id 값과 inline: block 설정",
]


def clean(text, **settings):
    return clean_text(text, Cleaning(**settings), Counter())


@pytest.mark.parametrize(("mask", "text"), [(m, t) for m, texts in MASKED.items() for t in texts])
def test_addresses_and_messenger_ids_are_masked(mask, text):
    raw = text.replace("«", "").replace("»", "")
    assert clean(raw) == text[: text.index("«")] + mask + text[text.index("»") + 1 :]
    assert clean(raw, skip=(*LATER_MASKS, "mask.email")) == raw


@pytest.mark.parametrize("text", UNCHANGED)
def test_what_only_looks_like_them_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("template", "value", "other"),
    [
        ("a/b.jsonl#{}", "hong@example.com", "kim@example.com"),
        ("a/홍길동_{}.txt#1", "010-2345-6789", "010-2345-6780"),
        ("a/b#20240101-{}", "01023456789", "01023456780"),
        ("a/b#{}", "900101-1234567", "900101-1234568"),
        ("https://www.a.org/p?z=1&tel={}&a=2", "0212345678", "0212345679"),
        ("https://a.org/p?q={}", "010+2345+6789", "010+2345+6780"),
        ("https://a.org/p?q={}", "%2B82-10-2345-6789", "%2B82-10-2345-6780"),
        ("https://a.org/u/{}/7", "hong%40example.com", "kim%40example.com"),
        ("https://a.org/go?to=x%3Fm%3D{}", "hong%2540example.com", "kim%2540example.com"),
        ("https://a.org/map?q={}", quote(HOME), quote(HOME.replace("1203", "1204"))),
        ("https://blog.naver.com/PostView.naver?blogId={}&logNo=7", "01023456789", "01023456780"),
        ("https://a.org/p?kakao_id={}", "hong1234", "hong1235"),
        ("https://a.org/p?token={}", "s3cr3tT0ken", "s3cr3tT0kem"),
    ],
)
def test_a_masked_id_or_url_stays_distinct_and_is_matched_by_the_raw_one(template, value, other):
    raw, masked = template.format(value), mask_identifier(template.format(value))
    assert value[-7:] not in masked
    assert mask_identifier(masked) == masked != mask_identifier(template.format(other))
    if raw.startswith("https"):
        assert masked_url(masked) == masked_url(raw) != masked_url(template.format(other))


def test_a_document_s_url_loses_its_passwords_and_sessions():
    url = "https://kim:pw@a.org/view.do;jsessionid=A1B2.node1?pwd=1234&no=7&OC=kim&key=2019"
    assert mask_identifier(url) == "https://a.org/view.do?no=7&key=2019"
    assert masked_url(url) == masked_url("a.org/view.do?key=2019&no=7")


def test_ordinary_ids_and_urls_stay():
    rng = random.Random(0)
    for _ in range(500):
        n, day = rng.randrange(10**10), f"20{rng.randrange(25):02}{rng.randrange(1, 13):02}01"
        for value in (
            f"https://blog.naver.com/hong/22{n:010}",
            f"https://n.news.naver.com/article/001/00{n % 10**8:08}?sid=100",
            f"https://a.org/view.php?key={day}{n % 10**5:05}&hotel=02{n % 10**8:08}",
            f"https://a.org/{day[:4]}/01/02/{day}-{n % 10**4:04}-{n % 10**3}.html",
            f"https://youtube.com/watch?v=dQw4w9WgXcQ&t={n}",
            f"https://a.org/@hong.kim/logo@2x.png?id=17{n:011}",
            f"https://ko.wikipedia.org/wiki/{quote('서울_지하철_2호선')}",
            f"뉴스/a.jsonl#{uuid.UUID(int=rng.getrandbits(128))}",
            f"a/b.txt#010{n % 10**8:08}abcde",
            f"a/NWRW18{n % 10**8:08}.json#NWRW18{n % 10**8:08}.{n % 99}",
        ):
            assert mask_identifier(value) == value


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("memo", "공일공 이삼사오 육칠팔구", "[전화번호]"),
        ("writer", "01023456789", "[전화번호]"),
        ("tel", "0212345678", "[전화번호]"),
        ("계좌", "110123456789", "[계좌번호]"),
        ("kakao_id", "gildong", "[메신저]"),
        (
            "user",
            '{"mail": "a@b.org", "at": 1701011234567}',
            '{"mail": "[이메일]", "at": 1701011234567}',
        ),
        ("address", HOME, "[주소]"),
        ("created", "1701011234567", "1701011234567"),
        ("작성일", "1701011234567", "1701011234567"),
        ("date", "2024-01-02 10:20:30", "2024-01-02 10:20:30"),
    ],
)
def test_metadata_is_masked_by_its_name_and_value(name, value, masked):
    assert mask_field(name, value) == masked


def test_a_stored_fingerprint_matches_the_text_as_it_was_masked_then(tmp_path):
    passage = f"{prose(1, 8)} 전화는 [전화번호] 이고 주소는 {HOME} 입니다."
    text = f"{prose(2)} {passage.replace('[전화번호]', '010-2345-6789')}"
    stored = Request(texts=tuple(one._replace(beside="") for one in fingerprints(passage)))
    with chdir(tmp_path):
        [outcome] = cleaner.Cleaner.of("a", Source("a")).clean([Document(text, "a#1")], Counter())
    assert "[주소]" in outcome.text
    assert Blocklist.of([stored]).match([""] * 2, [""] * 2, [outcome.text, outcome.earlier]) == [
        {1}
    ]


def test_an_export_leaves_what_a_source_does_not_mask():
    row = {"id": "a#hong@example.com", "url": "", "text": f"010-2345-6789 {HOME}", "tel": None}
    table = pa.Table.from_pylist([row])
    assert mask_table(table, Cleaning(mask_personal_data=False).unmasked).to_pylist() == [row]
    skipping = Cleaning(skip=("mask.email", "mask.phone")).unmasked
    assert mask_table(table, skipping).to_pylist() == [row | {"text": "010-2345-6789 [주소]"}]


STEMS = ["a/b.jsonl#", "a/010-2345-6789#", "https://a.kr/?id=", "https://a.kr/?pin=", "a.kr/?tel="]
STEMS += ["https://a.kr/?key=", "https://t.me/", "a#kim@a.kr/", "https://a.kr/카톡id=", ""]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(STEMS), st.from_regex(r"[0-9]{0,11}|[0-9a]{16}", fullmatch=True))
    )
)
def test_a_batch_of_ids_is_masked_as_each_is_alone(parts):
    values = list(map("".join, parts))
    assert mask_identifiers(values) == list(map(mask_identifier, values))
