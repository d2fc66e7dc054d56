"""Attachment scores, in percent."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from gumun.parsing.evaluation.arcs import Arc, pair_arcs
from gumun.parsing.treebanks.tree import Tree

__all__ = ["Arc", "attachment_scores", "pair_arcs", "percent", "score", "uas_and_las"]

_KLUE_LABELS = {
    *("NP", "NP_AJT", "VP", "NP_SBJ", "VP_MOD", "NP_OBJ", "AP", "NP_CNJ"),
    *("NP_MOD", "VNP", "DP", "VP_AJT", "VNP_MOD", "NP_CMP", "VP_SBJ"),
}


def attachment_scores(gold: Sequence[Tree], predicted: Sequence[Tree]) -> tuple[float, float]:
    """UAS and LAS over every eojeol."""
    return uas_and_las([arc for sentence in pair_arcs(gold, predicted) for arc in sentence])


def uas_and_las(arcs: Sequence[Arc]) -> tuple[float, float]:
    """F1s, which are plain shares where both sides have the same words."""
    attached, labelled = sum(arc.attached for arc in arcs), sum(arc.labelled for arc in arcs)
    words = sum(arc.sides for arc in arcs) / 2
    return percent(attached, words), percent(labelled, words)


def score(gold: Sequence[Tree], predicted: Sequence[Tree]) -> dict[str, Any]:
    """Every overall score. KLUE's two are macro F1s, and do not compare with UAS and LAS."""
    sentences = pair_arcs(gold, predicted)
    arcs = [arc for sentence in sentences for arc in sentence]
    gold_arcs = [arc for arc in arcs if arc.gold_label]
    uas, las = uas_and_las(arcs)
    words_uas, words_las = uas_and_las([arc for arc in arcs if not _is_punctuation(arc.form)])
    matches = sum(all(arc.attached for arc in sentence) for sentence in sentences)
    labelled_matches = sum(all(arc.labelled for arc in sentence) for sentence in sentences)
    sides = [arc.sides for arc in arcs]
    return {
        "uas": uas,
        "las": las,
        "las_without_subtypes": uas_and_las([arc.without_subtypes() for arc in arcs])[1],
        "uas_without_punctuation": words_uas,
        "las_without_punctuation": words_las,
        "sentence_match": percent(matches, len(sentences)),
        "labelled_sentence_match": percent(labelled_matches, len(sentences)),
        "klue_head_macro_f1": _macro_f1([(arc.gold_head, arc.head) for arc in gold_arcs]),
        "klue_label_macro_f1": _macro_f1([_klue_classes(arc) for arc in gold_arcs]),
        "words_f1": percent(2 * sides.count(2), sum(sides)),
        "sentences": len(sentences),
        "eojeols": len(gold_arcs),
    }


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in form)


def _klue_classes(arc: Arc) -> tuple[str, str]:
    gold, predicted = (
        name if name in _KLUE_LABELS else "other" for name in (arc.gold_label, arc.label)
    )
    return gold, predicted if arc.attached else "wrong head"


def _macro_f1(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    """The mean F1 of the classes that occur on either side of (gold, predicted) pairs."""
    mentions = Counter(item for pair in pairs for item in pair)
    right = Counter(gold for gold, predicted in pairs if gold == predicted)
    return percent(sum(2 * right[item] / count for item, count in mentions.items()), len(mentions))
