from types import SimpleNamespace

import numpy as np
import pytest
import torch
from building import FP32, small_recipe

from gumun.pretrain.data.batches import Batch, Batches
from gumun.pretrain.data.masking import reserved_ids
from gumun.pretrain.data.packed import DOCUMENT, INSIDE, SENTENCE, Extent, PackedCorpus
from gumun.pretrain.data.passages import UNLABELLED, WINDOW_ROWS, pack_rows
from gumun.pretrain.modeling.layers import use_fast_layers
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.modeling.objectives import find_pairs
from gumun.pretrain.tokenization import SpecialIds

SPECIAL = SpecialIds(*range(5))
CLS, SEP, FIRST = SPECIAL.cls, SPECIAL.sep, 5


def numbered_corpus(documents):
    """A corpus whose ids count up from FIRST, from the lengths of its documents' sentences."""
    kinds = [
        kind
        for sentences in documents
        for kind in (*(k for n in sentences for k in (SENTENCE, *[INSIDE] * (n - 1))), DOCUMENT)
    ]
    boundaries, size = np.array(kinds, np.uint8), len(kinds)
    return SimpleNamespace(
        tokens=np.where(boundaries == DOCUMENT, SEP, FIRST + np.arange(size)),
        boundaries=boundaries,
        sources={"all": Extent(0, size - size // 50, size, len(documents))},
        special=SPECIAL,
        pieces=FIRST + size,
    )


def random_corpus(most_sentences, longest):
    random = np.random.default_rng(0)
    counts = random.integers(1, most_sentences + 1, 2000 // most_sentences)
    return numbered_corpus([random.integers(1, longest + 1, count) for count in counts])


def row_of(documents, length, *, swap):
    corpus = numbered_corpus([*documents, [WINDOW_ROWS * length]])
    window = (stream[None, : WINDOW_ROWS * length] for stream in (corpus.tokens, corpus.boundaries))
    rows = pack_rows(*window, np.zeros(1), np.array([swap]), SPECIAL)
    return type(rows)(*(part[0].tolist() for part in rows))


def test_whole_sentences_change_sides_and_a_broken_one_stays_last():
    kept, swapped = (row_of([[2, 3, 9]], 10, swap=swap) for swap in (False, True))
    assert kept.tokens == [CLS, 5, 6, SEP, 7, 8, 9, 10, 11, SEP]
    assert swapped.tokens == [CLS, 7, 8, 9, SEP, 5, 6, 10, 11, SEP]
    assert (kept.swapped, swapped.swapped) == (0, 1)
    assert swapped.segments == [0] * 5 + [1] * 5


def test_two_long_sentences_lose_their_outer_ends_in_either_order():
    assert row_of([[6, 6]], 9, swap=False).tokens == [CLS, 8, 9, 10, SEP, 11, 12, 13, SEP]
    assert row_of([[6, 6]], 9, swap=True).tokens == [CLS, 14, 15, 16, SEP, 5, 6, 7, SEP]


def test_each_document_is_a_passage_and_the_first_with_two_sentences_is_the_pair():
    row = row_of([[2], [1, 1], [1, 1]], 14, swap=True)
    assert row.tokens == [CLS, 5, 6, SEP, CLS, 9, SEP, 8, SEP, CLS, 11, 12, SEP, CLS]
    assert row.position_ids == [0, 1, 2, 3, 0, 1, 2, 3, 4, 0, 1, 2, 3, 0]
    assert row.segments == [0] * 7 + [1, 1] + [0] * 5


def test_documents_of_one_sentence_have_no_order():
    row = row_of([[3], [3]], 10, swap=True)
    assert (row.swapped, any(row.segments)) == (UNLABELLED, False)


@pytest.mark.parametrize(("most_sentences", "longest"), [(1, 3), (3, 20), (20, 60), (4, 300)])
@pytest.mark.parametrize("length", [16, 64])
def test_no_passage_mixes_documents_and_labels_are_true(most_sentences, longest, length):
    corpus = random_corpus(most_sentences, longest)
    owners = np.cumsum(corpus.boundaries == DOCUMENT)
    batches = Batches(corpus, small_recipe("albert"), length)
    batch = batches.read(range(150))
    for tokens, places, segments, swapped in zip(
        *(
            part.numpy()
            for part in (batch.tokens, batch.position_ids, batch.segments, batch.swapped)
        ),
        strict=True,
    ):
        assert ((places == 0) == (tokens == CLS)).all()
        text = tokens >= FIRST
        for passage in np.split(np.arange(length), np.flatnonzero(places == 0)[1:]):
            own = passage[text[passage]]
            assert len(set(owners[tokens[own] - FIRST])) <= 1
            if segments[own].any():
                assert swapped == (tokens[own[0]] > tokens[own[segments[own].argmax()]])
    for alone, among in zip(batches.read(range(70, 73))[:-1], batch[:-1], strict=True):
        assert torch.equal(alone, among[70:73])


def test_a_passage_does_not_run_from_the_end_of_the_training_text_into_its_start():
    corpus = numbered_corpus([[5] * 40])
    batch = Batches(corpus, small_recipe("electra"), 32).read(range(50))
    before, after = batch.tokens[:, :-1], batch.tokens[:, 1:]
    assert (after == before + 1)[(before >= FIRST) & (after >= FIRST)].all()


def test_nearly_every_row_has_an_order_and_its_shape_does_not_tell_which():
    corpus = random_corpus(40, 70)
    batch = Batches(corpus, small_recipe("albert"), 64).read(range(4000))
    labelled = batch.swapped != UNLABELLED
    assert labelled.float().mean() > 0.95
    starts = torch.from_numpy(corpus.boundaries)[(batch.tokens - FIRST).clamp(min=0)] == SENTENCE
    starts &= batch.tokens >= FIRST
    for clue in (batch.segments.sum(1), starts[:, 1], (starts * batch.segments).sum(1)):
        both = torch.stack([clue, batch.swapped])[:, labelled]
        assert both.float().corrcoef()[0, 1].abs() < 0.06


@pytest.mark.parametrize("name", ["albert", "electra"])
@pytest.mark.parametrize("on_cpu", [False, True])
def test_a_passage_is_read_as_if_it_were_alone(packed, name, on_cpu):
    corpus, recipe = PackedCorpus(packed), small_recipe(name, layers=2)
    objective = build_objective(recipe, corpus, None)
    if on_cpu:
        use_fast_layers(objective, FP32, torch.device("cpu"))
    batch = Batches(corpus, recipe, 32).read(range(2))
    assert not batch.position_ids[:, 0].any()
    shifted = batch._replace(positions=batch.positions + torch.tensor([[0], [32]]))
    joined = Batch(*(part.reshape(1, -1) for part in shifted))._replace(swapped=batch.swapped[:1])
    batch.swapped[1] = UNLABELLED
    torch.testing.assert_close(objective(joined)[1], objective(batch)[1])


def test_the_order_is_read_from_the_pair_s_own_start(packed):
    batch = Batches(PackedCorpus(packed), small_recipe("albert"), 64).read(range(100))
    passages = (batch.position_ids == 0).cumsum(1)
    found = passages.gather(1, find_pairs(batch))
    assert found.max() > 1
    assert (passages == found)[batch.segments == 1].all()
    assert not batch.position_ids.gather(1, find_pairs(batch)).any()


def test_electra_trains_both_segments_on_text_in_its_own_order(packed):
    corpus, recipe = PackedCorpus(packed), small_recipe("electra")
    objective = build_objective(recipe, corpus, None)
    batch = Batches(corpus, recipe, 64).read(range(8))
    objective(batch)[0].backward()
    assert objective.encoder.electra.embeddings.token_type_embeddings.weight.grad.all()
    assert batch.swapped.max() == 0


def test_a_special_token_never_replaces_a_piece(packed):
    corpus, recipe = PackedCorpus(packed), small_recipe("electra")
    objective, seen = build_objective(recipe, corpus, None), []
    excluded = torch.tensor(reserved_ids(corpus.special))
    objective.generator.generator_lm_head.bias.data[excluded] = 10
    objective.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    batch = Batches(corpus, recipe, 32).read(range(8))
    batch.draws[0], batch.draws[1] = 0, 1
    objective(batch)
    assert not torch.isin(seen[0][seen[0] != batch.tokens], excluded).any()

    batch = Batches(corpus, small_recipe("albert", mask_share=0.8), 64).read(range(200))
    shown = batch.masked[batch.masked != batch.tokens]
    assert shown[torch.isin(shown, excluded)].unique().tolist() == [corpus.special.mask]
