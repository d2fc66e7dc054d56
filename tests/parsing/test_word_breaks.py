"""Raw text is cut into words as the treebank cuts it."""

import random
import unicodedata
from dataclasses import replace

import conllu
import pytest
from building import FP32

from gumun import Parser
from gumun.parsing.evaluation.scores import attachment_scores, raw_text_scores
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    TrainingSettings,
)
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.conllu import format_conllu, read_conllu
from gumun.parsing.treebanks.tree import Report, Tree
from gumun.parsing.word_breaks import NO_BREAKS, WordBreaks

CUT = [
    "비가 온다|.",
    "사과|, 배를 샀다|.",
    "서울|(|수도|)|에 간다|!",
    "값은 1,500원이다|.",
    "키가 1.5배 컸다|.",
    '"|좋다|"|고 했니|?',
    "3,000명|, 2.5톤이 왔다|.",
    "부산|(|항구|)|은 멀다|.",
]


def tree(cut):
    """Every word depends on the last one that has a letter, as in UD."""
    forms = tuple(cut.replace("|", " ").split())
    gaps = [mark for mark in cut if mark in "| "]
    root = max(id for id, form in enumerate(forms, 1) if form[0].isalnum())
    heads = tuple(0 if id == root else root for id in range(1, len(forms) + 1))
    labels = (
        "root" if not h else "dep" if f[0].isalnum() else "punct"
        for f, h in zip(forms, heads, strict=True)
    )
    unspaced = frozenset(id for id, gap in enumerate(gaps, 1) if gap == "|")
    return Tree(forms, heads, tuple(labels), ((),) * len(forms), unspaced=unspaced)


TREES = list(map(tree, CUT))
BREAKS = NO_BREAKS.taught(TREES)


def cut(eojeol, breaks=BREAKS):
    return "|".join(eojeol[start:end] for start, end in breaks.split(eojeol))


@pytest.mark.parametrize(
    "words",
    ["갔다|.", "대구|(|분지|)|를", "7,200개|,", "9.1배", "왜|?", "책|[|초판|]|을", "좋다", "👍🏽"],
)
def test_new_words_and_marks_are_cut_like_the_treebank_s(words):
    for written in (words, unicodedata.normalize("NFD", words)):
        assert cut(written.replace("|", "")) == written


def test_a_treebank_of_eojeols_teaches_no_cut(trees):
    assert NO_BREAKS.taught(trees) == NO_BREAKS
    assert cut("온다.", BREAKS.taught(trees)) == "온다."


def test_a_treebank_that_records_no_spaces_still_teaches_its_marks():
    breaks = NO_BREAKS.taught([replace(one, unspaced=frozenset()) for one in TREES])
    assert [cut(word, breaks) for word in ("갔다.", "9.1배", "학교에")] == [
        "갔다|.",
        "9.1배",
        "학교에",
    ]


def test_a_treebank_may_cut_between_syllables():
    nouns = ["학생", "의사", "책상", "선물", "사람", "가방"]
    breaks = NO_BREAKS.taught([tree(f"그것은 {noun}|입니다") for noun in nouns])
    assert [cut(word, breaks) for word in ("연필입니다", "그것은")] == ["연필|입니다", "그것은"]


def test_a_few_corrections_do_not_undo_what_was_learnt():
    assert cut("대구(분지)를", BREAKS.taught([tree("눈이 온다|.")])) == "대구|(|분지|)|를"


def test_any_eojeol_is_cut_into_visible_parts_in_order():
    chance, stored = random.Random(0), WordBreaks.from_json(BREAKS.to_json())
    for _ in range(300):
        inner = "".join(chance.choices('가a1.,()"❤\ufe0f\u200b\u0301\u1100\u1161', k=5))
        eojeol = f"({inner}."
        edges = [edge for span in stored.split(eojeol) for edge in span]
        assert (edges, edges[0], edges[-1]) == (sorted(edges), 0, len(eojeol))
        assert all(part.strip("\u200b\ufe0f") for part in cut(eojeol).split("|"))


@pytest.mark.parametrize("dropped", ["", "SpaceAfter=No", "# text"])
def test_spaces_are_read_from_misc_or_from_the_text(dropped):
    text = "".join(map(format_conllu, TREES))
    text = text.replace(dropped, "_" if "=" in dropped else "# note") if dropped else text
    assert list(read_conllu(text.split("\n"), "a", Report())) == TREES


@pytest.mark.parametrize("epochs", [1, 15])
def test_a_parser_of_ud_writes_ud_from_raw_text(tmp_path, epochs):
    settings = ParserSettings(
        features=FeatureSettings(tag_width=8, character_width=8),
        network=NetworkSettings(lstm_layers=1, lstm_width=16, arc_width=16, label_width=8),
        training=TrainingSettings(epochs=epochs, batch=2, learning_rate=0.02),
    )
    places = {"checkpoints": tmp_path, "cache": tmp_path}
    trained = train_parser(settings, TREES, TREES, compute=FP32, **places)
    from_raw = raw_text_scores(TREES, trained.predictor.parse)
    assert (*from_raw.values(),) == attachment_scores(TREES, trained.predictor.reparse(TREES))
    texts, known = [tree.eojeols for tree in TREES], trained.predictor.reparse(TREES[:1])
    reusing = trained.predictor.parse(texts, known)
    assert reusing[0] is known[0]
    assert reusing == trained.predictor.parse(texts)

    export_parser(trained.predictor, trained.network, tmp_path / "export")
    text = "대구(분지)에  7,200명이 갔다. 왜?"
    first, second = Parser.load(tmp_path / "export").parse(text)
    assert (
        "|".join(text[w.start : w.end] for w in first.words) == "대구|(|분지|)|에|7,200명이|갔다|."
    )
    for sentence in (first, second):
        [rows] = conllu.parse(sentence.to_conllu())
        assert (rows[-2]["misc"]["SpaceAfter"], rows[-1]["upos"]) == ("No", "PUNCT")
        assert all((row["head"] == 0) == (row["deprel"] == "root") for row in rows)
