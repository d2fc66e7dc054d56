"""The CPU time of one sentence of 1,990 eojeols, from raw text to trees with confidences.

python benchmarks/trees_long.py TREES [MODEL]
"""

import sys
import time
from pathlib import Path

from gumun import Parser
from gumun.parsing.treebanks.reading import read_trees

EOJEOLS = 1_990


def main(trees: str, model: str | None = None) -> None:
    running = [form for tree in read_trees(Path(trees)) for form in tree.forms]
    parser = Parser.load(model)
    parser.parse("첫 문장은 사전을 연다.")
    for name, eojeols in (("running text", running), ("one list", ["사과와"] * EOJEOLS)):
        start = time.process_time()
        [sentence] = parser.parse(" ".join(eojeols[:EOJEOLS]), split=False)
        parsed = time.process_time()
        found = len(sentence.predicates)
        print(
            f"{name}: {parsed - start:.2f} s for {len(sentence.words):,} eojeols, "
            f"and {time.process_time() - parsed:.2f} s for {found} predicates"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
