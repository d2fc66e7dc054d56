"""The share of a UD treebank's words whose UPOS is right, from our own morphemes of them.

python benchmarks/trees_upos.py UD_FILE
"""

import sys
from collections import Counter
from pathlib import Path

import conllu

from gumun import Parser


def main(name: str) -> None:
    sentences = conllu.parse(Path(name).read_text("utf-8"))
    gold = [[word for word in words if isinstance(word["id"], int)] for words in sentences]
    parsed = Parser.load().parse_eojeols([word["form"] for word in words] for words in gold)
    pairs = Counter(
        (right["upos"], word.upos)
        for words, sentence in zip(gold, parsed, strict=True)
        for right, word in zip(words, sentence.words, strict=True)
    )
    wrong = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    print(f"UPOS: {1 - wrong.total() / pairs.total():.2%} of {pairs.total():,} words")
    for (right, found), count in wrong.most_common(5):
        print(f"  {count} {right} as {found}")


if __name__ == "__main__":
    main(*sys.argv[1:])
