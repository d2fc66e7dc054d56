import unicodedata

import numpy as np
import pytest
from building import Builder, contents, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from gumun.base.errors import GumunError
from gumun.base.morphemes import SEPARATOR
from gumun.corpus.settings import Source
from gumun.corpus.storage.shards import read_manifest
from gumun.pretrain.data.packed import DOCUMENT, EOJEOL, SENTENCE, PackedCorpus
from gumun.pretrain.data.packing import _held_out_start
from gumun.pretrain.data.vocabulary import build_vocabulary, sampling_rates
from gumun.pretrain.settings import PackSettings, VocabSettings
from gumun.pretrain.tokenization import SPECIAL_TOKENS, load_tokenizer


@pytest.mark.parametrize("trainer", ["tokenizers", "sentencepiece"])
def test_either_trainer_gives_exactly_the_size_asked_for(analyzed, tmp_path, trainer):
    scores = build_vocabulary(analyzed, tmp_path, VocabSettings(pieces=777, trainer=trainer))
    saved = load_tokenizer(tmp_path)
    assert saved.get_vocab_size() == 777
    assert list(map(saved.id_to_token, range(5))) == ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    assert 2 < scores["tokens_per_eojeol"] < 5
    with pytest.raises(GumunError, match="too small for 32,001"):
        build_vocabulary(analyzed, tmp_path, VocabSettings(trainer=trainer))
    build_vocabulary(analyzed, tmp_path, VocabSettings(trainer=trainer, exact=False))
    assert 777 < load_tokenizer(tmp_path).get_vocab_size() < 32_001


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])) | st.just("[MASK]  뷁😀 "))
def test_any_text_round_trips_with_single_spaces(vocabulary, text):
    text, tokenizer = unicodedata.normalize("NFC", f"가 {text}"), load_tokenizer(vocabulary)
    ids = tokenizer.encode(text, add_special_tokens=False).ids
    assert tokenizer.decode(ids) == " ".join(text.split())
    assert min(ids) >= len(SPECIAL_TOKENS)


def test_a_frozen_vocabulary_is_kept_whatever_the_settings(analyzed, vocabulary, tmp_path):
    build_vocabulary(analyzed, tmp_path, VocabSettings(), frozen=vocabulary)
    assert contents(tmp_path) == contents(vocabulary)


def test_the_sample_is_weighted_and_bounded():
    rates = sampling_rates({"a": 1000, "b": 100}, {"b": 10}, 200)
    assert rates == pytest.approx({"a": 0.1, "b": 1})


def test_a_line_without_spaces_is_chunked(tmp_path):
    text = "".join(chr(0xAC00 + n * n % 11172) for n in range(9000))
    source = Source(str(write_jsonl(tmp_path / "a.jsonl", [text])))
    analyzed = Builder(tmp_path).build({"a": source}, analyze=True).analyzed
    [[sentences]] = read_manifest(analyzed)[0].read("sentences")
    assert len(sentences) == 9
    assert "".join(sentences).replace(SEPARATOR, "") == text
    assert build_vocabulary(analyzed, tmp_path / "v", VocabSettings(pieces=300))["pieces"] == 300


def test_the_corpus_has_the_ids_that_transformers_gives_its_raw_text(analyzed, packed, encoders):
    from transformers import AutoTokenizer

    corpus, tokenizer = PackedCorpus(packed), AutoTokenizer.from_pretrained(encoders / "electra")
    documents = [one for shard in read_manifest(analyzed) for one in shard.read("sentences")[0]]
    texts = [" ".join(sentences).replace(SEPARATOR, "") for sentences in documents]
    found = np.split(corpus.tokens, np.flatnonzero(corpus.boundaries == DOCUMENT)[:-1] + 1)
    served = tokenizer(texts).input_ids
    assert sorted(ids.tolist() for ids in found) == sorted(ids[1:] for ids in served)
    assert (corpus.boundaries == SENTENCE).sum() == sum(map(len, documents))
    starts = np.isin(corpus.boundaries, [EOJEOL, SENTENCE])
    assert starts.sum() == sum(len(text.split(" ")) for text in texts)


@pytest.mark.parametrize(
    ("marks", "start"),
    [({82: SENTENCE, 85: DOCUMENT}, 86), ({82: SENTENCE, 95: DOCUMENT}, 82), ({95: SENTENCE}, 80)],
)
def test_held_out_text_starts_at_a_near_document_or_else_a_near_sentence(marks, start):
    boundaries = np.zeros(100, np.uint8)
    boundaries[list(marks)] = list(marks.values())
    assert _held_out_start(boundaries, PackSettings(held_out_share=0.2)) == start
    assert (
        _held_out_start(boundaries, PackSettings(held_out_share=0.5, held_out_tokens=20)) == start
    )
