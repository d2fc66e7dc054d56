"""A trained export, in plain transformers."""

import pytest
import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
)

from gumun import segment
from gumun.base.morphemes import SEPARATOR
from gumun.pretrain.data.vocabulary import build_vocabulary
from gumun.pretrain.settings import VocabSettings
from gumun.pretrain.tokenization import load_tokenizer, reads_morphemes


@pytest.fixture(scope="module")
def tokenizer(encoders):
    return AutoTokenizer.from_pretrained(encoders / "albert")


@pytest.mark.parametrize("name", ["albert", "electra/generator"])
def test_fill_mask_finds_the_mask_and_keeps_the_text_around_it(encoders, name):
    fill = pipeline("fill-mask", encoders / name)
    [guess] = fill("대한민국의 수도는 [MASK]이다.", targets=fill.tokenizer.tokenize("그"))
    assert guess["sequence"] == "대한민국의 수도는 그이다."


def test_a_mask_leaves_its_neighbours_ids(tokenizer):
    whole, that, is_ = tokenizer(["수도는 그이다. 그 곳", "그", "그이"]).input_ids
    for hidden, text in [
        (that[1], "수도는 [MASK]이다. [MASK] 곳"),
        (is_[2], "수도는 그[MASK]다. 그 곳"),
    ]:
        expected = [tokenizer.mask_token_id if piece == hidden else piece for piece in whole]
        assert tokenizer(text).input_ids == expected != whole


@pytest.mark.parametrize("space", ["\n", "\r\n", "\t", "\xa0", "\u3000", " \n "])
def test_any_white_space_is_a_space(tokenizer, space):
    plain, other = tokenizer(
        ["첫 줄이다. 서울에 간다", f"첫 줄이다.{space}서울에 간다{space}"]
    ).input_ids
    assert other == plain
    assert (
        tokenizer(["첫", "줄이다.", "서울에", "간다"], is_split_into_words=True).input_ids == plain
    )


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
@pytest.mark.parametrize("strategy", ["simple", "first", "average", "max"])
def test_an_entity_starts_at_its_word_and_keeps_its_spaces(encoders, tokenizer, strategy):
    text, entity = "그는 사람 New York 시간이 있다", "사람 New York 시간이"
    model = AutoModelForTokenClassification.from_pretrained(
        encoders / "electra", id2label={0: "O", 1: "I-ORG"}
    )
    starts = torch.tensor(tokenizer(text, return_offsets_mapping=True).offset_mapping)[:, 0]
    inside = (starts >= 3) & (starts < 3 + len(entity))
    model.classifier.register_forward_hook(lambda *_: torch.eye(2)[inside.long()][None])
    [found] = pipeline("ner", model, tokenizer=tokenizer, aggregation_strategy=strategy)(text)
    assert (found["word"], found["start"], found["end"]) == (entity, 3, 3 + len(entity))


def test_trainer_fine_tunes_it_on_pairs(encoders, tokenizer, tmp_path):
    pairs = [("비가 온다", "좋다"), ("비가 온다", "아주 싫다")]
    rows = [{**tokenizer(*pair), "label": label} for label, pair in enumerate(pairs)]
    second = tokenizer(pairs[0][1]).input_ids[1:]
    assert rows[0]["input_ids"][-sum(rows[0]["token_type_ids"]) :] == second
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(encoders / "albert")
    options = TrainingArguments(
        tmp_path, max_steps=30, learning_rate=0.02, use_cpu=True, save_strategy="no"
    )
    Trainer(model, options, train_dataset=rows, processing_class=tokenizer).train()
    classify = pipeline("text-classification", model.eval(), tokenizer=tokenizer)
    found = classify([{"text": text, "text_pair": other} for text, other in pairs])
    assert [one["label"] for one in found] == ["LABEL_0", "LABEL_1"]


def test_it_has_dropout_for_fine_tuning_and_its_card_gives_its_length(encoders, tokenizer):
    config = AutoConfig.from_pretrained(encoders / "albert")
    assert config.hidden_dropout_prob == config.classifier_dropout_prob == 0.1
    card = (encoders / "albert/README.md").read_text("utf-8")
    assert f"up to {tokenizer.model_max_length} tokens" in card
    assert "segment(" not in card


def test_a_segmented_vocabulary_says_so_and_segment_prepares_its_text(analyzed, tmp_path):
    build_vocabulary(analyzed, tmp_path, VocabSettings(pieces=600, segmented=True))
    assert reads_morphemes(load_tokenizer(tmp_path))
    text = segment("사람들이  왔다.\n그는 [MASK]이다.")
    assert text.replace(SEPARATOR, "|") == "사람|들|이 왔|다|. 그|는 [MASK]|이|다|."
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert tokenizer.decode(tokenizer(text).input_ids[1:-1]) == "사람들이 왔다. 그는[MASK]이다."
