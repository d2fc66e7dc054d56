import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from building import Builder, prose, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from gumun.corpus.settings import Source
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.packing import CachedTokenizer, pack
from gumun.pretrain.settings import PackSettings
from gumun.pretrain.tokenization import SEPARATOR, build_tokenizer, load_tokenizer, save_tokenizer

PARTS = [*"가나다a😀", SEPARATOR, SEPARATOR, "\u1100", "\u1161", "\u0301", "[MASK]"]
EOJEOLS = st.lists(st.lists(st.sampled_from(PARTS), max_size=6).map("가".join), max_size=4)
KINDS = ["ours", "segmented", "wordpiece", "unigram", "roberta"]


@pytest.fixture(scope="module", params=KINDS)
def tokenizers(request, vocabulary):
    tokenizer, joint = load_tokenizer(vocabulary), ""
    if request.param == "segmented":
        merges = json.loads(tokenizer.to_str())["model"]["merges"]
        tokenizer, joint = build_tokenizer(list(map(tuple, merges)), segmented=True), SEPARATOR
        tokenizer.encode_special_tokens = True
    elif request.param == "wordpiece":
        pieces = {p: n for n, p in enumerate(["[UNK]", "가", "가나", "##나", "##다", "a", "["])}
        tokenizer = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif request.param == "unigram":
        pieces = [(piece, -1.0) for piece in ["?", "▁", "▁가", "가", "나다", "다"]]
        tokenizer = Tokenizer(models.Unigram(pieces, 0))
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    elif request.param == "roberta":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer, joint, CachedTokenizer(tokenizer, memory=8000)


@settings(max_examples=40)
@given(EOJEOLS)
def test_an_eojeol_gets_the_ids_that_it_has_in_running_text(tokenizers, eojeols):
    plain, joint, remembering = tokenizers
    eojeols = [f"나{eojeol}" for eojeol in eojeols]
    first, text = "다", " ".join(["다", *eojeols]).replace(SEPARATOR, joint)
    start, whole = (plain.encode(t, add_special_tokens=False).ids for t in (first, text))
    assert start + remembering.encode(pa.array(eojeols, pa.string())).flatten().to_pylist() == whole


def test_what_recurs_is_tokenised_once_and_the_rest_is_forgotten(vocabulary, monkeypatch):
    tokenizer, asked = CachedTokenizer(load_tokenizer(vocabulary), memory=4000), []
    tokenize = tokenizer._tokenize
    monkeypatch.setattr(tokenizer, "_tokenize", lambda t: asked.extend(t) or tokenize(t))
    for number in [*range(100), 0]:
        tokenizer.encode(pa.array([str(number), f"집{SEPARATOR}에"]))
    assert (asked.count("집에"), asked.count("0")) == (1, 2)


def test_no_text_that_was_trained_on_is_held_out_once_a_source_grows(vocabulary, tmp_path):
    texts, tokenizer, sides = [prose(n, 16) for n in range(120)], load_tokenizer(vocabulary), []
    for count in (80, 120):
        source = Source(str(write_jsonl(tmp_path / "a.jsonl", texts[:count])))
        analyzed = Builder(tmp_path).build({"a": source}, analyze=True).analyzed
        with ThreadPoolExecutor(1) as executor:
            sizes = PackSettings(held_out_share=0.2, held_out_tokens=1000)
            pack(analyzed, vocabulary, tmp_path / str(count), sizes, executor)
        corpus = PackedCorpus(tmp_path / str(count))
        parts = np.split(corpus.tokens, [corpus.sources["a"].held_out])
        sides.append([{t for t in texts if t in tokenizer.decode(p.tolist())} for p in parts])
    (trained, held_out), (trained_later, held_out_later) = sides
    assert trained_later | held_out_later == set(texts)
    assert held_out & held_out_later
    assert not trained & held_out_later


def test_a_worker_that_outlives_a_vocabulary_takes_up_the_new_one(analyzed, vocabulary, tmp_path):
    folder = shutil.copytree(vocabulary, tmp_path / "vocab")
    with ThreadPoolExecutor(1) as executor:
        pack(analyzed, folder, tmp_path / "old", PackSettings(), executor)
        save_tokenizer(build_tokenizer([]), folder)
        pack(analyzed, folder, tmp_path / "new", PackSettings(), executor)
    old, new = (PackedCorpus(tmp_path / name).tokens.max() for name in ("old", "new"))
    assert new < 261 < old


def test_sifted_sentences_are_left_out_with_the_documents_that_they_empty(
    analyzed, vocabulary, tmp_path
):
    batches = []

    def sentence_filter(documents):
        """Of the first batch, the first document stays. Of the others, none does."""
        batches.append(documents)
        kept = documents.to_pylist()[: len(batches) == 1]
        return pa.array(kept + [[]] * (len(documents) - len(kept)), documents.type)

    with ThreadPoolExecutor(1) as executor:
        pack(
            analyzed,
            vocabulary,
            tmp_path,
            PackSettings(),
            executor,
            sentence_filter=sentence_filter,
        )
    kept = load_tokenizer(vocabulary).encode(" ".join(batches[0][0].as_py()))
    assert len(batches) > 1
    assert PackedCorpus(tmp_path).tokens.tolist() == kept.ids[1:]
