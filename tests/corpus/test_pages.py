import random

import pytest

from gumun.corpus.formats.page_text import page_text

MILL = "우리 마을 물레방아는 백 년 전에 세워졌다."
LONG = f"<p>{MILL * 8}</p>"
MENU = "<ul>" + '<li><a href="/">회사 소개</a></li>' * 9 + "</ul>"


@pytest.mark.parametrize("rest", ["", LONG])
@pytest.mark.parametrize(
    ("marked", "sentence"),
    [
        ("우리 가게는 <b>월요일</b>에 쉽니다.", "우리 가게는 월요일에 쉽니다."),
        ("도서관은 <time>3월 2일</time>부터\n 연다.", "도서관은 3월 2일부터 연다."),
        ("넓이는 10<sup>4</sup>m<sup>2</sup>이다.", "넓이는 10⁴m²이다."),
        ("값은 2<sup>0.5</sup>, 물은 H<sub>2</sub>O다.", "값은 2^0.5, 물은 H₂O다."),
        ("깃허브<sup>GitHub</sup>에 올린다.", "깃허브(GitHub)에 올린다."),
        ('비가 온다.<sup class="reference"><a href="#n">[1]</a></sup>', "비가 온다."),
        ("<ruby>漢<rp>(</rp><rt>한</rt><rp>)</rp></ruby>은 나라다.", "漢은 나라다."),
        (
            '<button>확인</button>과 <x-y class="share">공유</x-y>를 누른다.',
            "확인과 공유를 누른다.",
        ),
        ('<a href="/">자세한 것은 이 안내문</a>에 있다.', "자세한 것은 이 안내문에 있다."),
        ('값은<span style="display:none">숨김</span> <!-- 주석 -->&lt;b&gt;다.', "값은 <b>다."),
    ],
)
def test_a_sentence_is_whole(marked, sentence, rest):
    assert page_text(f"<body>{MENU}<p>{marked}</p>{rest}</body>").split("\n")[0] == sentence


@pytest.mark.parametrize(
    "page",
    [
        f'<table><tr><td><a href="/">처음</a></td><td><p>{MILL}</p></td></tr></table>',
        f"<table><tr><td>{MENU}<td><table><tr><td><font>{MILL}</table></table>",
        f'<form><div class="with-sidebar"><aside>광고입니다.</aside><p>{MILL}</div></form>',
        f'<p>{MILL}</p><div id="footerWrap">{LONG}</div><div class="cmt_list">{LONG}</div>',
        f"<div>쿠키를 씁니다.</div><main>{MILL}<nav>위로</nav></main>",
        f"<html><body>{MENU}</body></html>{'<font>' * 600}{MILL}",
        f'<div class="has-comments nav-open">{MILL}</div><footer>모두 저희 것입니다.</footer>',
        f"<nav>{MENU}<main><p>{MILL}</main>",
    ],
    ids=range(8),
)
def test_a_layout_gives_its_prose_alone(page):
    assert page_text(page) == MILL


def test_paragraphs_verse_rows_and_code_keep_their_shape():
    page = (
        f"{MENU}<div><h1>제목</h1><p>{MILL}</p><p>산에는<br>꽃 피네<br><br>꽃이 피네</p>"
        "<table><tr><th>이름<th>값<tr><td><a href=/>가</a><td>1</table>"
        "<pre><code>if a:\n    <b>b</b>()\n</code></pre></div>"
    )
    assert page_text(page) == (
        f"제목\n\n{MILL}\n\n산에는\n꽃 피네\n\n꽃이 피네\n\n이름\t값\n가\t1\n\n"
        "```\nif a:\n    b()\n```"
    )


def test_a_poem_with_no_stop_is_not_lost_to_a_sentence_elsewhere():
    poem = "산에는 꽃 피네\n꽃이 피네\n갈 봄 여름 없이\n꽃이 피네"
    page = f"<div>{poem.replace(chr(10), '<br>')}</div>{MENU}<div>{{}}</div>"
    assert page_text(page.format(f"<footer>{MILL}</footer>")) == poem
    assert page_text(page.format(MILL)).startswith(poem)


def test_any_nesting_of_inline_tags_leaves_a_sentence_as_it_is_and_no_soup_fails():
    rng = random.Random(0)
    inline = ["b", "i", "span", "font", "time", "a href=/", "mark", "abbr", "o:p", "label", "del"]
    others = ["p", "td", "tr", "table", "pre", "sup", "br", "nav", "main", "li", "script", "body"]

    def soup(tags):
        marks = ["", "", *(f"<{tag}>" for tag in tags), *(f"</{t.split()[0]}>" for t in tags)]
        return "".join(rng.choice(marks) + letter for letter in MILL)

    for _ in range(200):
        assert page_text(f"<p>{soup(inline)}</p>") == MILL
        assert set(page_text(soup(inline + others))) <= set(f"{MILL}\n\t()`")
    assert page_text("") == ""
