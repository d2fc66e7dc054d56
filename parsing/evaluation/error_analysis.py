"""Error analysis: the breakdowns of Lee et al. (2020) and scores by label, as rows for plots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from gumun.parsing.evaluation.scores import Arc, percent, uas_and_las

Row = dict[str, str | float]
NP_ROLES = ("NP_SBJ", "NP_AJT", "NP_OBJ")


def by_sentence_length(arcs: Sequence[Arc]) -> list[Row]:
    """Scores in buckets of 5 eojeols (their figure 4)."""
    return _buckets("length", arcs, lambda arc: arc.length, 5)


def by_arc_distance(arcs: Sequence[Arc]) -> list[Row]:
    """Scores in buckets of 3 eojeols between word and gold head, the root apart (figure 5)."""
    roots = [arc for arc in arcs if not arc.gold_head]
    others = [arc for arc in arcs if arc.gold_head]
    return [{"distance": "root", **_scores(roots)}, *_buckets("distance", others, _distance, 3)]


def by_np_role(arcs: Sequence[Arc]) -> list[Row]:
    """Count, share, mean distance and scores of subjects, adjuncts and objects (table 2)."""
    roles = {role: [arc for arc in arcs if arc.gold_label == role] for role in NP_ROLES}
    return [
        {
            "role": role,
            "share": percent(len(members), len(arcs)),
            "mean_distance": round(fmean(map(_distance, members)), 2),
            **_scores(members),
        }
        for role, members in roles.items()
        if members
    ]


def by_label(arcs: Sequence[Arc]) -> list[Row]:
    """Precision, recall and F1 of arcs with the right head and label, commonest label first."""
    gold, predicted = Counter(arc.gold_label for arc in arcs), Counter(arc.label for arc in arcs)
    right = Counter(arc.label for arc in arcs if arc.labelled)
    return [
        {
            "label": label,
            "eojeols": gold[label],
            "precision": percent(right[label], predicted[label]),
            "recall": percent(right[label], gold[label]),
            "f1": percent(2 * right[label], gold[label] + predicted[label]),
        }
        for label in sorted(gold | predicted, key=lambda label: (-gold[label], label))
        if label
    ]


ANALYSES: dict[str, Callable[[Sequence[Arc]], list[Row]]] = {
    "length": by_sentence_length,
    "distance": by_arc_distance,
    "role": by_np_role,
    "label": by_label,
}


def _distance(arc: Arc) -> int:
    return abs(arc.gold_head - arc.word) if arc.gold_head else 0


def _buckets(name: str, arcs: Iterable[Arc], measure: Callable[[Arc], int], size: int) -> list[Row]:
    buckets = defaultdict(list)
    for arc in arcs:
        buckets[(measure(arc) - 1) // size * size + 1].append(arc)
    return [
        {name: f"{low}-{low + size - 1}", **_scores(members)}
        for low, members in sorted(buckets.items())
    ]


def _scores(arcs: Sequence[Arc]) -> Row:
    uas, las = uas_and_las(arcs)
    return {"eojeols": len(arcs), "uas": uas, "las": las}
