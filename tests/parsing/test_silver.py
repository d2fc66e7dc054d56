"""A teacher's trees with their alternative heads, and a student's loss on them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from building import FP32

from gumun.base.errors import GumunError
from gumun.parsing.decoders.marginals import head_final_marginals
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.models.losses import soft_arc_loss, tree_crf
from gumun.parsing.prediction import analyze_trees
from gumun.parsing.settings import (
    FeatureSettings,
    NetworkSettings,
    ParserSettings,
    SilverSettings,
    TrainingSettings,
)
from gumun.parsing.silver import labelling
from gumun.parsing.silver.labelling import Teacher, sample_corpus
from gumun.parsing.silver.quantization import quantize
from gumun.parsing.silver.trees import AlternativeHead, SilverTree, format_silver, read_silver
from gumun.parsing.storage.loading import BUNDLED, load_predictor
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training.dataset import Dataset
from gumun.parsing.training.initialization import new_parser
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.tree import Tree

SOFT = TrainingSettings(loss="crf", soft_targets=True)
STUDENT = ParserSettings(
    features=FeatureSettings(tag_width=16),
    network=NetworkSettings(projection_width=24, arc_width=16, dropout=0, distances=True),
    training=SOFT,
)


def test_the_soft_crf_is_the_cross_entropy_over_all_trees():
    torch.manual_seed(0)
    teacher, student = torch.randn(2, 1, 5, 5)
    shapes = [(*heads, 0) for heads in product(*(range(word + 1, 6) for word in range(1, 5)))]
    shapes = [s for s in shapes if Tree(("x",) * 5, s, ("X",) * 5, ()).is_head_final]
    gold, mask = (torch.tensor(shapes) - 1) % 5, torch.ones(len(shapes), 5, dtype=torch.bool)
    taught, learnt = (tree_crf(s.expand(len(shapes), 5, 5), gold, mask) for s in (teacher, student))
    shares = torch.from_numpy(head_final_marginals(teacher.numpy(), np.array([5])))
    found = soft_arc_loss(student, shares, mask[:1], SOFT)
    assert found.item() == pytest.approx((torch.exp(-taught) @ learnt).item(), abs=1e-4)


@pytest.mark.parametrize("loss", ["crf", "mgp"])
def test_soft_targets_without_rivals_are_hard_ones(trees, tmp_path, loss):
    analyses = analyze_trees(trees[:6], STUDENT)
    predictor, network = new_parser(STUDENT, trees[:6], analyses)
    gold = Dataset.prepare(trees[:6], analyses, predictor, network.eval(), tmp_path)
    soft, hard = (replace(SOFT, loss=loss, soft_targets=kind) for kind in (True, False))
    torch.testing.assert_close(*(gold.loss(range(6), network, kind) for kind in (soft, hard)))


def test_a_student_learns_the_teacher_s_doubt(tmp_path):
    forms, labels = ("예쁜", "친구의", "동생"), ("VP_MOD", "NP_MOD", "NP")
    tree = SilverTree(forms, (2, 3, 0), labels, ((),) * 3, (AlternativeHead(1, 3, 0.3),))
    settings = replace(STUDENT, training=replace(SOFT, epochs=60, stop_on="never"))
    places = {"checkpoints": tmp_path, "cache": tmp_path}
    student = train_parser(settings, [], [tree], silver=[tree], compute=FP32, **places).predictor
    examples = student.indexer(analyze_trees([tree], settings))
    [arcs] = replace(student, temperature=1).predict(examples, confidences=True)
    assert arcs.confidences[0] == pytest.approx(0.7, abs=0.03)


def test_a_teacher_s_rivals_are_its_doubt_and_survive_a_file(trees, tmp_path):
    some, parser = trees[:40], load_predictor(BUNDLED)
    labelled = Teacher(BUNDLED, FP32).label([tree.forms for tree in some])
    arcs = parser.predict(parser.indexer(analyze_trees(some, parser.settings)), confidences=True)
    assert [list(tree.heads) for tree in labelled] == [own.heads for own in arcs]
    expected = [np.mean(own.confidences) for own in arcs]
    assert [tree.confidence for tree in labelled] == pytest.approx(expected, abs=0.01)
    file = tmp_path / "silver.conllu"
    file.write_text("".join(map(format_silver, labelled)) + format_conllu(trees[40]), "utf-8")
    assert read_silver(file) == [
        *labelled,
        SilverTree(**vars(read_silver(file)[-1]) | {"alternatives": ()}),
    ]
    assert any(tree.alternatives for tree in labelled)


def test_unsure_sentences_are_left_out_without_labelling_again(analyzed, tmp_path, monkeypatch):
    def label(least):
        settings = SilverSettings(
            teacher=str(BUNDLED), sentences={"articles": 40}, min_confidence=least
        )
        folder = tmp_path / str(least)
        counts = labelling.label_corpus(analyzed, folder, settings, compute=FP32, cache=tmp_path)
        assert counts == {"articles": len(read_silver(folder))}
        return read_silver(folder)

    every = label(0)
    monkeypatch.setattr(labelling, "Teacher", None)
    assert [] != label(0.93) == [tree for tree in every if tree.confidence >= 0.93] != every


def test_one_count_is_shared_among_the_sources_as_far_as_each_can(analyzed):
    def draw(sentences, **limits):
        return sample_corpus(analyzed, SilverSettings(teacher="", sentences=sentences, **limits))

    every = draw(10**6)
    assert len(every) > 1
    assert draw(10 * len(every)) == draw(dict.fromkeys(every, 10))
    most = max(every, key=lambda source: len(every[source]))
    assert draw(sum(map(len, every.values())) - 1) == every | {most: every[most][:-1]}

    longest = {source: max(s.count(" ") + 1 for s in every[source]) for source in every}
    short, too_long = min(longest, key=longest.get), min(longest.values()) + 1
    assert not draw(10, min_eojeols=too_long)[short]
    with pytest.raises(GumunError, match=f"{short} has no sentence within"):
        draw({short: 10}, min_eojeols=too_long)
    with pytest.raises(GumunError, match="the corpus has no sentence within"):
        draw(10, min_eojeols=900, max_eojeols=900)


def test_soft_targets_need_a_loss_of_probabilities():
    with pytest.raises(GumunError, match="needs the loss mgp or crf"):
        replace(SOFT, loss="hinge")


@torch.no_grad()
def test_int8_keeps_the_small_beside_a_huge_channel_and_a_huge_token():
    torch.manual_seed(0)
    encoder, (sample, states) = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(2, 40, 64)
    encoder[0].weight[:, 3] /= 100
    sample[:, 3] *= 100
    states[:, 3] *= 100
    states[0] *= 100
    exact = encoder(states)
    quantize(encoder, lambda: encoder(sample))
    errors = (encoder(states) - exact).norm(dim=1) / exact.norm(dim=1)
    assert 0 < errors.max() < 0.06


@pytest.mark.slow
def test_int8_gives_nearly_the_same_trees(trees, encoders, tmp_path):
    settings = ParserSettings(
        encoder=str(encoders / "albert"), training=TrainingSettings(epochs=2, loss="crf")
    )
    places = {"checkpoints": tmp_path / "checkpoints", "cache": tmp_path}
    trained = train_parser(settings, trees[:64], trees[:4], compute=FP32, **places)
    save_parser(trained.predictor, trained.network, tmp_path / "teacher")
    exact, rounded = (
        Teacher(tmp_path / "teacher", FP32, int8=int8).label([tree.forms for tree in trees[:40]])
        for int8 in (False, True)
    )
    assert exact != rounded
    assert attachment_scores(exact, rounded)[1] > 95
