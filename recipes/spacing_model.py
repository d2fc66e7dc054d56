"""Train the model that restores spaces, and write it into the package.

    python recipes/spacing_model.py DEDUPLICATED

DEDUPLICATED is a workspace's data/dedup; gumun/base/boundaries/README.md names the sources of the
shipped model. The labels are the writers' own spaces. Reviews count only where no eojeol is long,
and the loss allows that even those lack some.
"""

import random
import re
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np
from boundary_fitting import Examples

from gumun.base import spacing
from gumun.base.boundaries.logistic import part_of
from gumun.base.dictionary import NO_WORDS
from gumun.corpus.storage.shards import read_manifest

CHARACTERS = {
    "wikipedia": 450_000,
    "reviews": 600_000,
    "book-reviews": 300_000,
    "wikinews": 200_000,
}
INFORMAL, OMITTED, FEATURES = "reviews", 0.08, 80_000
RUN_TOGETHER = re.compile("[가-힣]{7}")


def read_lines(corpus: Path, source: str) -> Iterator[str]:
    shards = [shard for shard in read_manifest(corpus) if shard.source == source]
    texts = (text for shard in shards[:10] for text in shard.read("text")[0])
    lines = [line for text in texts if part_of(text) == "train" for line in text.split("\n")]
    random.Random(0).shuffle(lines)
    left = CHARACTERS[source]
    for line in lines:
        spaced = source != INFORMAL or not RUN_TOGETHER.search(line)
        if left > 0 and spaced and len(line) < 5 * line.count(" "):
            left -= len(line) - line.count(" ")
            yield line


def main(corpus: Path) -> None:
    labels, omitted = [], []

    def rows() -> Iterator[tuple[str, ...]]:
        for source in CHARACTERS:
            for line in read_lines(corpus, source):
                ends = set(accumulate(map(len, line.split(" "))))
                for place, features in spacing.features(line.replace(" ", ""), NO_WORDS):
                    labels.append(place in ends)
                    omitted.append(OMITTED if source == INFORMAL else 0.0)
                    yield features

    examples = Examples.of(rows(), spacing.WIDTH)
    model = examples.fit(np.array(labels), np.ones(len(labels)), np.array(omitted), FEATURES)
    model.write(spacing.PATH)
    print(f"{len(labels):,} places; {spacing.PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
