"""Continuing each kind of masked language model, and adding words to its vocabulary."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from building import FP32
from hub_models import KINDS, hub_encoder
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForMaskedLM, AutoTokenizer

from gumun.base.errors import GumunError, Interrupted
from gumun.pretrain.continuing import check_start, tokenizer_of
from gumun.pretrain.data.added_words import add_words
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.packing import pack
from gumun.pretrain.data.passages import UNLABELLED
from gumun.pretrain.data.vocabulary import build_vocabulary
from gumun.pretrain.modeling.layers import use_fast_layers
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.settings import PackSettings, VocabSettings
from gumun.pretrain.tokenization import load_tokenizer
from gumun.pretrain.training.run import pretrain

RECIPE = replace(PRESETS["continued"], batch=4, length=48)
SHAPE = {"num_hidden_layers": 2, "max_position_embeddings": 50, "initializer_range": 0.5}
WORDS = ["행정심판", "행정심판위원회", "대법원 판례"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return hub_encoder("bert", tmp_path_factory.mktemp("bert"), **SHAPE)


@pytest.fixture(scope="module")
def corpus(analyzed, bert, tmp_path_factory):
    """Packed with the hub's vocabulary and WORDS."""
    vocabulary, packed = (tmp_path_factory.mktemp(name) for name in ("vocab", "packed"))
    build_vocabulary(analyzed, vocabulary, VocabSettings(), frozen=bert, words=WORDS)
    with ThreadPoolExecutor(1) as executor:
        pack(analyzed, vocabulary, packed, PackSettings(held_out_tokens=200), executor)
    return PackedCorpus(packed)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        *KINDS.items(),
        ("deberta-v2", {"legacy": False}),
        ("modernbert", {"pad_token_id": 1, "decoder_bias": False, "local_attention": 8}),
    ],
    ids=[*KINDS, "deberta's newer head", "modernbert with no bias"],
)
def test_a_packed_row_has_the_loss_that_the_export_gives_each_passage(
    corpus, tmp_path, kind, changes
):
    start = hub_encoder(kind, tmp_path / "hub", **SHAPE | changes)
    objective = build_objective(RECIPE, corpus, start).eval()
    use_fast_layers(objective, FP32, torch.device("cpu"))
    batch = Batches(corpus, replace(RECIPE, weights={"articles": 0}), RECIPE.length).read(range(3))
    loss, totals = objective(batch)
    torch.autograd.grad(loss, list(objective.parameters()))  # DDP refuses a weight that is unused.

    objective.encoder.save_pretrained(tmp_path / "export")
    stock = AutoModelForMaskedLM.from_pretrained(tmp_path / "export")
    labels = torch.full_like(batch.tokens, UNLABELLED).scatter(1, batch.positions, batch.targets)
    passages = batch.masked.flatten().split(batch.starts.diff().tolist())
    logits = torch.cat([stock(passage[None]).logits[0] for passage in passages])
    expected = torch.nn.functional.cross_entropy(logits, labels.flatten(), reduction="sum")
    assert len(passages) > len(batch.tokens)
    assert totals[0, 0].item() == pytest.approx(expected.item(), rel=1e-5)


def test_a_continued_bert_learns_resumes_exactly_and_reports_each_source(corpus, bert, tmp_path):
    recipe = replace(RECIPE, steps=12, bias_rate_share=1, learning_rate=0.2)

    def train(name, **options):
        places = corpus.folder, tmp_path / name, tmp_path / f"{name}-steps"
        scores = pretrain(*places, recipe, FP32, start_from=bert, **options)
        return scores, (tmp_path / name / "model.safetensors").read_bytes()

    with pytest.raises(Interrupted):
        train("resumed", stop_file=tmp_path)
    scores, weights = train("whole")
    assert train("resumed") == (scores, weights)
    assert list(scores["sources"]) == ["articles", "reviews"]
    card = (tmp_path / "whole/README.md").read_text("utf-8")
    for loss in scores["sources"].values():
        assert loss["after"] < loss["before"] - 0.5
        assert f"| {loss['before']} | {loss['after']} |" in card
    served = AutoTokenizer.from_pretrained(tmp_path / "whole")
    assert served.tokenize("행정심판을") == ["행정심판", "##을"]


def test_a_new_word_starts_as_the_mean_of_its_pieces(corpus, bert):
    old = AutoModelForMaskedLM.from_pretrained(bert).get_input_embeddings().weight
    new = build_objective(RECIPE, corpus, bert).encoder.get_input_embeddings().weight
    pieces = tokenizer_of(bert).encode(WORDS[0], add_special_tokens=False).ids
    assert len(pieces) == 4
    assert new[: len(old)].equal(old)
    assert new[load_tokenizer(corpus.folder).token_to_id(WORDS[0])].equal(old[pieces].mean(0))


@pytest.mark.parametrize("kind", ["bpe", "unigram", "wordpiece"])
def test_an_added_word_is_one_piece_and_nothing_else_changes(vocabulary, bert, kind):
    tokenizer = tokenizer_of(bert) if kind == "wordpiece" else load_tokenizer(vocabulary)
    if kind == "unigram":
        pieces = ["?", "▁", *dict.fromkeys("".join(WORDS).replace(" ", "") + "을비가온다")]
        tokenizer = Tokenizer(models.Unigram([(piece, -3.0) for piece in pieces], 0))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.add_special_tokens(["[MASK]"])
    extended = add_words(tokenizer, WORDS)

    def ids(text, own=extended):
        return own.encode(text, add_special_tokens=False).ids

    assert tokenizer.get_vocab().items() < extended.get_vocab().items()
    assert [len(ids(word)) for word in WORDS] == [1, 1, 2]
    assert (
        ids("행정심판을") == ids("행정심판") + ids("비을", tokenizer)[len(ids("비", tokenizer)) :]
    )
    assert ids("비가 온다 비행정심판") == ids("비가 온다 비행정심판", tokenizer)
    assert add_words(extended, WORDS).get_vocab() == extended.get_vocab()


def test_what_cannot_be_continued_is_refused_without_its_weights(bert, vocabulary, tmp_path):
    check_start(RECIPE, bert, bert)
    bare = shutil.copytree(bert, tmp_path / "bare", ignore=shutil.ignore_patterns("model.*"))
    for fault, *given in [
        ("reads only its own vocabulary", RECIPE, bert, None),
        ("another tokenizer", RECIPE, bert, vocabulary),
        ("has 50 positions", PRESETS["continued"], bert, bert),
        ("no weights", RECIPE, bare, bare),
        ("not an encoder's folder", RECIPE, vocabulary, vocabulary),
    ]:
        with pytest.raises(GumunError, match=fault):
            check_start(*given)
