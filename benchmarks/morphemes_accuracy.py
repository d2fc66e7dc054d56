"""Morphemes against a treebank's: gumun's, MeCab's first choice, and Kiwi's if it is installed.

    python benchmarks/morphemes_accuracy.py TREEBANK [dev|test]

F1 counts a morpheme as right if its eojeol has one of the same form and tag. Only the names of tags
are brought together, so 하 + 었 for KLUE's 하 + 였 is wrong.

The other two scores are over the eojeols that hold a verb or an adjective, and look at the first
one. Its stem is all that is spelt up to it, so 공부 + 하/XSV and 공부하/VV agree. Its class is
verb, adjective or auxiliary. With `dev` or `test`, it also counts the words of that
morphemes_everyday file whose stem and class are right.
"""

import sys
from bisect import bisect_right
from collections import Counter
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

from gumun.base.conjugation import spellings
from gumun.base.morphemes import analyze
from gumun.base.text import JAMO_TO_LETTERS
from gumun.parsing.treebanks.reading import read_treebank
from gumun.parsing.treebanks.tree import Report

SAME_TAGS = {"NNBC": "NNB", "SSO": "SS", "SSC": "SS", "SC": "SP", "SY": "SW"}
SAME_TAGS |= dict.fromkeys(("MMA", "MMD", "MMN"), "MM")
CLASSES = {"VV": "verb", "XSV": "verb", "VA": "adjective", "XSA": "adjective", "VX": "auxiliary"}
NEGATIONS = {("안", "MAG"), ("못", "MAG")}
LISTED = 15


def by_gumun(sentences, reranked=True):
    return [word.morphemes for words in analyze(sentences, reranked=reranked) for word in words]


def by_mecab(sentences):
    return by_gumun(sentences, reranked=False)


def by_kiwi(sentences):
    from kiwipiepy import Kiwi

    kiwi, found = Kiwi(), []
    for eojeols in sentences:
        starts = list(accumulate((len(eojeol) + 1 for eojeol in eojeols[:-1]), initial=0))
        words = [[] for _ in eojeols]
        for token in kiwi.tokenize(" ".join(eojeols)):
            own = words[bisect_right(starts, token.start) - 1 :]
            for word, form in zip(own, token.form.split(" "), strict=False):
                word.append((form.translate(JAMO_TO_LETTERS), token.tag.partition("-")[0]))
        found += words
    return found


def bag(morphemes) -> Counter[tuple[str, str]]:
    return Counter((form, SAME_TAGS.get(tag, tag)) for form, tag in morphemes)


def first_stem(morphemes) -> tuple[set[str], str | None]:
    for place, (_, tag) in enumerate(morphemes):
        if tag in CLASSES:
            return spellings(morphemes[: place + 1]), CLASSES[tag]
    return set(), None


def scores(gold, found) -> str:
    right = total = verbs = stems = classes = 0
    for theirs, own in zip(gold, found, strict=True):
        if theirs:
            right += (bag(theirs) & bag(own)).total()
            total += len(theirs) + len(own)
        (spelt, kind), (own_spelt, own_kind) = first_stem(theirs), first_stem(own)
        verbs += bool(kind)
        stems += bool(spelt & own_spelt)
        classes += bool(spelt & own_spelt) and kind == own_kind
    return (
        f"F1 {200 * right / total:.2f}; of {verbs:,} verbs and adjectives, "
        f"stem {100 * stems / verbs:.1f}, stem and class {100 * classes / verbs:.1f}"
    )


def everyday(analyser, side: str) -> str:
    lines = Path(__file__).with_name(f"morphemes_everyday_{side}.tsv").read_text("utf-8")
    rows, wrong = [line.split("\t") for line in lines.splitlines()[1:]], []
    found = iter(analyser([text.replace("*", "").split() for text, _ in rows]))
    for text, label in rows:
        [morphemes] = [
            own for word, own in zip(text.split(), found, strict=False) if word[0] == "*"
        ]
        stem, _, tag = label.partition(" ")
        spelt, kind = first_stem([one for one in morphemes if one not in NEGATIONS])
        if kind != CLASSES.get(tag) or (kind and stem not in spelt):
            wrong.append(f"\n  {text}: {'+'.join(map('/'.join, morphemes))}")
    return f"{len(rows) - len(wrong)} of {len(rows)} everyday words" + "".join(wrong[:LISTED])


def main(path: str, side: str | None = None) -> None:
    trees = read_treebank([Path(path)], Report())
    gold = [morphemes for tree in trees for morphemes in tree.morphemes]
    for analyser in (by_mecab, by_gumun, *[by_kiwi] * bool(find_spec("kiwipiepy"))):
        print(f"{analyser.__name__}: {scores(gold, analyser([tree.forms for tree in trees]))}")
        if side:
            print(everyday(analyser, side))


if __name__ == "__main__":
    main(*sys.argv[1:])
