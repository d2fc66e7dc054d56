"""Attachment scores, in percent, from each gold arc paired with the predicted one."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from gumun.base.errors import require
from gumun.base.text import normalize
from gumun.parsing.treebanks.tree import Tree

# For a word that the gold or the predicted tree lacks, and for a head that is such a word.
NO_HEAD, NO_LABEL = -1, ""
_KLUE_LABELS = {
    *("NP", "NP_AJT", "VP", "NP_SBJ", "VP_MOD", "NP_OBJ", "AP", "NP_CNJ"),
    *("NP_MOD", "VNP", "DP", "VP_AJT", "VNP_MOD", "NP_CMP", "VP_SBJ"),
}


class Arc(NamedTuple):
    """One eojeol's gold and predicted arc. `word` counts from 1; `length` is its sentence's.

    Heads are numbered as the gold words are. A word that only one side has is an arc of its own.
    """

    word: int
    length: int
    form: str
    gold_head: int
    gold_label: str
    head: int
    label: str

    @property
    def sides(self) -> int:
        return bool(self.gold_label) + bool(self.label)

    @property
    def attached(self) -> bool:
        return self.head == self.gold_head != NO_HEAD

    @property
    def labelled(self) -> bool:
        return self.attached and self.label == self.gold_label

    def without_subtypes(self) -> "Arc":
        """`nmod:poss` becomes `nmod`."""
        gold_label, label = (name.split(":")[0] for name in (self.gold_label, self.label))
        return self._replace(gold_label=gold_label, label=label)


def pair_arcs(gold: Sequence[Tree], predicted: Sequence[Tree]) -> list[list[Arc]]:
    """The arcs of each sentence. Both sides must hold the same sentences in the same order.

    They may cut them differently, as UD does at punctuation. Two words are then the same if they
    cover the same characters, as in the CoNLL 2018 script.
    """
    sentences = []
    for number, (tree, other) in enumerate(zip(gold, predicted, strict=False), start=1):
        if tree.forms == other.forms:
            rows = zip(tree.forms, tree.heads, tree.labels, other.heads, other.labels, strict=True)
            sentences.append([Arc(word, len(tree), *row) for word, row in enumerate(rows, start=1)])
            continue
        require(
            _characters(tree.text) == _characters(other.text),
            f"sentence {number} differs: {tree.text[:60]!r} and {other.text[:60]!r}; "
            "parse the gold sentences in order, one a line, with --lines",
        )
        sentences.append(_aligned_arcs(tree, other))
    require(
        len(gold) == len(predicted),
        f"there are {len(gold)} gold sentences and {len(predicted)} predicted; parse them all",
    )
    return sentences


def _aligned_arcs(gold: Tree, parsed: Tree) -> list[Arc]:
    gold_words = {span: word for word, span in enumerate(_spans(gold), start=1)}
    as_gold = [0, *(gold_words.get(span, NO_HEAD) for span in _spans(parsed))]
    found, extra = {}, []
    for word, form, head, label in zip(
        as_gold[1:], parsed.forms, parsed.heads, parsed.labels, strict=True
    ):
        if word == NO_HEAD:
            extra.append(Arc(word, len(gold), form, NO_HEAD, NO_LABEL, as_gold[head], label))
        else:
            found[word] = as_gold[head], label
    rows = enumerate(zip(gold.forms, gold.heads, gold.labels, strict=True), start=1)
    missing = NO_HEAD, NO_LABEL
    return [Arc(word, len(gold), *row, *found.get(word, missing)) for word, row in rows] + extra


def _spans(tree: Tree) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, map(_characters, tree.forms)), initial=0)))


def _characters(text: str) -> str:
    """Decomposed, so that the lengths of the words add up wherever they are cut."""
    return unicodedata.normalize("NFD", "".join(normalize(text).split()))


def attachment_scores(gold: Sequence[Tree], predicted: Sequence[Tree]) -> tuple[float, float]:
    """UAS and LAS over every eojeol."""
    return uas_and_las([arc for sentence in pair_arcs(gold, predicted) for arc in sentence])


def raw_text_scores(
    gold: Sequence[Tree], parse: Callable[[list[Sequence[str]]], list[Tree]]
) -> dict[str, float]:
    """UAS and LAS when `parse` is given each sentence's eojeols, and finds the words itself."""
    uas, las = attachment_scores(gold, parse([tree.eojeols for tree in gold]))
    return {"raw_uas": uas, "raw_las": las}


def uas_and_las(arcs: Sequence[Arc]) -> tuple[float, float]:
    """As F1s, which equal accuracies when both sides have the same words."""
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
