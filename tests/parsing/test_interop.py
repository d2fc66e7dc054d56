import copy
import csv
import dataclasses
import gc
import io
import json
import pickle
import weakref
from pathlib import Path

import conllu
import pytest
from pydantic import TypeAdapter

from gumun import GumunError, Morpheme, Sentence, Unpickler, Word
from gumun.parsing import formats

RELEASED = Path(__file__).parents[1] / "released"


def spaced(gap=" ", subject="비가"):
    rain, end = (Morpheme(subject[:-1], "NNG"), Morpheme("가", "JKS")), 5 + len(subject)
    comes = (Morpheme("오", "VV"), Morpheme("ㄴ다", "EF"))
    words = (
        Word(1, subject, 5, end, rain, 2, "NP_SBJ", 0.75),
        Word(2, "온다", end + len(gap), end + len(gap) + 2, comes, 0, "VP", 1.0),
    )
    return Sentence(f"{subject}{gap}온다", words)


GAPS = [" ", "", "  ", "\t\n", "\u3000\u200b", " \u2028"]


def test_a_word_is_still_a_named_tuple():
    word = spaced().words[0]
    id, form, start, end, morphemes, head, label, confidence = word
    plain = (id, form, start, end, morphemes, head, label, confidence)
    assert word == plain == Word(*plain) == Word(**word._asdict())
    assert hash(word) == hash(plain)
    assert (word[5], word._replace(head=0).head) == (2, 0)
    assert repr(word).startswith("Word(id=1, form='비가'")


def test_a_sentence_is_still_a_frozen_dataclass():
    sentence = spaced()
    assert dataclasses.asdict(sentence) == {"text": sentence.text, "words": sentence.words}
    assert len({sentence, spaced(), Sentence(sentence.text, list(sentence.words))}) == 1
    adapter = TypeAdapter(Sentence)
    assert adapter.validate_json(adapter.dump_json(sentence)) == sentence
    with pytest.raises(dataclasses.FrozenInstanceError):
        sentence.words = ()


def test_a_sentence_is_freed_without_the_collector():
    gc.disable()
    try:
        sentence = spaced()
        assert sentence.predicates[0].subject.root.parent == sentence.root
        gone = weakref.ref(sentence._links)
        del sentence
        assert gone() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_copies_keep_their_tree(clone):
    sentence = spaced()
    assert clone(sentence.words[0]).parent == clone(sentence).root == sentence.root
    assert clone(sentence.predicates) == clone(sentence).predicates == sentence.predicates


def test_a_pickle_of_the_first_release_opens():
    with (RELEASED / "first-release.pickle").open("rb") as file:
        sentence, word = Unpickler(file).load()
    assert (sentence, word) == (spaced(), spaced().words[0])
    assert sentence.main_predicate.subject.content == word.lemma == "비"


@pytest.mark.parametrize("gap", GAPS)
def test_dicts_and_conllu_lose_nothing(gap):
    sentence = spaced(gap)
    stored = json.loads(json.dumps(sentence.to_dict()))
    assert stored == sentence.to_dict()
    assert Sentence.from_dict(stored) == sentence
    assert Sentence.from_dict({key: stored[key] for key in ("text", "words")}) == sentence
    written = sentence.to_conllu(sent_id="a")
    assert Sentence.from_conllu("\ufeff" + written.replace("\n", "\r\n") * 2) == [sentence] * 2
    [theirs] = conllu.parse(written)
    assert [word["upos"] for word in theirs] == ["NOUN", "VERB"]
    assert theirs.metadata == {"sent_id": "a", "text": "비가 온다" if gap else "비가온다"}


def test_a_treebank_s_conllu_is_read():
    rows = [
        "1 비가 _ _ _ _ 2 nsubj _ _",
        "2 온다 _ _ _ _ 0 root _ SpaceAfter=No",
        "3 . . _ SF _ 2 punct _ _",
    ]
    [sentence] = Sentence.from_conllu("\n".join(rows).replace(" ", "\t"))
    assert (sentence.text, sentence.end, sentence.root.lemma) == ("비가 온다.", 6, "오다")


def test_what_is_no_sentence_is_refused():
    stored = spaced().to_dict()
    cyclic = [word | {"head": 3 - word["id"]} for word in stored["words"]]
    for change, cause in [({"version": 2}, "upgrade"), ({"words": cyclic}, "cycle")]:
        with pytest.raises(GumunError, match=cause):
            Sentence.from_dict(stored | change)
    with pytest.raises(GumunError, match="no 'text'"):
        Sentence.from_dict({"line": 1, "sentences": [stored]})
    with pytest.raises(GumunError, match="line 2: a head out of range"):
        Sentence.from_conllu(spaced().to_conllu().replace("\t2\tNP", "\t3\tNP"))


@pytest.mark.parametrize("text", ["=1+1", "+82", "-x", "@a", "\u200b=a", "＝a", "007", "3/4"])
def test_text_stays_text_in_a_spreadsheet(text):
    written = formats.CSV_HEADER + formats.predicate_rows(1, 1, spaced(subject=f"{text}가"))
    [row] = csv.DictReader(io.StringIO(written))
    assert row["lemma"] == "오다"
    for column in ("subject", "subject_root", "text"):
        assert row[column][0] not in "=+-@＝\u200b"
    assert row["subject_root"] not in ("007", "3/4")


@pytest.mark.parametrize("gap", GAPS)
def test_a_spacy_doc_has_the_same_text_and_tree(gap):
    doc = spaced(gap).to_spacy()
    [whole] = doc.sents
    assert doc.text == whole.text == spaced(gap).text
    assert [(t.lemma_, t.pos_, t.tag_, t.dep_, t.head.text) for t in doc if t.pos_ != "SPACE"] == [
        ("비", "NOUN", "NNG+JKS", "NP_SBJ", "온다"),
        ("오다", "VERB", "VV+EF", "ROOT", "온다"),
    ]
