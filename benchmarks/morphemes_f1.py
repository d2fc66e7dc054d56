"""F1 of morphemes with their tags against a KLUE-DP file, for gumun and for MeCab alone.

    python benchmarks/morphemes_f1.py FILE.tsv

A morpheme is right if its eojeol has one of the same form and tag. Only the names of tags are
brought together: KLUE's 하 + 였 for 했, where the dictionary has 하 + 았, counts against both.
"""

import sys
from collections import Counter
from pathlib import Path

from morphemes_held import by_gumun, by_mecab_alone

SAME_TAGS = {"NNBC": "NNB", "SSO": "SS", "SSC": "SS", "SC": "SP", "SY": "SW"}
SAME_TAGS |= dict.fromkeys(("MMA", "MMD", "MMN"), "MM")


def bag(morphemes) -> Counter[tuple[str, str]]:
    return Counter((form, SAME_TAGS.get(tag, tag)) for form, tag in morphemes)


def main(path: Path) -> None:
    blocks = path.read_text("utf-8").split("\n\n")
    rows = ([line.split("\t") for line in b.split("\n") if line[:1].isdigit()] for b in blocks)
    sentences = list(filter(None, rows))
    for analyser in (by_mecab_alone, by_gumun):
        right = total = 0
        found = analyser([[row[1] for row in sentence] for sentence in sentences])
        for sentence, words in zip(sentences, found, strict=True):
            for row, morphemes in zip(sentence, words, strict=True):
                gold, own = (
                    bag(zip(row[2].split(), row[3].split("+"), strict=False)),
                    bag(morphemes),
                )
                right += (gold & own).total()
                total += gold.total() + own.total()
        print(f"{analyser.__name__}: {200 * right / total:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
