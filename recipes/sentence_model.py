"""Train the model of sentence endings, and write it into the package.

    python recipes/sentence_model.py DEDUPLICATED

DEDUPLICATED is a workspace's data/dedup; gumun/base/boundaries/README.md names the sources of the
shipped model. The labels are the writers' own: a stop or the end of a review is an end, and a bare
space is none. Reviewers often leave a stop out, so the loss allows that their spaces may be ends.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from boundary_fitting import Examples

from gumun.base.boundaries import endings
from gumun.base.boundaries.logistic import Model, part_of
from gumun.corpus.storage.shards import read_manifest

INFORMAL = "reviews"
EVERY = {"wikipedia": 6, "python-docs": 3, "statutes": 3}
FEATURES = 50_000
# How often a reviewer leaves a sentence's end bare, and what a review's end counts beside a stop.
OMITTED, OMITTED_AFTER_POLITE, WORTH_OF_AN_END = 0.55, 0.85, 0.5
POLITE = (
    "니다",
    "죠",
    *(syllable + "요" for syllable in "네어아해세에예구고군게데까나래워와봐지서"),
)
WORD_AND_GAP = re.compile(rf"({endings.WORD.pattern})([^가-힣A-Za-z0-9]*)")
STOP = re.compile(r"(?:\.|[?!]+) ")

# Four words, what stands in their middle (a space, a stop or a review's end), and if informal.
Gap = tuple[str, str, str, str, str, bool]


def read_gaps(corpus: Path) -> Iterator[Gap]:
    shards = read_manifest(corpus)
    for source in sorted({shard.source for shard in shards}):
        for shard in [s for s in shards if s.source == source][:: EVERY.get(source, 1)]:
            texts = [text for text in shard.read("text")[0] if part_of(text) == "train"]
            lines = [WORD_AND_GAP.findall(line) for text in texts for line in text.split("\n")]
            yield from gaps_of([line for line in lines if line], source == INFORMAL)


def gaps_of(lines: list[list[tuple[str, str]]], informal: bool) -> Iterator[Gap]:
    openings = []
    for line in lines:
        words = ["", *(word for word, _ in line), ""]
        for at, (word, gap) in enumerate(line[:-1]):
            if gap == " ":
                yield words[at], word, words[at + 2], words[at + 3], "space", informal
            elif word[-1] >= "가" and len(word) > 1 and STOP.fullmatch(gap):
                openings.append(words[at + 2 : at + 4])
                yield words[at], word, *openings[-1], "stop", informal
        # A review that trails off (했는데...) may end with any word. Reviews open unlike their
        # later sentences, so each is continued by one of those.
        if informal and openings and ".." not in line[-1][1]:
            yield words[-3], words[-2], *random.choice(openings), "end", informal


def thinned(gaps: Iterator[Gap]) -> Iterator[tuple[Gap, float]]:
    """Fewer of the gaps that teach little, each with the number that it stands for."""
    seen, ends = Counter[str](), Counter[str]()
    for gap in gaps:
        last, is_end = gap[1][-2:], gap[4] != "space"
        seen[last] += 1
        ends[last] += is_end
        share = 8 if not is_end and seen[last] > 30 + 50 * ends[last] else 1
        if share == 1 or random.random() * share < 1:
            yield gap, share


def read_examples(corpus: Path) -> tuple[Examples, list[tuple[str, bool, float, bool]]]:
    facts = []

    def rows() -> Iterator[tuple[str, ...]]:
        for gap, share in thinned(read_gaps(corpus)):
            facts.append((gap[4], gap[5], share, gap[1].endswith(POLITE)))
            yield endings.features(*gap[:4])

    return Examples.of(rows(), len(endings.features("", "", "", ""))), facts


def fit(examples: Examples, facts: list[tuple[str, bool, float, bool]]) -> Model:
    kinds, informal, shares, polite = map(np.array, zip(*facts, strict=True))
    shares = shares * np.where(kinds == "end", WORTH_OF_AN_END, 1)
    omitted = np.where(polite, OMITTED_AFTER_POLITE, OMITTED) * informal
    return examples.fit(kinds != "space", shares, omitted, FEATURES)


def main(corpus: Path) -> None:
    random.seed(0)
    examples, facts = read_examples(corpus)
    fit(examples, facts).write(endings.PATH)
    print(f"{len(facts):,} gaps; {endings.PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
