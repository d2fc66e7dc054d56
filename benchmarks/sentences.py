"""Exact sentence F1 and speed, beside Kiwi's splitter, on sentences that were joined by spaces.

    python benchmarks/sentences.py dev|test DEDUPLICATED TREEBANKS [--alone]

DEDUPLICATED is a workspace's data/dedup, and TREEBANKS has klue-dp/ and ud-gsd/. Every choice was
made on `dev`. Neither part has a document that the model learnt from. A sentence is right if both
its ends are. kiwipiepy must be installed, unless gumun runs `--alone`.

punctuated     treebank sentences that have a final mark, as they are
unspaced       the same, with no space after the mark
unpunctuated   treebank sentences in the polite style of reviews, without their final marks
film reviews   reviews whose writers marked two sentences or more, without those marks
spaces         exact eojeol F1, when every space is taken out of a treebank sentence and restored
"""

import random
import re
import sys
import time
from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

from gumun.base.boundaries.lines import Line
from gumun.base.boundaries.logistic import part_of
from gumun.base.sentences import sentence_spans
from gumun.base.spacing import restore_spaces
from gumun.corpus.storage.shards import read_manifest

FILES = {
    "dev": [
        "klue-dp/train-1000.tsv",
        "ud-gsd/ko_gsd-ud-train.conllu",
        "ud-gsd/ko_gsd-ud-dev.conllu",
    ],
    "test": ["klue-dp/test-1000.tsv", "ud-gsd/ko_gsd-ud-test.conllu"],
}
HEADER = re.compile(r"^(?:## klue\S+\t|# text = )(.+)", re.MULTILINE)
MARKED = re.compile(r"[.?!][\"'”’]?$")
POLITE = re.compile(r"[^\"'“”‘’]+(?:요|니다|죠)[.?!]*")
MARKED_REVIEW = re.compile(r"(?:[가-힣\w ,]+[가-힣](?:\.|[?!]+)(?: |$)){2,}")
REVIEWS, RESPACED = 1000, 500

Spans = list[tuple[int, int]]
Case = tuple[str, Spans]
Split = Callable[[str], Spans]


def join(sentences: list[str], joint: str = " ") -> Case:
    starts = accumulate((len(sentence) + len(joint) for sentence in sentences), initial=0)
    return joint.join(sentences), [(a, b - len(joint)) for a, b in pairwise(starts)]


def paragraphs(sentences: list[str], joint: str = " ") -> list[Case]:
    rng, cases, at = random.Random(0), [], 0
    while some := sentences[at : at + rng.randint(2, 6)]:
        cases.append(join(some, joint))
        at += len(some)
    return cases


def read_sets(part: str, corpus: Path, treebanks: Path) -> dict[str, list[Case]]:
    files = [(treebanks / name).read_text("utf-8") for name in FILES[part]]
    sentences = [" ".join(found.split()) for file in files for found in HEADER.findall(file)]
    marked = list(filter(MARKED.search, sentences))
    polite = [sentence.rstrip(".?!") for sentence in sentences if POLITE.fullmatch(sentence)]
    shards = [shard for shard in read_manifest(corpus) if shard.source == "reviews"]
    texts = [text for shard in shards for text in shard.read("text")[0] if part_of(text) == part]
    reviews = [re.split(r"[.?!]+ ?", text)[:-1] for text in texts if MARKED_REVIEW.fullmatch(text)]
    return {
        "punctuated": paragraphs(marked),
        "unspaced": paragraphs(marked, ""),
        "unpunctuated": paragraphs(polite),
        "film reviews": list(map(join, reviews[:REVIEWS])),
        "spaces": [join(one.split(), "") for one in sentences[:: len(sentences) // RESPACED]],
    }


def score(split: Split, cases: list[Case]) -> tuple[float, float]:
    """F1, and CPU seconds."""
    split("모델을 읽는다 시간은 재지 않는다")
    start = time.process_time()
    found = [split(text) for text, _ in cases]
    seconds = time.process_time() - start
    right = sum(len(set(ours) & set(gold)) for ours, (_, gold) in zip(found, cases, strict=True))
    return 200 * right / (sum(map(len, found)) + sum(len(gold) for _, gold in cases)), seconds


def our_eojeols(text: str) -> Spans:
    return restore_spaces(Line.of(text, 0, len(text))).eojeols


def load_kiwi() -> tuple[Split, Split]:
    """Its sentences and its eojeols, with its default settings."""
    from kiwipiepy import Kiwi

    kiwi = Kiwi()
    return (
        lambda text: [
            (s.start, s.end) for s in kiwi.split_into_sents(text, return_sub_sents=False)
        ],
        lambda text: join(kiwi.space(text).split(), "")[1],
    )


def main(part: str, corpus: str, treebanks: str, *flags: str) -> None:
    kiwi = None if "--alone" in flags else load_kiwi()
    for name, cases in read_sets(part, Path(corpus), Path(treebanks)).items():
        task = name == "spaces"
        ours, seconds = score((sentence_spans, our_eojeols)[task], cases)
        count = sum(len(gold) for _, gold in cases)
        row = f"{name:14}{count:6,}: gumun {ours:.1f}, {seconds / count * 1e6:.0f} µs each"
        if kiwi:
            theirs, their_seconds = score(kiwi[task], cases)
            row += f"; Kiwi {theirs:.1f}; {their_seconds / seconds:.1f} times its speed"
        print(row)


if __name__ == "__main__":
    main(*sys.argv[1:])
