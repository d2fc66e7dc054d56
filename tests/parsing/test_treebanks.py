import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gumun.base.errors import GumunError
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import is_sejong_or_modu, read_treebank, read_trees
from gumun.parsing.treebanks.split import Split, split_treebank
from gumun.parsing.treebanks.tree import Report

QUOTATION = """\
; 형은 "눈이 온다"고 외쳤다.
(S	(NP_SBJ 형/NNG + 은/JX)
	(VP	(VP_CMP	(VP	(L "/SS)
				(VP	(S	(NP_SBJ 눈/NNG + 이/JKS)
						(VP 오/VV + ᆫ다/EC))
					(R "/SS)))
			(X_CMP 고/JKQ))
		(VP 외치/VV + 었/EP + 다/EF + ./SF)))
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        report = Report()
        return read_treebank([tmp_path], report, **options), report

    return read


def row(number, form, head):
    return f"{number}\t{form}\t_\t_\t_\t_\t{head}\tNP\t_\t_\n"


def test_leaves_merge_into_eojeols_in_an_original_file(read):
    original = f"<!DOCTYPE tei.2>\n<title>가 & 나</title>\n<body>\n{QUOTATION}</body>"
    [tree], _ = read(original.replace("\n", "\r\n"), "utf-16")
    assert tree.forms == ("형은", '"눈이', '온다"고', "외쳤다.")
    assert (tree.heads, tree.labels) == ((4, 3, 4, 0), ("NP_SBJ", "NP_SBJ", "VP_CMP", "VP"))
    assert tree.morphemes[2][1] == ("ㄴ다", "EC")


@pytest.mark.parametrize(
    ("eojeol", "leaves", "morphemes"),
    [
        ("속도(v)", "(NP 속도/NNG + (/SS + v/SL + )/SS)", "속도 ( v )"),
        ("(가)", "(NP (L (/SS) (NP (NP 가/NNG) (R_PRN )/SS)))", "( 가 )"),
        ("1/2+3", "(NP 1/SN + //SP + 2/SN + +/SW + 3/SN)", "1 / 2 + 3"),
        ("아∼", "(IP (IP 아/IC) (X + ∼/SO))", "아 ∼"),
        ("보니", "(VP 보/VX+ 니/EC)", "보 니"),
        ("너", "(NP 너/ NP)", "너"),
        ("중", "(NP 중/NNB+)", "중"),
        ("사람", "(NP+사람/NNG)", "사람"),
        ('말"', '(NP 말/NNG + "/SS.)', '말 "'),
        ("\uf9e1씨", "(NP \uf9e1/SH + 씨/NNB)", "李 씨"),
    ],
)
def test_oddities_of_the_originals(read, eojeol, leaves, morphemes):
    [tree], _ = read(f"; {eojeol} 끝\n(S {leaves}\n (VP 끝/NNG))")
    assert (tree.forms, tree.heads) == ((eojeol, "끝"), (2, 0))
    assert [form for form, _ in tree.morphemes[0]] == morphemes.split()


@pytest.mark.parametrize(
    "chain",
    [
        "먹/VV+고/EC 있/VX+다/EF",
        "먹/VV+어/EC+는/JX 보/VX+다/EF",
        "먹/VV+게/EC 되/VV+다/EF",
        "먹/VV+으면/EC 안/MAG 되/VV+다/EF",
        "먹/VV+을/ETM 것/NNB+이/VCP+다/EF",
        "먹/VV+을/ETM 지경/NNG+이/VCP+다/EF",
        "먹/VV+을/ETM 뻔/NNB+하/XSA+다/EF",
        "먹/VV+을/ETM 성/NNB+싶/VX+다/EF",
        "먹/VV+을/ETM 수/NNB+가/JKS 없/VA+다/EF",
        "먹/VV+을/ETM 것/NNB 같/VA+다/EF",
        "먹/VV+을/ETM 뿐/NNB 아니/VCN+다/EF",
        "먹/VV+기/ETN 때문/NNB+이/VCP+다/EF",
        "먹/VV+기/ETN+로/JKB 하/VV+다/EF",
    ],
)
def test_a_word_before_an_auxiliary_chain_moves_to_the_main_predicate(read, chain):
    first, *rest = words = chain.split()
    phrase = f"(VP {first})"
    for word in rest:
        phrase = f"(VP {phrase}\n (VP {word}))"
    forms = ["".join(m.split("/")[0] for m in word.split("+")) for word in words]
    record = f"; 개가 {' '.join(forms)}\n(S (NP_SBJ 개/NNG + 가/JKS)\n {phrase})"
    assert read(record)[0][0].heads == (*range(2, len(words) + 2), 0)
    assert read(record, auxiliaries=False)[0][0].heads[0] == len(words) + 1


def test_lifted_quotations_and_broken_records(read):
    trees, report = read(
        '; "Q=2" 했다\n(VP (Q "/SS + Q="2/Q" + "/SS) (VP 하/VV + 았/EP + 다/EF))\n'
        "; Q2어서 오너라.\n(IP;Q2 (AP 어서/MAG) (LP 오/VV + 너라/EF + ./SF))\n\n"
        "; 비가 온다\n(S (NP 비/NNG + 가/JKS) (VP 오/VV + ᆫ다/EF)\n"
        "; 비 가\n(NP 비/NNG + 가/JKS)\n"
    )
    assert [tree.text for tree in trees] == ["어서 오너라."]
    assert [(skip.place.rpartition("/")[2], skip.reason) for skip in report.skips] == [
        ("a.txt:1", "a placeholder for a lifted quotation"),
        ("a.txt:6", "unbalanced brackets"),
        ("a.txt:8", "fewer leaves than eojeols"),
    ]
    assert report.oddities == {"unknown label LP": 1}


def test_conllu_as_users_save_it(read):
    first = "# text = x\n" + row("1-2", "가나", "_") + row(1, "뉴 욕", 2) + row(2, "#나", 0)
    text = first + row("2.1", "_", "_") + "\n" + row(1, "다", 0).strip()
    trees, report = read(text.replace("\n", "\r\n"), "utf-8-sig")
    assert [tree.forms for tree in trees] == [("뉴 욕", "#나"), ("다",)]
    assert not report.skips


@pytest.mark.parametrize(
    ("heads", "reason"), [((3, 0), "out of range"), ((2, 1), "cycle"), ((0, 0), "than one root")]
)
def test_what_is_no_tree_is_skipped_with_its_line(read, heads, reason):
    trees, report = read(row(1, "가", 0) + "\n" + row(1, "나", heads[0]) + row(2, "다", heads[1]))
    assert len(trees) == 1
    assert report.skips[0].place.endswith("a.txt:3")
    assert reason in report.skips[0].reason


def test_klue_s_oddities_are_read_and_counted(read, tmp_path):
    [tree], report = read(
        "## id\t비가 온다\n1\t비는\t비\tNNG+JX\t2\tNP_SVJ\n2\t온다\t오\tVV\t0\tVP"
    )
    assert tree.labels == ("NP_SVJ", "VP")
    assert len(report.oddities) == 3
    assert not is_sejong_or_modu(tmp_path)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ('"비가," "온다"', ['"비가,"', '"온다"']),
        ('"""비가,"" ""온다"""', ['"""비가,"""', '"""온다"""']),
    ],
    ids=["clean", "saved by a spreadsheet"],
)
def test_klue_keeps_a_sentence_s_own_quotes_and_no_others(read, header, cells):
    rows = "1\t{}\t비\tNNG\t2\tNP_SBJ\n2\t{}\t오\tVV\t0\tVP".format(*cells)
    [tree], report = read(f"## id\t{header}\n{rows}")
    assert tree.forms == ('"비가,"', '"온다"')
    assert not report.oddities


def test_a_word_without_a_label_is_no_tree(read):
    trees, report = read("1\t비\t_\t_\t_\t_\t0\t\t_\t_\n\n1\t비\t_\t_\t_\t_\t0\tNP\t_\t_")
    assert [tree.labels for tree in trees] == [("NP",)]
    assert report.reasons == {"an empty label": 1}


def test_modu(read, tmp_path):
    words = [
        {"word_id": 1, "word_form": "비가", "head": 2, "label": "NP_SBJ"},
        {"word_id": 2, "word_form": "온다", "head": -1, "label": "VP", "dependent": [1]},
    ]
    [tree], _ = read(json.dumps({"document": [{"sentence": [{"DP": words}]}]}))
    assert (tree.text, tree.heads) == ("비가 온다", (2, 0))
    assert is_sejong_or_modu(tmp_path)


def test_json_that_is_nested_too_deeply_gets_one_line(tmp_path):
    (tmp_path / "a.json").write_text('{"document":' + "[" * 100_000 + "]" * 100_000 + "}")
    with pytest.raises(GumunError, match="too deep"):
        read_trees(tmp_path)


def test_an_empty_folder_says_what_was_expected(tmp_path):
    with pytest.raises(GumunError, match="expected Sejong"):
        read_trees(tmp_path)


def test_the_sample_is_head_final_and_survives_conllu(trees, read):
    assert len(trees) >= 300
    assert all(tree.is_head_final for tree in trees)
    assert read("".join(map(format_conllu, trees)))[0] == trees


@given(st.integers(0, 10**6))
def test_no_sentence_is_on_two_sides(trees, seed):
    repeated = trees[:40] + trees[:20]
    split = split_treebank(Split(repeated, [], []), dev_share=0.1, test_share=0.2, seed=seed)
    assert [len({tree.text for tree in side}) for side in split] == [28, 4, 8]
    assert sum(map(len, split)) == 60
