from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from building import FP32, small_recipe

from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.masking import choose_spans, choose_tokens
from gumun.pretrain.data.packed import DOCUMENT, EOJEOL, INSIDE, SENTENCE, PackedCorpus
from gumun.pretrain.data.passages import UNLABELLED, WINDOW_ROWS, pack_rows
from gumun.pretrain.data.windows import Windows, shuffle
from gumun.pretrain.modeling import mlm_loss
from gumun.pretrain.modeling.layers import cpu_dropout, use_fast_layers
from gumun.pretrain.modeling.mlm_loss import (
    Sampling,
    class_totals,
    masked_lm_loss,
    pad_vocabulary,
    sample_pieces,
)
from gumun.pretrain.modeling.models import build_objective, new_objective
from gumun.pretrain.modeling.objectives import find_pairs, passage_mask
from gumun.pretrain.optim.lamb import Lamb
from gumun.pretrain.optim.schedule import Phase, plan_phases
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.tokenization import SpecialIds
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer


def test_a_lamb_step_worked_by_hand():
    """m = 0.1 g and √v = 0.031623 |g|, so m / (√v + eps) is 3.16211 for g = 0.6, -3.16215 for -0.8.

    With decay u = (3.46211, -2.76215), ‖u‖ = 4.42896 and ‖w‖ = 50, so the ratio is 11.2893.
    """
    matrix = torch.nn.Parameter(torch.tensor([[30.0, 40.0]]))
    bias = torch.nn.Parameter(torch.tensor([1.0]))
    lamb = Lamb([matrix, bias], max_norm=10)
    matrix.grad += torch.tensor([[0.6, -0.8]])
    bias.grad += 0.6
    lamb.step(0.1)
    assert matrix[0].tolist() == pytest.approx([26.0915, 43.1183], abs=2e-4)
    assert bias.item() == pytest.approx(1 - 0.316211, abs=1e-5)


def test_lamb_moves_a_bias_as_adam_does_without_its_correction():
    ours, theirs = (torch.nn.Parameter(torch.ones(3)) for _ in range(2))
    lamb = Lamb([torch.nn.Parameter(torch.ones(1, 1)), ours], betas=(0.8, 0.6), eps=0, max_norm=99)
    adam = torch.optim.Adam([theirs], betas=(0.8, 0.6), eps=0)
    gradients = torch.randn(5, 3, generator=torch.Generator().manual_seed(0))
    for step, gradient in enumerate(gradients, start=1):
        ours.grad += gradient
        lamb.step(0.1)
        theirs.grad = gradient
        adam.param_groups[0]["lr"] = 0.1 * (1 - 0.8**step) / (1 - 0.6**step) ** 0.5
        adam.step()
    torch.testing.assert_close(ours, theirs)


def test_lamb_clips_once_and_skips_an_infinite_gradient():
    weight = torch.nn.Parameter(torch.zeros(1, 2))
    lamb = Lamb([weight])
    weight.grad += torch.tensor([[float("inf"), 1]])
    lamb.step(0.1)
    assert weight.tolist() == [[0, 0]]
    weight.grad += torch.tensor([[3.0, 4.0]])
    assert lamb.step(0.1) == 5
    assert lamb.state_dict()["mean"].tolist() == pytest.approx([0.06, 0.08])
    assert weight[0].tolist() == pytest.approx([-0.3162, -0.3162], abs=1e-4)


@pytest.mark.parametrize(
    ("preset", "pieces", "published"),
    [
        ("albert-base", 30_000, 11_683_584),
        ("albert-large", 30_000, 17_683_968),
        ("electra-small", 30_522, 13_483_008),
        ("electra-base", 30_522, 108_891_648),
    ],
)
def test_presets_have_the_published_models_parameters(preset, pieces, published):
    with torch.device("meta"):
        objective = new_objective(PRESETS[preset], pieces, SpecialIds(*range(5)))
    assert objective.encoder.base_model.num_parameters() == published


@pytest.mark.parametrize(("layers", "groups"), [(1, 1), (4, 2)])
def test_albert_s_loss_is_transformers_own(packed, layers, groups):
    corpus, recipe = (
        PackedCorpus(packed),
        small_recipe("albert", layers=layers, layer_groups=groups),
    )
    objective = build_objective(recipe, corpus, None)
    batch = Batches(corpus, recipe, 64).read(range(16))
    # transformers reads the order from the start of a row.
    batch.swapped[find_pairs(batch)[:, 0] > 0] = UNLABELLED
    labels = torch.full_like(batch.tokens, UNLABELLED).scatter(1, batch.positions, batch.targets)
    stock = objective.encoder(
        batch.masked,
        attention_mask=passage_mask(batch.position_ids),
        token_type_ids=batch.segments,
        position_ids=batch.position_ids,
        labels=labels,
        sentence_order_label=batch.swapped,
    )
    totals = objective(batch)[1]
    assert (totals[:, 0] / totals[:, 2]).sum().item() == pytest.approx(stock.loss.item(), rel=1e-5)


def test_order_weight_scales_the_loss_of_sentence_order(packed):
    corpus, recipe = PackedCorpus(packed), small_recipe("albert", order_weight=0.25)
    batch = Batches(corpus, recipe, 64).read(range(4))
    loss, (masked, order) = build_objective(recipe, corpus, None)(batch)
    assert order[0] > 0
    assert loss.item() == pytest.approx(masked[0] / batch.positions.size(1) + order[0] / 4)


def test_a_head_that_cannot_tell_is_right_by_chance_and_not_always():
    even, targets = torch.zeros(5, 2).log_softmax(-1), torch.tensor([0, 1, 0, 1, UNLABELLED])
    assert class_totals(even, targets)[1:].tolist() == [2, 4]


def test_the_cpu_s_guesses_have_autograd_s_loss_gradients_and_samples(monkeypatch):
    monkeypatch.setattr(mlm_loss, "_LOGITS_AT_ONCE", 1)
    torch.manual_seed(0)
    decoder, states = torch.nn.Linear(8, 11), torch.randn(150, 8, requires_grad=True)
    targets = torch.randint(11, (150,)).masked_fill(torch.rand(150) < 0.2, UNLABELLED)
    sampling, inputs = (
        Sampling(torch.rand(150), torch.tensor([0, 4])),
        [states, *decoder.parameters()],
    )
    log_probs = decoder(states).log_softmax(-1)
    ours, samples = masked_lm_loss(states, decoder, targets, sampling)
    plain = class_totals(log_probs, targets)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(t[0] / 7, inputs) for t in (ours, plain)))
    assert torch.equal(samples, sample_pieces(log_probs.detach().exp(), *sampling))


def test_electra_shares_embeddings_and_weighs_the_discriminator_50_times(packed):
    corpus, recipe = PackedCorpus(packed), small_recipe("electra")
    objective = build_objective(recipe, corpus, None)
    loss, totals = objective(Batches(corpus, recipe, 32).read(range(4)))
    masked, discriminator = (totals[:, 0] / totals[:, 2]).tolist()
    assert loss.item() / 4 == pytest.approx(masked + 50 * discriminator, rel=1e-5)
    shared = objective.encoder.get_input_embeddings().weight
    assert objective.generator.generator_lm_head.weight is shared


def test_electra_counts_a_piece_that_the_generator_guessed_as_original(packed):
    corpus, recipe = PackedCorpus(packed), small_recipe("electra")
    objective, batch = (
        build_objective(recipe, corpus, None),
        Batches(corpus, recipe, 32).read(range(8)),
    )
    guess = batch.targets[0, 0]
    objective.generator.generator_lm_head.bias.data[guess] = 1e4
    objective.encoder.discriminator_predictions.dense_prediction.bias.data.fill_(1e4)
    # It calls every token replaced, so it is right for just those that are.
    wrong_guesses = (batch.targets != guess) & (batch.targets != UNLABELLED)
    assert objective(batch)[1][1, 1] == wrong_guesses.sum() < batch.targets.numel()


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_the_cpu_s_attention_is_transformers_own(packed, name):
    corpus, recipe = PackedCorpus(packed), small_recipe(name, dropout=0.5)
    objective = build_objective(recipe, corpus, None).eval()
    states = partial(
        objective.encoder.base_model, Batches(corpus, recipe, 32).read(range(2)).tokens
    )
    stock = states().last_hidden_state
    use_fast_layers(objective, FP32, torch.device("cpu"))
    objective.eval()
    torch.testing.assert_close(states().last_hidden_state, stock, atol=1e-4, rtol=0)


def test_the_cpu_s_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = cpu_dropout(torch.ones(10_001), 0.2)
    assert dropped.unique().tolist() == [0, 1.25]
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_samples_follow_the_distribution_and_never_the_padding():
    weight, bias = pad_vocabulary(torch.zeros(4, 1), torch.tensor([9, 0.2, 0.3, 0.5]).log())
    weights, draws = bias.exp().expand(1000, -1), torch.linspace(0, 1, 1000)
    samples = sample_pieces(weights, draws, excluded=torch.tensor([0]))
    assert len(weight) == 64
    assert samples.min() == 1
    assert samples.bincount()[1:].tolist() == pytest.approx([200, 300, 500], abs=1)


def test_spans_mask_whole_eojeols_only():
    rng = np.random.default_rng(0)
    boundaries = rng.choice(np.array([INSIDE, EOJEOL], np.uint8), (200, 128))
    boundaries[:, [0, -1]], boundaries[:, 1] = DOCUMENT, SENTENCE
    positions, used = choose_spans(boundaries, rng.random((200, 256)), 20)
    masked = np.zeros(boundaries.shape, bool)
    np.put_along_axis(masked, positions, used, axis=1)
    inside = boundaries[:, 1:] == INSIDE
    assert (masked[:, 1:] == masked[:, :-1])[inside].all()
    assert not masked[:, [0, -1]].any()
    assert masked.mean() == pytest.approx(0.15, abs=0.01)


def test_spans_are_short_in_albert_s_proportions():
    draws = np.random.default_rng(0).random((4000, 128))
    positions, _ = choose_spans(np.full((4000, 64), EOJEOL, np.uint8), draws, 3)
    # The first span fills the first predictions, and the next seldom touches it.
    lengths = 1 + (np.diff(positions) == 1).cumprod(axis=1).sum(axis=1)
    assert np.bincount(lengths)[1:] / 4000 == pytest.approx([6 / 11, 3 / 11, 2 / 11], abs=0.03)


def test_single_tokens_are_never_special_ones():
    boundaries = np.array([[DOCUMENT, SENTENCE, DOCUMENT, INSIDE, DOCUMENT]], np.uint8)
    positions, used = choose_tokens(boundaries, np.array([[0, 0.9, 0.1, 0.8, 0.2]]), 3)
    assert positions[used].tolist() == [3, 1]


@pytest.mark.parametrize(
    ("name", "hidden", "same"), [("albert", 0.8, 0.1), ("electra", 0.85, 0.15)]
)
def test_shares_of_corruption(packed, name, hidden, same):
    corpus = PackedCorpus(packed)
    batch = Batches(corpus, small_recipe(name), 64).read(range(400))
    shown = batch.masked.gather(1, batch.positions)
    assert (shown == corpus.special.mask).float().mean() == pytest.approx(hidden, abs=0.02)
    assert (shown == batch.targets).float().mean() == pytest.approx(same, abs=0.02)


@pytest.mark.parametrize("count", [1, 2, 17, 1000])
def test_an_epoch_reads_each_window_once(count):
    order = shuffle(np.arange(count), count, np.full(count, 7, np.uint64))
    assert sorted(order) == list(range(count))


def test_a_source_s_weight_scales_its_windows(packed):
    corpus = PackedCorpus(packed)
    once, twice = (
        Windows.for_training(corpus, {"articles": 0, "reviews": w}, 30, [0]) for w in (1, 2)
    )
    assert twice.per_epoch == pytest.approx(2 * once.per_epoch, abs=1)


def test_rows_start_at_sentences_and_training_never_reads_held_out_text(packed):
    corpus = PackedCorpus(packed)
    corpus.tokens = np.arange(len(corpus.tokens))
    held_out = {n for extent in corpus.sources.values() for n in range(extent.held_out, extent.end)}
    training, scoring = Windows.for_training(corpus, {}, 126, [0]), Windows.held_out(corpus, 30)
    windows = training.read(range(3 * training.per_epoch), WINDOW_ROWS * 128)
    cuts = np.zeros(len(windows[0]))
    places, boundaries, *_ = pack_rows(*windows, cuts, cuts > 0, corpus.special)
    assert held_out.isdisjoint(windows[0].flat)
    assert len(set(places.flat)) > 0.95 * (len(corpus.tokens) - len(held_out))
    assert (boundaries[:, 1] == SENTENCE).mean() > 0.95
    assert held_out.issuperset(scoring.read(range(scoring.per_epoch))[0].flat)


def test_the_rate_rises_and_falls_and_each_step_has_rows_of_its_own():
    phase = Phase(range(10, 16), length=16, batch=3, peak_rate=8, warmup_share=0.34)
    assert [phase.rate(step) for step in phase.steps] == [4, 8, 8, 6, 4, 2]
    assert [row for step in phase.steps for row in phase.rows(step)] == list(range(18))


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_the_ranks_read_each_row_once_between_them(count):
    passes = [rows for rank in range(count) for rows in Ranks(rank, count).share(range(5, 12), 2)]
    assert [row for rows in passes for row in rows] == list(range(5, 12))
    assert max(map(len, passes)) <= 2


def test_the_long_phase_keeps_the_tokens_a_step():
    short, long = plan_phases(PRESETS["electra-base"])
    assert (len(short.steps), len(long.steps)) == (10_000, 933)
    assert short.batch * short.length == long.batch * long.length
    assert (short.rate(1999), long.peak_rate) == (0.006, 0.004)


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_rate_shares_slow_the_pieces_embeddings_and_the_biases_alone(packed, name):
    corpus, moves = PackedCorpus(packed), []
    for share in (1, 0.25):
        recipe = small_recipe(name, embedding_rate_share=share, bias_rate_share=share)
        objective = build_objective(recipe, corpus, None)
        before = {key: weight.clone() for key, weight in objective.named_parameters()}
        Trainer(objective, corpus, recipe, FP32, torch.device("cpu"), Ranks()).step(20)
        moves.append({key: weight - before[key] for key, weight in objective.named_parameters()})
    whole, slowed = moves
    key = f"encoder.{name}.embeddings.word_embeddings.weight"
    assert whole[key].abs().max() > 1e-4
    shared = {own: move / 4 for own, move in whole.items() if own == key or move.ndim < 2}
    torch.testing.assert_close(slowed, whole | shared, atol=1e-6, rtol=1e-3)


def gradient(packed, name, rivals=0, **compute):
    corpus, recipe = PackedCorpus(packed), small_recipe(name, layers=3, rivals=rivals)
    objective, compute = build_objective(recipe, corpus, None), replace(FP32, **compute)
    trainer = Trainer(objective, corpus, recipe, compute, torch.device("cpu"), Ranks())
    trainer.accumulate(3)
    return trainer.optimizer.gradient


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_the_gradient_is_the_same_however_a_batch_is_split(packed, name):
    whole = gradient(packed, name)
    assert whole.norm() > 0.1
    split = gradient(packed, name, micro_batch_tokens=32)
    torch.testing.assert_close(split, whole, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(gradient(packed, name, activation_checkpointing=True), whole)


@pytest.mark.parametrize("name", ["albert", "electra"])
def test_the_passes_of_a_step_meet_the_same_rivals(packed, name):
    whole, full = gradient(packed, name, rivals=50), gradient(packed, name)
    split = gradient(packed, name, rivals=50, micro_batch_tokens=32)
    torch.testing.assert_close(split, whole, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(whole, full, atol=1e-3)
    assert gradient(packed, name, rivals=50, precision="bf16").isfinite().all()
    assert torch.equal(gradient(packed, name, rivals=1_000_000), full)


@pytest.mark.parametrize(("name", "error"), [("albert", 0.03), ("electra", 0.25)])
def test_bf16_gives_nearly_the_gradient_of_fp32(packed, name, error):
    """Rounding also changes a few of the pieces that ELECTRA's generator samples."""
    exact, rounded = gradient(packed, name), gradient(packed, name, precision="bf16")
    assert rounded.dtype == torch.float32
    assert 1e-4 < (rounded - exact).norm() / exact.norm() < error


@pytest.mark.slow
@pytest.mark.parametrize("name", ["albert", "electra"])
def test_layers_of_a_width_share_one_graph_with_the_same_gradient(packed, name, monkeypatch):
    """The graph is run as traced: generating its kernels would take minutes, and a compiler."""
    graphs = []
    torch.compiler.reset()
    backend = {"backend": lambda graph, _: graphs.append(graph) or graph, "fullgraph": True}
    monkeypatch.setattr(torch, "compile", partial(torch.compile, **backend))
    torch.testing.assert_close(gradient(packed, name, compile=True), gradient(packed, name))
    assert len(graphs) == {"albert": 1, "electra": 2}[name]
