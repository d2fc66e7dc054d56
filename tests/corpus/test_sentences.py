import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gumun.base.boundaries.lines import read_lines
from gumun.base.errors import GumunError
from gumun.base.sentences import group_eojeols, sentence_spans, split_line
from gumun.base.text import eojeol_spans, normalize
from gumun.parsing.text import find_sentences

# A bar stands where a sentence ends.
UNPUNCTUATED = """
배송이 빨랐다| 포장도 꼼꼼했다| 다음에 또 살게요
방은 깨끗함| 주차는 불편함| 수건 좀 더 주세요
가격이 저렴함| 맛은 보통임| 재방문 의사 있음
직원분이 친절하셨어요| 위치도 좋네요| 또 오고 싶습니다
오늘 날씨가 참 좋네| 산책이나 할까| 날이 아깝다
밥 먹었니| 나는 아직 안 먹었어| 배고프다
어제 제주도에 다녀왔는데요| 바다가 정말 예쁘더라구요| 사진 보여 드릴게요
정말 재밌어용| 다음에 또 볼래용
국물이 진하다| 면도 쫄깃하다| 가격만 좀 비싸다.
디자인 예쁨| 가격 비쌈| 색이 사진과 다름| 반품 안 됨
냄새 남| 소리가 시끄러움| 침대는 편함| 화장실이 좁음| 다시 안 갈 것임
야 너 어디야| 나 지금 강남역이야| 빨리 와
감사합니다|잘 쓸게요
사랑합니다 고객님
좋아요 버튼을 눌러 주세요
불을 켰다 껐다 했어요
왔다 갔다 하느라 힘들었다
문을 열자 바람이 들어왔어요
우리 동네 식당은 철수네 가게보다 싸요
그는 변호사로 활동하다 정치에 입문하였다.
해군은 천안함 피격 이후 관세요건과 피해요인을 살폈다.
이 함수는 값을 반환합니다 (없으면 0).
생각보다 방이 넓고 바다 전망이 좋아서 날마다 창가에 앉아 있었다
집에만 있다 보니 살이 쪘어요
밥을 먹다 보니 시간이 다 갔다
집에 가다 말고 친구를 만났다
처음 해 보는 게임 치고는 마음 편하게 즐겼다
조식 포함 가격이라 따로 결제할 필요 없어요
정말 맛있다 싶어서 하나 더 샀다
재밌다 해서 봤는데 별로였다
한국 영화 산업의 미래를 보여 주는 최고 작품
먹어 보지 않고는 알 수 없는 맛이에요
"""
EMOTICONS = """
진짜 웃겨요 ㅋㅋㅋ| 또 볼래요 ^^| 최고다 👍
맛있어요:)| 또 올게요
너무 슬펐다 ㅠ_ㅠ| 눈물이 났다
잘 먹었습니다~| 번창하세요~
재밌어요ㅋㅋ|또 볼게요
잘 받았어요❤️|감사합니다
ㅋㅋㅋ 이거 진짜 ㅋㅋ 웃기다
노선은 캐나다 ~ 미국 구간이다.
캐나다~미국 노선과 우간다 ~ 케냐 노선이 있다.
정말 좋았다...| 다시 보고 싶다
그런데... 배우가... 너무 어색했다
"""
NOTES = """
이 다리는 1973년에 놓였다.[3]| 길이는 660미터이다.
이 다리는 1973년에 놓였다.[3][주 1]|길이는 660미터이다.
이 다리는 1973년에 놓였다. [12]| 길이는 660미터이다.[출처 필요]| 폭은 좁다.
이 다리는 1973년에 놓였다[3].| 길이는 660미터이다.1)| 폭은 좁다.²| 차가 많다.
놓였다.[가]| 길이는 길다.[note 1]| 폭은 좁다.[3]:12| 차가 많다.(김철수, 2019)| 낡았다.
정한다.| <신설 2019.1.15>| 다만, 예외로 한다.| 〈개정 2019·1·15〉| ② 다음과 같다.
다리[1]는 1973년[2] 놓였다.
다음과 같이 정한다.| <개정 2019. 1. 15.>
다음과 같이 정한다.|<개정 2008. 2. 29., 2019. 1. 15.>| ② 장관은 이를 고시한다.
이를 고시한다.| [전문개정 2011. 3. 29.] [제목개정 2012. 1. 1.]
이를 고시한다.| [제5조에서 이동 <2010. 3. 4.>]
삭제 <2005. 4. 15.>
부칙 <법률 제4401호, 1969. 12. 4.> 이 법은 2020. 3. 1. 시행한다.
"""
QUOTATIONS = """
문을 닫았다.| 하고 싶은 말이 많았다.
문을 닫았다.| 하는 수 없이 돌아왔다.| 하던 일을 마저 했다.
추모식이 열렸다.| 고 김수환 추기경을 기렸다.
오래 앉아 있었다.| 등이 너무 아팠다.
일을 끝냈다.| 하고 보니 생각보다 쉬웠다.
계약을 맺는다.| 을은 갑에게 대금을 준다.
비가 오겠다. 하고 생각했다.
이게 뭐지? 하는 생각이 들었다.
그는 "비가 온다." 하고 말했다.
"문을 닫아라."| 하고 싶은 말은 그뿐이었다.
그는 '19년에 입사했다.| 지금은 팀장이다.| '23년에 승진했다.
그는 ‘19년에 입사했다.| 지금은 팀장이다.| ’23년에 승진했다.
'98 월드컵이 열렸다.| 그는 '최고'였다.| 모두 놀랐다.
그는 ‹봄이 온다. 꽃이 핀다› 를 불렀다.
그는 «봄이 온다. 꽃이 핀다»와 <누구냐? 너는!> 등을 불렀다.
그는 ≪봄이 온다. 꽃이 핀다≫ 를 불렀다.
그는 “봄이 온다. 꽃이 핀다“를 불렀다.| 나는 “좋다“고 했다.
【봄이 온다. 꽃이 핀다】 공연이 열렸다.
영화 《누구냐?》 개봉이 미뤄졌다.
그는 “친구가 ‘비가 온다. 춥다.’라고 했다. 정말이다.”라고 말했다.| 나는 웃었다.
그는 “친구가 “비가 온다. 춥다.”라고 했다. 정말이다.”라고 말했다.
그는 "친구가 "비가 온다. 춥다."라고 했다. 정말이다."라고 말했다.
그는 “비가 온다. 춥다"고 말했다.| 나는 "그래"라고 했다.
그가 물었다.| "어디 가니?"| "집에 간다."| 나는 답했다.
그가 물었다.|"어디 가니?"|나는 웃었다.
그는 "비가 온다고 했다.| 나는 "그래"라고 했다.
화면은 27" 크기다.| 작은 것은 24" 크기다.
값이 올랐다.| (작년(2020년)에는 내렸다. 올해는 다르다.)| 그래서 안 샀다.
값이 올랐다(작년에는 내렸다.)| 그래서 안 샀다.
천재(?) 소년이 나타났다.
a < b 이다.| 그리고 c > d 이다.
I don't know.| It's fine.
"""
PERIODS = """
영화가 끝났다.|관객은 조용했다.
정말 재밌나요?|저는 별로였어요!|3점 드립니다.
준비물은 가. 신분증 나. 도장 이다.
준비물은 가. 신분증 나. 도장 다. 사진 라. 통장이다.| 꼭 챙긴다.
다. 신분증을 낸다.| 라. 도장을 찍는다.
준비물은 ①. 신분증 ②. 도장이다.
정말 좋다.|OST도 좋다.|iPhone으로 봤다.
보기는 ㄱ. 사과 ㄴ. 배 이다.
순서는 1. 접수 2. 심사 3. 발표이다.
이제 집에 가.| 나도 곧 갈게.
한.미 정상은 시.도지사와 3.1운동 기념식에 갔다.
서울.경기.인천 지역에서 국어.영어.수학 시험을 봤다.
최고의 영화.|다시 보고 싶다.
보고서.hwp 파일을 네이버.com 에서 받았다.
주소는 https://example.org/끝났다.관객은?쪽=1 이다.
"""
CASES = (UNPUNCTUATED + EMOTICONS + NOTES + QUOTATIONS + PERIODS).split("\n")
PIECES = [
    "좋았다",
    "가",
    "요",
    "함",
    "ㅋ",
    "A",
    "3",
    "[1]",
    "❤️",
    "\u1100\u1161",
    "\u0301",
    "\u200b",
]
TEXTS = st.lists(st.sampled_from([*PIECES, *".?!~\"'“”()<>,^  \t\n"]) | st.characters()).map(
    "".join
)


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize("case", [case for case in CASES if case])
def test_sentences_end_where_a_reader_would_end_them(case):
    text, expected = case.replace("|", ""), [part.strip() for part in case.split("|")]
    assert sentences(text) == expected
    assert split_line(normalize(text)) == list(map(normalize, expected))
    typed = unicodedata.normalize("NFD", text).replace(" ", " \xa0").replace("다", "\u200b다")
    assert [" ".join(normalize(one).split()) for one in sentences(typed)] == split_line(
        normalize(text)
    )


@given(TEXTS)
def test_eojeols_hold_every_visible_character_once_and_in_order(text):
    spans = [span for line in read_lines(text) for own in group_eojeols(line) for span in own]
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(eojeol_spans(text, a, b) == [(a, b)] for a, b in spans)
    visible = "".join(normalize(text[a:b]) for a, b in eojeol_spans(text))
    assert "".join(normalize(text[a:b]) for a, b in spans) == visible


@given(TEXTS)
def test_the_corpus_and_the_parser_split_alike(text):
    lines = (" ".join(line.split()) for line in normalize(text).split("\n"))
    expected = [sentence for line in lines if line for sentence in split_line(line)]
    assert [" ".join(normalize(one).split()) for one in sentences(text)] == expected


def test_a_line_with_no_end_in_reach_is_refused_without_reading_on():
    with pytest.raises(GumunError, match="up to 6,004 eojeols"):
        find_sentences("사과와 " * 6000 + "배를 샀다. 집에 갔다.", split=True)
    assert len(find_sentences("배를 샀다. " * 6000, split=True)) == 6000
