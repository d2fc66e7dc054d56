"""Have Kiwi label the morphemes of corpus sentences, for train.py to learn from.

    python recipes/morphemes/label.py ANALYZED OUTPUT.jsonl

ANALYZED is a workspace's data/analyzed, with the sources of recipes/bundled.yaml. It needs
`pip install kiwipiepy`. Each line of the output is a sentence: a list of [eojeol, morphemes].
"""

import json
import sys
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from gumun.base.text import JAMO_TO_LETTERS
from gumun.pretrain.data.analyzed import sample_by_hash, shards_by_source

SENTENCES = {
    **{"reviews": 170_000, "wikipedia": 90_000, "book-reviews": 25_000, "chat": 20_000},
    **{"comments": 25_000, "fiction": 15_000, "wikinews": 10_000, "news": 3_000},
}


def by_eojeol(eojeols: list[str], tokens) -> list[list[tuple[str, str]]]:
    """Kiwi's tokens of the eojeols joined by spaces. Its tags lose their mark of irregularity."""
    starts = list(accumulate((len(eojeol) + 1 for eojeol in eojeols[:-1]), initial=0))
    words: list[list[tuple[str, str]]] = [[] for _ in eojeols]
    for token in tokens:
        first = bisect_right(starts, token.start) - 1
        for word, form in zip(words[first:], token.form.split(" "), strict=False):
            word.append((form.translate(JAMO_TO_LETTERS), token.tag.partition("-")[0]))
    return words


def main(analyzed: Path, output: Path) -> None:
    from kiwipiepy import Kiwi

    kiwi = Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)
    shards = shards_by_source(analyzed)
    with output.open("w", encoding="utf-8") as file:
        for source, count in SENTENCES.items():
            for text, _ in sample_by_hash(shards[source], count, lambda s: 0 < s.count(" ") < 40):
                eojeols = text.split(" ")
                words = by_eojeol(eojeols, kiwi.tokenize(text, z_coda=False))
                print(
                    json.dumps([*zip(eojeols, words, strict=True)], ensure_ascii=False), file=file
                )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
