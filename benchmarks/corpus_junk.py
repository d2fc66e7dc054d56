"""What the default cleaning removes of model-written junk.

    python benchmarks/corpus_junk.py dev|test [DATATROVE_PYTHON]

The two sets beside this file are model-written, with made-up names and addresses. Rules are tuned
on `dev` alone. A junk document counts as removed if it is dropped for any reason. A notice counts
if it is cut and the rest is kept to the letter, and so must a good document be. Spun and shuffled
text goes only where `min_order_score` is set, so it is left out of the total.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from corpus_loss import fineweb

from gumun.corpus.cleaning.filters import judge
from gumun.corpus.cleaning.rules import clean_texts
from gumun.corpus.settings import Cleaning


def clean(texts: list[str], settings: Cleaning) -> list[str | None]:
    """What is left of each text, or None."""
    cleaned = clean_texts(texts, settings, Counter())
    reasons = judge(cleaned, settings).reasons
    return [None if reason else text for text, reason in zip(cleaned, reasons, strict=True)]


def score(title: str, rows: list[dict[str, str]], left: list[str | None]) -> None:
    right, total = Counter[str](), Counter(row["kind"] for row in rows)
    for row, text in zip(rows, left, strict=True):
        wanted = row.get("keep", row["text"]) if row["kind"] in ("good", "notice") else None
        right[row["kind"]] += text == wanted
    junk = total.keys() - {"good", "spun", "shuffled"}
    removed, planted = (sum(counts[kind] for kind in junk) for counts in (right, total))
    print(f"{title}: {removed} of {planted}, {removed / planted:.1%}")
    print(" ", ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in total.items()))


def main(name: str, python: str = "") -> None:
    lines = Path(__file__).with_name(f"corpus_junk_{name}.jsonl").read_bytes().splitlines()
    rows = list(map(json.loads, lines))
    texts = [row["text"] for row in rows]
    score("the defaults", rows, clean(texts, Cleaning()))
    score("with min_order_score: -0.1", rows, clean(texts, Cleaning(min_order_score=-0.1)))
    if python:
        reasons = fineweb(python, texts)
        left = [None if reason else text for text, reason in zip(texts, reasons, strict=True)]
        score("FineWeb 2", rows, left)
        print("  its reasons:", dict(Counter(filter(None, reasons))))


if __name__ == "__main__":
    main(*sys.argv[1:])
