"""What cleaning keeps of long Wikipedia articles, and what dedup makes of planted near copies.

    python benchmarks/corpus_quality.py CORPUS

CORPUS/wikipedia holds the articles. Each planted copy has 1% of its syllables changed.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_stages import build

from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.storage.shards import iter_documents, read_manifests

PLANTED = 2000
LONG_ARTICLE = 1500


def read_texts(folder: Path) -> dict[str, str]:
    return {document["id"]: document["text"] for document in iter_documents(folder)}


def mutate(text: str, rng: random.Random) -> str:
    characters = list(text)
    syllables = [match.start() for match in re.finditer("[가-힣]", text)]
    for place in rng.sample(syllables, round(len(syllables) / 100)):
        characters[place] = chr(rng.randint(ord("가"), ord("힣")))
    return "".join(characters)


def grams(text: str) -> set[str]:
    packed = "".join(text.split())
    return {packed[start : start + 5] for start in range(max(1, len(packed) - 4))}


def closest(removed: dict[str, str], everything: dict[str, str]) -> list[float]:
    """Each removed document's exact Jaccard similarity to another, found by one of its 5-grams."""
    own = {name: grams(text) for name, text in removed.items()}
    by_gram = defaultdict(list)
    for name, found in own.items():
        for gram in random.Random(0).sample(sorted(found), min(8, len(found))):
            by_gram[gram].append(name)
    best = dict.fromkeys(removed, 0.0)
    for other, text in everything.items():
        theirs = grams(text)
        for name in {name for gram in theirs & by_gram.keys() for name in by_gram[gram]} - {other}:
            sizes = len(own[name]), len(theirs)
            if min(sizes) > best[name] * max(sizes):
                shared = len(own[name] & theirs)
                best[name] = max(best[name], shared / (sum(sizes) - shared))
    return list(best.values())


def main(original: Path) -> None:
    with TemporaryDirectory() as name:
        work, corpus, rng = Path(name), Path(name) / "corpus", random.Random(0)
        corpus.mkdir()
        for folder in original.glob("*/"):
            (corpus / folder.name).symlink_to(folder.absolute())
        build(corpus, work, ("dedup",))
        before = read_texts(work / "dedup")
        cleaned = {
            i: text
            for s in read_manifests(work / "clean")
            for i, text in zip(*s.read("id", "text"), strict=True)
        }

        origin = find_origin(Source(str(corpus / "wikipedia")))
        articles = read_documents(origin, origin.peek(), work, Counter())
        long = [f"wikipedia/{d.id}" for d in articles if len(d.text) >= LONG_ARTICLE]
        kept = len(cleaned.keys() & long) / len(long)
        print(f"of {len(long):,} long articles, cleaning keeps {kept:.2%}")

        removed = {i: text for i, text in cleaned.items() if i not in before}
        similarities = closest(removed, cleaned)
        print(
            f"{len(removed):,} of {len(cleaned):,} documents are removed as copies; the least alike"
        )
        print(f"has an exact similarity of {min(similarities):.2f} to another document")

        # With under 100 syllables, 1% of them is less than one.
        eligible = [i for i, text in before.items() if len(re.findall("[가-힣]", text)) >= 100]
        chosen = rng.sample(eligible, min(PLANTED, len(eligible)))
        rows = ({"id": n, "text": mutate(before[i], rng)} for n, i in enumerate(chosen))
        (corpus / "planted").mkdir()
        (corpus / "planted/copies.jsonl").write_text("\n".join(map(json.dumps, rows)))
        build(corpus, work, ("dedup",))
        after = read_texts(work / "dedup")
        missed = sum(
            i in after and f"planted/copies.jsonl#{n}" in after for n, i in enumerate(chosen)
        )
        print(f"of {len(chosen):,} planted copies, {1 - missed / len(chosen):.2%} are caught")
        print(f"other documents lost with them: {len(before.keys() - after.keys() - set(chosen))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
