"""The gate and the cards, in a stored workspace that has two releases."""

import json
import shutil
from pathlib import Path

import pytest
from building import ROOT, editing

from gumun.flows.config.params import load_params
from gumun.flows.versions.lineage import note_maker
from gumun.flows.versions.releases.gate import judge
from gumun.flows.versions.releases.ledger import Ledger

pytestmark = pytest.mark.slow

TRAIN, DEV = Path("data/treebank/train.conllu"), Path("data/treebank/dev.conllu")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/released/second-release.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_release_is_scored_only_on_sentences_that_it_has_not_seen():
    DEV.write_bytes(TRAIN.read_bytes() + DEV.read_bytes())
    verdict = judge(load_params(), "release-2", "release-3")
    assert (verdict.tag, verdict.sentences, verdict.rival_las) == ("release-3", 3, 25.0)


def test_with_no_such_sentence_the_candidate_is_held_back_and_told_why():
    DEV.write_bytes(TRAIN.read_bytes())
    verdict = judge(load_params(), "release-2", "release-3")
    assert (verdict.tag, verdict.rival_las) == (None, None)
    assert "release-2 was trained on every dev sentence" in str(verdict)
    Ledger(verdicts=[verdict]).write()
    assert str(Ledger.read().verdicts[0]) == str(verdict)
    assert judge(load_params(), None, "release-1").tag == "release-1"


def test_a_ledger_is_written_in_the_newest_format_even_if_empty():
    Ledger().write()
    assert json.loads(Path("releases.json").read_bytes())["format"] == 2


def test_a_licence_stays_text_on_a_parser_s_card():
    with editing(Path()) as params:
        params["treebank"]["licence"] = "CC\n\n# BY <script>"
    note_maker(load_params(), "train@small")
    card = Path("models/parsers/small/README.md").read_text("utf-8")
    assert "- treebank `trees`: CC # BY &lt;script&gt;\n" in card
