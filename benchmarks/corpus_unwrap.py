"""How many of the joints between a PDF's wrapped lines get the right spacing.

python benchmarks/corpus_unwrap.py dev|test LOCATION...

Real text is wrapped at 38 characters, in each of the ways that a PDF may have it, and joined again.
Each 100 joints are one document. `dev` is the first 2,000 joints of a source, and `test` the next.
"""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from gumun.corpus.formats.office.pdf import choose_joints
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

WIDTH, JOINTS, JOINTS_A_DOCUMENT = 38, 2000, 100


def joints(location: str, way: str) -> Iterator[tuple[tuple[str, str], str]]:
    origin = find_origin(Source(location))
    for document in read_documents(origin, origin.peek(), Path(), Counter()):
        for paragraph in document.text.split("\n"):
            text, lines = " ".join(paragraph.split()), []
            if way == "at spaces":
                lines = [f"{line} " for line in textwrap.wrap(text, WIDTH, break_long_words=False)]
            while text and way != "at spaces":
                end = WIDTH
                # No line starts with a stop, and a number or a foreign word stays whole.
                while (
                    text[end : end + 1] and text[end - 1] != " " and not "가" <= text[end] <= "힣"
                ):
                    end += 1
                lines.append(text[:end])
                text = text[end:]
            for left, right in pairwise(lines):
                shown = left if way == "anywhere, with its spaces" else left.rstrip()
                yield (shown, right), " " * left.endswith(" ")


def main(half: str, *locations: str) -> None:
    start = JOINTS * (half == "test")
    for location in locations:
        for way in ("at spaces", "anywhere", "anywhere, with its spaces"):
            cases = list(islice(joints(location, way), start, start + JOINTS))
            right = 0
            for first in range(0, len(cases), JOINTS_A_DOCUMENT):
                pairs, truth = zip(*cases[first : first + JOINTS_A_DOCUMENT], strict=True)
                right += sum(a == b for a, b in zip(choose_joints(pairs), truth, strict=True))
            spaces = sum(truth == " " for _, truth in cases) / len(cases)
            name = f"{Path(location).name}, wrapped {way}"
            print(
                f"{name}: {right / len(cases):.1%} of {len(cases):,}; always a space, {spaces:.1%}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
