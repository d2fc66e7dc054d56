from collections import Counter

import pytest
from building import Builder, prose, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

from gumun.base.errors import GumunError
from gumun.corpus.cleaning.cuts import Tally
from gumun.corpus.cleaning.filters import judge
from gumun.corpus.cleaning.rules import ORDER, Cut, clean_text, clean_texts
from gumun.corpus.cleaning.structure import flatten, tidy
from gumun.corpus.prefilter import scanner
from gumun.corpus.settings import RULES, Cleaning, Source
from gumun.corpus.storage.decisions import read_rejects

WIKI = "wikiextractor"
PARAGRAPH = "이 문단은 휴대전화용 화면에 한 번 더 실려 있어서 두 번 읽힌다. " * 3 + "끝이다."


def clean(text, wiki=False, **changes):
    return clean_text(text, Cleaning(**changes), Counter(), markup=WIKI * wiki)


@pytest.mark.parametrize(
    "text",
    [
        "10000원 2000년 좋다ㅋㅋㅋㅋ ㅋ",
        "영화 <기생충>과 <The Wall>을 보았다.",
        "ISBN 978-89-1234-567-8, 1998-2004-2010년, 15000000000원",
        "가격은 1,250,000원이고 날짜는 2020-03-01이다.",
        "저작권법은 무단 복제를 금지하고 있다고 그는 말했다.",
        "기다려주세요. ;)",
        "void main(){ if (a[[0]]) { f(1, ); }}",
        "(재밌어요 ;) 또 볼래요)",
        "빈칸 ( )에 쉼표(,)나 괄호()를 넣고 print()를 부른다.",
        "템플릿에는 {{ name }}이라고 쓴다. ''정말''이다.",
        "formula_1 = y ~ x 라고 적는다.",
        "개요.\n역사.\n이유는 다음과 같다.",
        "네.\n정말요?\n네.",
        "제3조를 삭제한다. 바부르─무굴 제국의 창시자─가 왔다.",
        "특허 10-2019-0123456, 10-2020-0012345호",
        "바코드 8801234567893",
        "우유 8801234567893 한 통",
        "주문번호 240315-1234567",
        "송장번호: 6889-1234-56789",
        "9011-9111-9112-9012편성",
        "1111 0100 0010 0100",
        "1010101010101재밌네영",
        "menuId=MDC0201010105",
        "프리미어리그 2010-112010-11 우승",
        "0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9를 차례로",
        "날짜는 02/03/2019 1시, 원주율은 3.0102345678이다.",
        "이 공사 일이 이 사이 오 일이 걸렸다.",
        "등기우편(12345-0678-9012)",
        "우체국 택배 6889-1234-56789, 보낸 번호는 12345-0678-9012",
        "저는 **시 **동에 사는 주민입니다.",
        "**시에 사는 김**입니다. 별점은 *다섯* 개",
        "그는 `봄날'과 `겨울밤'을 발표했다. ``가을''과 ``여름''도 썼다.",
        "- 어디 가니?\n- 학교에.\n* 주의\n# 1. 교실 (낮)\n| 가 | 나 |",
        "=== 최고다. ===",
        "{{이름}}님께 [[공지]]를 보냅니다. 줄은 <br> 태그로 바꾼다.",
        "▶ 정부는 새 방송 채널을 내년에 허가하기로 했다.",
        "▶ 신청 방법: 누리집에서 앱 다운로드",
        "제품을 협찬받아 작성한 리뷰인데 발림성 좋고 촉촉해서 만족",
        "그 메일은 아이폰에서 보냄",
        "그를 취재한 사람은 누구일까. 바로 홍길동 기자",
        "☞ 구독자가 늘자 제보도 많아졌습니다",
        "https://example.com/watch?v=abc123대박이다",
        "자바스크립트를 지원하지 않는 환경도 생각해야 합니다.",
        "“로그인.”\n그가 말했다.\n\n* * *\n\n......\n날이 밝았다.",
        "“왜 왔소?”\n“잘 모르겠는데요.”\n“어디 가오?”\n“잘 모르겠는데요.”",
        "강가에서\n\n그 곳이 자꾸만 생각이 난다\n    물소리 따라\n\n그 곳이 자꾸만 생각이 난다",
        "좋은 날\n~~~\n놀러 가자\n~~~",
        "쓰는 도구\n- 리액트 라우터\n- Create React App",
    ],
)
def test_ordinary_text_is_untouched(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("서울()은 수도다.", "서울은 수도다."),
        ("\x1b[1;32m고도\x1b[0m [15000m]", "고도 [15000m]"),
        ("보테프(, 1848년(음력) ~ )는", "보테프(1848년(음력) ~ )는"),
        ("지미 카터(, 1924년 ~ )는", "지미 카터(1924년 ~ )는"),
        ('&lt;templatestyles src="a.css"/&gt;본문이다.', "본문이다."),
        ("{{정보|a={{b}}}}[[서울|수도]]는 '''크다'''.", "수도는 크다."),
        ("# 제목\n**굵은** [링크](https://a.kr) :func:`len`\\ 을", "제목\n굵은 링크 len을"),
        ("본문이다.\n무단 전재 및 재배포 금지\n로그인 | 회원가입", "본문이다."),
    ],
)
def test_residue_and_boilerplate_go(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    ("number", "mask"),
    [
        ("900101-1234567", "주민번호"),
        ("010-1234-5678", "전화번호"),
        ("01012345678", "전화번호"),
        ("+82 10 1234 5678", "전화번호"),
        ("０１０-１２３４-５６７８", "전화번호"),
        ("010-<b>1234</b>-5678", "전화번호"),
        ("4111-1111-1111-1111", "카드번호"),
        ("110-123-456789", "계좌번호"),
        ("공일공 이삼사오 육칠팔구", "전화번호"),
        ("영일영-2345-육칠팔구", "전화번호"),
        ("공하나공에 둘셋넷오에 육칠팔구", "전화번호"),
        ("공이 삼사오 육칠팔구", "전화번호"),
        ("010/2345/6789", "전화번호"),
        ("02/345/6789", "전화번호"),
        ("010_2345_6789", "전화번호"),
        ("010ㅡ2345ㅡ6789", "전화번호"),
        ("010~2345~6789", "전화번호"),
        ("010,2345,6789", "전화번호"),
        ("0 1 0 2 3 4 5 6 7 8 9", "전화번호"),
        ("O1O-2345-6789", "전화번호"),
        ("⓪①⓪-②③④⑤-⑥⑦⑧⑨", "전화번호"),
        ("구공공일공일-일이삼사오육칠", "주민번호"),
        ("900101/1234567", "주민번호"),
        ("900101-1******", "주민번호"),
        ("9001011234567", "주민번호"),
        ("4111 1111 1111 1111", "카드번호"),
        ("hong 골뱅이 naver 닷 com", "이메일"),
        ("hong[at]example[dot]co[dot]kr", "이메일"),
        ("hong@네이버.com", "이메일"),
        ("hong.gd@example.co.kr", "이메일"),
    ],
)
def test_personal_data_is_masked(number, mask):
    assert clean(f"여기 {number}로 보내요") == f"여기 [{mask}]로 보내요"


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("1.010-2345-6789", "1.[전화번호]"),
        ("번호는 공일공이삼사오육칠팔구이고", "번호는 [전화번호]이고"),
        ("예약번호 010-2345-6789", "예약번호 [전화번호]"),
        ("TEL0223456789", "TEL[전화번호]"),
        ("주민등록번호 8801234567893", "주민등록번호 [주민번호]"),
        ("국민은행\n12345678901234", "국민은행\n[계좌번호]"),
    ],
)
def test_a_number_s_context_decides(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    ("rule", "text", "cleaned"),
    [
        ("formula", "첫째다. formula_1은 공간이다. 셋째다.", "첫째다. 셋째다."),
        ("scrap", "그렇다. 이 경우, 내적 구조는\n가 된다. 끝이다.", "그렇다. \n끝이다."),
        ("lead_in", "낙랑은 다음을 가리킨다.", ""),
        (
            "lead_in",
            "항구다. 구역은 다음과 같다.\n역사.\n다음 해에 열었다.",
            "항구다.\n역사.\n다음 해에 열었다.",
        ),
        (
            "empty_heading",
            "도시이다.\n인구.\n개요.\n오래되었다.\n같이 보기.",
            "도시이다.\n개요.\n오래되었다.",
        ),
        ("empty_heading", "## 총칙\n### 목적\n정한다.\n### 정의\n## 끝", "총칙\n목적\n정한다."),
        ("empty_brackets", "삼마지(\n,\n,\n)는\n마음이다.", "삼마지는 마음이다."),
        (
            "empty_brackets",
            "BTS()와 연맹(聯盟, , KWBL, )은 main()을",
            "BTS와 연맹(聯盟, KWBL)은 main()을",
        ),
        ("statute_note", "정한다. <개정 2005.4.15, 2019. 1. 15.>\n[본조신설 2008.2.29]", "정한다."),
        ("statute_note", "1\\. 삭제 <2021.3.30>\n**②** 삭제 <2019.3.14>\n남는다.", "남는다."),
        (
            "box_table",
            "표다.\n ┌─┬─┐\n\n │가│첫│\n │ │줄│\n ├─┼─┤\n │나│끝│\n └─┴─┘",
            "표다.\n가 | 첫 줄\n나 | 끝",
        ),
        ("repeated_line", f"{PARAGRAPH}\n\n{PARAGRAPH}\n둘째다.", f"{PARAGRAPH}\n\n둘째다."),
        ("signature", "오늘 경기 재밌었다 - dc official App", "오늘 경기 재밌었다"),
        ("signature", "내일 뵙겠습니다.\n\n나의 iPhone에서 보냄", "내일 뵙겠습니다."),
        ("signature", "동감이에요 [가상 앱에서 작성됨]", "동감이에요"),
        (
            "byline",
            "축제 열린다 (대전=가상뉴스) 홍길동 기자 = 비가 왔다.",
            "축제 열린다 비가 왔다.",
        ),
        (
            "affiliate",
            "체험단 리뷰입니다 햇빛이 강해서 샀는데 좋았어요",
            "햇빛이 강해서 샀는데 좋았어요",
        ),
        ("affiliate", "향이 좋아요 제품을 제공받아 작성했어요 또 살래요", "향이 좋아요 또 살래요"),
        ("markup", "넓이는 10<sup>4</sup>제곱미터, H<sub>2</sub>O", "넓이는 10⁴제곱미터, H₂O"),
        ("markup", "<p>첫째다.<br>\n둘째다.</p><p>셋째다.</p>", "첫째다.\n둘째다.\n\n셋째다."),
        ("boilerplate", "  첫째다.\n  ▶ 채널 구독하기\n  둘째다.", "첫째다.\n  둘째다."),
        ("markup", "<b>굵다</b>", "굵다"),
        ("boilerplate", "본문이다.\n공유하기", "본문이다."),
        ("byline", "(서울=한빛) 김철수 기자 = 비가 왔다. 이영희 기자", "비가 왔다."),
        ("copyright", "비가 왔다. 사진의 무단 전재는 법적 책임을 집니다.", "비가 왔다."),
        ("affiliate", "좋아요. 이 글은 제품을 제공받아 작성했습니다. 끝!", "좋아요. 끝!"),
    ],
)
def test_each_rule_cuts_under_its_name_and_can_be_turned_off_alone(rule, text, cleaned):
    counts, cuts = Counter(), []
    wiki = rule in ("formula", "scrap", "lead_in", "empty_brackets") or "같이 보기" in text
    result = clean_text(text, Cleaning(), counts, markup=WIKI * wiki, cuts=cuts)
    assert result == tidy(cleaned)
    assert counts[f"cut_bytes.{rule}"] > 0 and rule in {cut.rule for cut in cuts}
    cut = sum(count for name, count in counts.items() if name.startswith("cut_bytes."))
    assert cut == len(tidy(text).encode()) - len(result.encode())
    assert clean(text, wiki, skip=(rule,)) != result


def test_a_wiki_s_plainest_leftovers_go_from_any_source():
    assert clean("길(Gil)\n은 도로이다.", wiki=True) == "길(Gil)은 도로이다."
    assert clean("낙랑은 다음을 가리킨다.") == ""
    assert clean("삼마지(\n,\n,\n)는 마음이다. formula_1가 크다.") == "삼마지는 마음이다."


def test_the_switches_turn_off_their_rules():
    text = "<b>서울()</b> 010-2345-6789 <개정 2005.4.15>\n공유하기\n김철수 기자"
    off = dict.fromkeys(["strip_markup", "drop_boilerplate", "mask_personal_data", "drop_junk"])
    assert clean(text, **off) == text
    assert clean("010-2345-6789 a@b.kr", skip=("mask.email",)) == "[전화번호] a@b.kr"
    assert {rule.name for rule in ORDER} - set(RULES) == {"mask"}
    with pytest.raises(GumunError, match="no rule is named bylines"):
        Cleaning(skip=("bylines",))


def test_no_cut_holds_a_personal_value():
    cuts, counts = [], Counter()
    text = "<!-- 010-<b>2345</b>-6789 a&#64;b.kr -->연락은 010-9876-5432로\n홍길동 기자 hong@b.kr"
    clean_text(text, Cleaning(skip=("mask.email",)), counts, cuts=cuts)
    assert Cut("mask.phone", "연락은 [전화번호]로\n홍길동 기자 [이메일]") in cuts
    assert [cut.text for cut in cuts if cut.rule != "mask.phone"] == [
        "<!-- [전화번호] [이메일] -->",
        "홍길동 기자 [이메일]",
    ]


PIECES = st.lists(
    st.sampled_from(
        [
            "\n",
            "\n",
            "\n",
            " ",
            " ",
            "(",
            ")",
            ", ",
            ";",
            ".",
            "서울",
            "은 ",
            "가 된다.",
            "formula_1",
            "개요.",
            "는 다음을 가리킨다.",
            "## ",
            "== ",
            "<b>",
            "{{",
            "}}",
            "[[",
            "]]",
            "&lt;",
            "**",
            "`",
            "삭제 ",
            "<2005.4.15>",
            "<개정 2005.4.15>",
            "│",
            "┐",
            "김철수 기자",
            " = ",
            "[한빛] ",
            "ⓒ",
            "무단 전재 금지",
            "로그인",
            "이 글은 ",
            "협찬",
            "사진=",
            "010-",
            "2345-",
            "6789",
            "공일공",
            "a@b.kr",
            "http://a.kr",
            "----",
            "😀",
            "\n\n",
            "\n  ",
            "```",
            "▶ 구독",
            " - dc App",
            "](./a)",
        ]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(PIECES, st.sampled_from(["", "markdown", WIKI]))
def test_a_gate_hides_nothing_from_its_rule(text, markup):
    text = flatten(tidy(text)) if markup == WIKI else tidy(text)
    held = scanner(*(rule.gate for rule in ORDER))(text.encode())
    for number, rule in enumerate(ORDER):
        assert number in held or rule.apply(text, Tally(markup, Counter(), [])) == text, rule.name


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=5), st.booleans())
def test_a_text_fares_in_a_batch_as_it_does_alone(texts, wiki):
    cleaned = clean_texts(texts, Cleaning(), Counter(), markup=[WIKI * wiki] * len(texts))
    assert cleaned == [clean(text, wiki) for text in texts]
    assert not any(character < "\t" for text in cleaned for character in text)
    reasons, scores = judge(cleaned, Cleaning())
    for row, text in enumerate(cleaned):
        alone = judge([text], Cleaning())
        assert alone.reasons == [reasons[row]]
        assert all(alone.scores[name][0] == scores[name][row] for name in scores)


CODE = "```py\ndef f(a):\n\tif a:  # <b>참</b> **이면**\n\t\treturn {\n\t\t}\n\n\n  }\n  }\n```"


@pytest.mark.parametrize("markup", ["", "markdown", "plain"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_fenced_code_comes_through_as_it_was_but_for_personal_data(markup, line_break):
    page = f"함수를 만든다.\n\n{CODE}\n공유하기\n\n\n끝이다.  \n  ~~~sh\n  mail a@b.kr\n  ~~~"
    cleaned = clean_text(page.replace("\n", line_break), Cleaning(), Counter(), markup=markup)
    assert cleaned == f"함수를 만든다.\n\n{CODE}\n\n끝이다.\n  ~~~sh\n  mail [이메일]\n  ~~~"
    long = "짧은 설명이다.\n```\n" + "print(value)\n" * 99 + "```"
    assert judge([long], Cleaning()).reasons == [None]


def test_markdown_loses_its_marks_and_keeps_its_words():
    page = (
        "---\ntitle: 첫걸음\ndate: 2024\n---\n<Intro>\n\n## 설치 {/*install*/}\n\n"
        "**`<b>` 태그**와 [안내](guide.md)를 *꼭* 본다.\n![그림](a.png)\n- 하나\n  - 둘\n\n"
        "| 이름 | 뜻 |\n|---|---|\n| <The Wall> | `a * b * c` |\n\n</Intro>"
    )
    assert clean(page) == (
        "첫걸음\n\n설치\n\n<b> 태그와 안내를 꼭 본다.\n- 하나\n  - 둘\n\n"
        "| 이름 | 뜻 |\n|---|---|\n| <The Wall> | a * b * c |"
    )
    said = "부모에서 자식으로 값이 흘러가는 모습을 그린 그림."
    assert (
        clean(f'![{said}](./a.png)\n<Diagram name="a" alt="{said}">\n</Diagram>')
        == f"{said}\n{said}"
    )
    assert clean_text("**굵다**", Cleaning(), Counter(), markup="markdown") == "굵다"
    assert clean_text("<b>굵다</b>", Cleaning(), Counter(), markup="plain") == "<b>굵다</b>"


def test_each_drop_has_its_reason():
    reasons = {
        "": "empty",
        "굿": None,
        "깨진 \ufffd\ufffd 글": "garbled",
        "Only English here, 끝": "not_korean",
        "표 " + "1 | 2 | " * 40: "symbols",
        "사세요 지금 당장 " * 30: "repetitive",
        "최고ㅋㅋㅋㅋㅋㅋ!!!": None,
        "재밌다" + "~" * 300: None,
        "대박이다 https://example.com/" + "watch" * 30: None,
        prose(0, 500): None,
    }
    assert judge(list(reasons), Cleaning()).reasons == list(reasons.values())


def test_rejects_are_counted_and_sampled_by_a_source_s_own_thresholds(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [prose(0), "English only", "짧은 글"])
    strict = Source(str(path), cleaning=Cleaning(min_characters=10))
    built = Builder(tmp_path).build({"lax": Source(str(path)), "strict": strict})
    assert built.cleaned["lax"]["dropped"] == {"not_korean": 1}
    assert [(r.reason, r.text) for r in read_rejects(built.clean / "strict")] == [
        ("not_korean", "English only"),
        ("too_short", "짧은 글"),
    ]


@pytest.mark.parametrize(("texts", "message"), [([], "holds no text"), (["abc"], "dropped every")])
def test_a_source_that_gives_nothing_says_why(tmp_path, texts, message):
    with pytest.raises(GumunError, match=message):
        Builder(tmp_path).build({"a": Source(str(write_jsonl(tmp_path / "a.jsonl", texts)))})


def test_a_long_statute_may_repeat_its_formulas_but_a_loop_goes():
    line = (
        "제{0}조 별표 {0}의 개정규정은 이 영의 시행일부터 그 해의 말일까지 세관에 수입신고하는 "
        "물품에 대해서만 적용하고, 그 전에 신고한 물품은 모두 종전의 규정에 따른다."
    )
    statute = "\n".join(line.format(number) for number in range(200))
    loop = " ".join(["같은 말을 끝없이 되풀이한다"] * 2000)
    assert judge([statute, loop], Cleaning()).reasons == [None, "repetitive"]


def test_a_gloss_that_gives_examples_is_no_list():
    examples = (
        "태양광 발전, 풍력 발전, 지열 난방, 조력 발전, 바이오 가스, 수소 연료, 파력, 소수력, 태양열"
    )
    texts = [f"재생 에너지(Renewable energy)\n{examples} 등", examples]
    assert judge(texts, Cleaning()).reasons == [None, "list"]
