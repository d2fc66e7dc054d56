from dataclasses import replace

import pytest

from gumun.base.errors import GumunError
from gumun.parsing.evaluation.error_analysis import ANALYSES
from gumun.parsing.evaluation.scores import pair_arcs, score
from gumun.parsing.evaluation.significance import mean_and_spread, paired_bootstrap
from gumun.parsing.treebanks.tree import Tree

GOLD = Tree(
    ("나는", "-", "밥을", "먹는다"), (4, 3, 4, 0), ("NP_SBJ", "X", "NP_OBJ", "VP"), ((),) * 4
)
GUESS = replace(GOLD, heads=(4, 4, 4, 0), labels=("NP_AJT", "X", "NP_OBJ", "VP"))


def test_scores_worked_by_hand():
    assert score([GOLD, GOLD], [GUESS, GOLD]) == {
        "uas": 87.5,
        "las": 75,
        "las_without_subtypes": 75,
        "words_f1": 100,
        "uas_without_punctuation": 100,
        "las_without_punctuation": 83.33,
        "sentence_match": 50,
        "labelled_sentence_match": 50,
        "klue_head_macro_f1": 85.19,  # Heads 0, 3 and 4 have F1 1, 2/3 and 8/9.
        "klue_label_macro_f1": 55.56,  # 2/3, 2/3, 1 and 1; and 0 for NP_AJT and the wrong head.
        "sentences": 2,
        "eojeols": 8,
    }


def test_an_eojeol_that_only_ends_in_punctuation_is_a_word():
    gold, guess = (replace(tree, forms=("나는,", "(1)", "밥을", "….")) for tree in (GOLD, GUESS))
    assert score([gold], [guess])["uas_without_punctuation"] == 66.67


def test_analyses():
    [arcs] = pair_arcs([GOLD], [GUESS])
    assert ANALYSES["length"](arcs) == [{"length": "1-5", "eojeols": 4, "uas": 75, "las": 50}]
    assert [(r["distance"], r["uas"]) for r in ANALYSES["distance"](arcs)] == [
        ("root", 100),
        ("1-3", 66.67),
    ]
    assert [(r["role"], r["share"], r["mean_distance"]) for r in ANALYSES["role"](arcs)] == [
        ("NP_SBJ", 25, 3),
        ("NP_OBJ", 25, 1),
    ]


@pytest.mark.parametrize("predicted", [[], [replace(GOLD, forms=("너는", *GOLD.forms[1:]))]])
def test_other_sentences_are_refused(predicted):
    with pytest.raises(GumunError, match="parse"):
        score([GOLD], predicted)


def test_the_bootstrap_tells_a_lead_from_noise():
    gold, mixed = [GOLD] * 40, [GOLD, GUESS] * 20
    lead = paired_bootstrap(gold, [gold], [mixed], samples=500)["uas"]
    assert 0 < lead.low < lead.lead == 12.5 < lead.high
    assert lead.p < 0.01
    assert paired_bootstrap(gold, [mixed], [mixed[::-1]], samples=500)["uas"].p > 0.5
    assert mean_and_spread([1, 2, 3]) == "2.00 ± 1.00"


def test_subtypes_count_in_one_las_and_not_in_the_other():
    gold = replace(GOLD, labels=("nmod:poss", "punct", "obj", "root"))
    scores = score([gold], [replace(gold, labels=("nmod", "punct", "obj:lvc", "root"))])
    assert (scores["las"], scores["las_without_subtypes"]) == (50, 100)


def test_words_that_are_cut_differently_are_aligned_by_their_characters():
    gold = Tree(("새", "책", "을", "사 고", "."), (2, 4, 2, 0, 4), (*"abcde",), ((),) * 5)
    guess = Tree(("새", "책을", "사고", "."), (2, 3, 0, 3), (*"abdx",), ((),) * 4)
    scores = score([gold], [guess])
    # Of 5 and 4 words, 3 match. The head of 새 does not, and . has another label.
    assert (scores["words_f1"], scores["uas"], scores["las"]) == (66.67, 44.44, 22.22)
    assert scores["eojeols"] == 5
    assert paired_bootstrap([gold], [[gold]], [[guess]], samples=5)["uas"].lead == 55.56
    [arcs] = pair_arcs([gold], [guess])
    assert [row["label"] for row in ANALYSES["label"](arcs)] == [*"abcdex"]
