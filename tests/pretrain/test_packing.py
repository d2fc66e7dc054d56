import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.packing import CachedTokenizer, pack
from gumun.pretrain.settings import PackSettings
from gumun.pretrain.tokenization import SEPARATOR, build_tokenizer, load_tokenizer, save_tokenizer

PARTS = [*"가나다a😀", SEPARATOR, SEPARATOR, "\u1100", "\u1161", "\u0301", "\t", "[MASK]"]
EOJEOLS = st.lists(st.lists(st.sampled_from(PARTS), max_size=6).map("".join), max_size=4)


@pytest.fixture(scope="module", params=["ours", "ours with a word added", "wordpiece", "unigram"])
def tokenizers(request, vocabulary):
    tokenizer, joint = load_tokenizer(vocabulary), SEPARATOR
    if request.param == "ours with a word added":
        tokenizer.add_tokens(["나"])
    elif request.param == "wordpiece":
        pieces = {p: n for n, p in enumerate(["[UNK]", "가", "가나", "##나", "##다", "a", "["])}
        tokenizer, joint = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]")), ""
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif request.param == "unigram":
        pieces = [(piece, -1.0) for piece in ["?", "▁", "▁가", "가", "나다", "다"]]
        tokenizer, joint = Tokenizer(models.Unigram(pieces, 0)), ""
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer, joint, CachedTokenizer(tokenizer, memory=8000)


@settings(max_examples=80)
@given(EOJEOLS)
def test_an_eojeol_gets_the_ids_that_it_has_alone(tokenizers, eojeols):
    plain, joint, remembering = tokenizers
    alone = [plain.encode(e.replace(SEPARATOR, joint), add_special_tokens=False) for e in eojeols]
    assert remembering.encode(pa.array(eojeols, pa.string())).to_pylist() == [e.ids for e in alone]


def test_what_recurs_is_tokenised_once_and_the_rest_is_forgotten(vocabulary, monkeypatch):
    tokenizer, asked = CachedTokenizer(load_tokenizer(vocabulary), memory=4000), []
    tokenize = tokenizer._tokenize
    monkeypatch.setattr(tokenizer, "_tokenize", lambda t: asked.extend(t) or tokenize(t))
    for number in [*range(100), 0]:
        tokenizer.encode(pa.array([f"{number}{SEPARATOR}에"]))
    assert (asked.count(" 에"), asked.count("0")) == (1, 2)


def test_a_worker_that_outlives_a_vocabulary_takes_up_the_new_one(analyzed, vocabulary, tmp_path):
    folder = shutil.copytree(vocabulary, tmp_path / "vocab")
    with ThreadPoolExecutor(1) as executor:
        pack(analyzed, folder, tmp_path / "old", PackSettings(), executor)
        save_tokenizer(build_tokenizer([]), folder)
        pack(analyzed, folder, tmp_path / "new", PackSettings(), executor)
    old, new = (PackedCorpus(tmp_path / name).tokens.max() for name in ("old", "new"))
    assert new < 261 < old


def test_sifted_sentences_are_left_out_with_the_documents_that_they_empty(
    analyzed, vocabulary, packed, tmp_path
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
    whole, sifted = PackedCorpus(packed), PackedCorpus(tmp_path)
    end = whole.tokens.tolist().index(whole.special.sep) + 1
    assert len(batches) > 1
    assert sifted.tokens.tolist() == whole.tokens[:end].tolist()
