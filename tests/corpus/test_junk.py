import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from building import ROOT, Builder, prose, write_jsonl

from gumun.base.errors import GumunError
from gumun.corpus.cleaning import filters
from gumun.corpus.cleaning.junk.spam import undisguise
from gumun.corpus.cleaning.rules import clean_texts
from gumun.corpus.settings import Cleaning, Source

JUNK = Cleaning(min_order_score=-0.1)
ARTICLE = (
    "한국은행은 물가 상승세가 둔화하고 있지만 가계 부채가 여전히 빠르게 늘고 있다며 기준금리를 "
    "그대로 두기로 했다. 시장에서는 이르면 내년 봄에 첫 인하가 있을 것으로 내다본다."
)
# Each kind, and a setting that lets it through.
KINDS = [
    ("gambling_spam", "ㅋㅏ지노 바.카.라 첫충 30% 지금 가입하세요", {"max_spam_score": 50}),
    ("loan_spam", "무직자 당일 대출 누구나 가능합니다. 카톡 cash24", {"max_spam_score": 50}),
    ("adult_spam", "출 장 안 마 미녀 관리사가 24시 기다립니다", {"max_spam_score": 50}),
    (
        "keyword_stuffing",
        "부천 치과 찾으세요? 부천 치과 가격과 부천 치과 후기는 부천 치과 상담에서! 부천 치과 오"
        "세요.",
        {"max_keyword_share": 1},
    ),
    ("list", "정치 | 경제 | 사회 | 국제 | 문화 | 스포츠", {"min_inflected_share": 0}),
    ("spun", " ".join(random.Random(0).sample(ARTICLE.split(), 24)), {"min_order_score": -3}),
]


def judge(texts, settings):
    return filters.judge(texts, settings).reasons


@pytest.mark.parametrize(("reason", "text", "lax"), KINDS)
def test_each_kind_goes_by_its_own_threshold(reason, text, lax):
    assert judge([ARTICLE, text, ""], JUNK) == [None, reason, "empty"]
    for change in {"drop_junk": False}, lax, {"skip": (reason,)}:
        assert judge([text], replace(JUNK, **change)) != [reason]
    assert judge([text], Cleaning()) == [None if reason == "spun" else reason]


def test_the_development_set_s_good_documents_stay_whole_and_its_junk_goes():
    lines = (ROOT / "benchmarks/corpus_junk_dev.jsonl").read_bytes().splitlines()
    rows = list(map(json.loads, lines))
    texts = clean_texts([row["text"] for row in rows], JUNK, Counter())
    dropped = []
    verdicts = judge(texts, Cleaning()), judge(texts, JUNK)
    for row, text, reason, if_asked in zip(rows, texts, *verdicts, strict=True):
        if row["kind"] in ("good", "notice"):
            assert (text, reason) == (row.get("keep", row["text"]), None)
        else:
            dropped.append(bool(if_asked if row["kind"] in ("spun", "shuffled") else reason))
    assert sum(dropped) > 0.9 * len(dropped)


def test_a_menu_at_its_head_does_not_condemn_a_long_article():
    menu = "\n".join(["정치", "경제", "사회", "국제", "문화", "스포츠"] * 15)
    body = "\n".join(f"{number}일 {ARTICLE}" for number in range(3))
    assert judge([f"{menu}\n{body}"], replace(JUNK, skip=("repetitive",))) == [None]


@pytest.mark.parametrize("text", ["ㅋㅏㅈㅣ노", "ㅋr지노", "카.지.노", "카1지♥노", "카 지 노"])
def test_disguises_come_off(text):
    assert undisguise(f"좋은 {text} 간다") == "좋은 카지노 간다"


def test_text_unlike_the_trusted_is_dropped_and_an_edit_is_seen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trusted = write_jsonl(tmp_path / "good.jsonl", [prose(seed) for seed in range(200)])
    path = write_jsonl(tmp_path / "a.jsonl", [prose(999), ARTICLE])
    cleaning = Cleaning(trusted_text="good.jsonl")
    assert cleaning.resolved().own_files() == [str(trusted)]
    sources, builder = {"a": Source(str(path), cleaning=cleaning)}, Builder(tmp_path)
    assert builder.build(sources).texts == [prose(999)]
    assert builder.cleaned["a"]["dropped"] == {"untrusted": 1}
    write_jsonl(trusted, [f"{seed} {ARTICLE}" for seed in range(300)])
    assert builder.build(sources).texts == [ARTICLE]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (ARTICLE.encode(), "at least"), (ARTICLE.encode("cp949"), "UTF-8")],
)
def test_trusted_text_that_cannot_serve_is_refused(tmp_path, content, message):
    path = tmp_path / "good.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(GumunError, match=message):
        judge([ARTICLE], Cleaning(trusted_text=str(path)))
