"""What `drop_junk` removes of model-written junk, what it costs of real text, and its speed.

    python benchmarks/corpus_junk.py junk dev|test
    python benchmarks/corpus_junk.py loss CORPUS LOST.jsonl
    python benchmarks/corpus_junk.py speed CORPUS OLDER_CHECKOUT

The two sets beside this file are model-written, with made-up names and addresses. Rules are tuned
on `dev` alone. A junk document counts as removed if it is dropped for any reason. A notice counts
if it is cut and the rest is kept to the letter, and so must a good document be.

`loss` reads only the documents that the shipped model did not learn from, and writes those that
are dropped with `drop_junk` and kept without it. It also shuffles the eojeols of real documents.
`speed` times the rules and filters alone, on every fifth batch, beside those of the first release.
"""

import json
import pickle
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from gumun.corpus.cleaning.filters import judge
from gumun.corpus.cleaning.junk.model import may_learn_from
from gumun.corpus.cleaning.rules import clean_texts
from gumun.corpus.formats.markup import main_text
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Cleaning, Source
from gumun.corpus.sources.locations import find_origin

ON, OFF = Cleaning(drop_junk=True), Cleaning()
BATCH_CHARACTERS = 800_000
FIRST_RELEASE = """
import collections, pickle, sys, time
from corpus.cleaning.filters import judge
from corpus.cleaning.rules import clean_text
from corpus.settings import Cleaning
batches, counts, settings = pickle.load(sys.stdin.buffer), collections.Counter(), Cleaning()
start = time.process_time()
for texts, _ in batches:
    judge([clean_text(text, settings, counts) for text in texts], settings)
print(time.process_time() - start)
"""

# Texts, and whether they are a wiki's.
Batch = tuple[list[str], bool]


def clean(batch: Batch, settings: Cleaning) -> list[tuple[str, str | None]]:
    texts, wiki = batch
    cuts = [[] for _ in texts]
    cleaned = clean_texts(texts, settings, Counter(), wiki=[wiki] * len(texts), cuts=cuts)
    return list(zip(cleaned, judge(cleaned, settings), strict=True))


def read_batches(folder: Path) -> Iterator[Batch]:
    origin, texts, size, wiki = find_origin(Source(str(folder))), [], 0, False
    with TemporaryDirectory() as downloads:
        for document in read_documents(origin, origin.peek(), Path(downloads), Counter()):
            texts.append(main_text(document))
            size, wiki = size + len(texts[-1]), document.markup.startswith("wiki")
            if size > BATCH_CHARACTERS:
                yield texts, wiki
                texts, size = [], 0
    yield texts, wiki


def junk(name: str) -> None:
    lines = Path(__file__).with_name(f"corpus_junk_{name}.jsonl").read_bytes().splitlines()
    rows = list(map(json.loads, lines))
    for settings in OFF, ON:
        right, total = Counter[str](), Counter(row["kind"] for row in rows)
        results = clean(([row["text"] for row in rows], False), settings)
        for row, (text, reason) in zip(rows, results, strict=True):
            if row["kind"] in ("good", "notice"):
                right[row["kind"]] += not reason and text == row.get("keep", row["text"])
            else:
                right[row["kind"]] += bool(reason)
        removed, planted = right.total() - right["good"], total.total() - total["good"]
        print(f"drop_junk {settings.drop_junk}: {removed} of {planted}, {removed / planted:.1%}")
        print(" ", ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in total.items()))


def loss(corpus: str, output: str) -> None:
    rng, lost = random.Random(0), []
    for folder in sorted(Path(corpus).glob("*/")):
        counts, reasons = Counter[str](), Counter[str]()
        for texts, wiki in read_batches(folder):
            batch = [text for text in texts if text.strip() and not may_learn_from(text)], wiki
            pairs = zip(clean(batch, OFF), clean(batch, ON), strict=True)
            kept = [(before, *after) for (before, reason), after in pairs if not reason]
            counts.update(kept=len(kept), cut=sum(a != b and not why for a, b, why in kept))
            reasons.update(why for _, _, why in kept if why)
            lost += [{"source": folder.name, "reason": why, "text": a} for a, _, why in kept if why]
            long = [eojeols for text, _, _ in kept[::10] if len(eojeols := text.split()) >= 20]
            shuffled = [" ".join(rng.sample(eojeols, len(eojeols))) for eojeols in long]
            counts.update(shuffled=len(long), caught=sum(map(bool, judge(shuffled, ON))))
        print(
            f"{folder.name}: lost {reasons.total()} of {counts['kept']:,}, "
            f"{reasons.total() / max(1, counts['kept']):.2%} {dict(reasons)}; "
            f"{counts['cut']} more had a notice cut; "
            f"{counts['caught']:,} of {counts['shuffled']:,} dropped once shuffled"
        )
    rows = (json.dumps(row, ensure_ascii=False) + "\n" for row in lost)
    Path(output).write_text("".join(rows), "utf-8")


def speed(corpus: str, older: str) -> None:
    every = (batch for folder in sorted(Path(corpus).glob("*/")) for batch in read_batches(folder))
    batches = [batch for number, batch in enumerate(every) if number % 5 == 2]
    given = pickle.dumps(batches)
    command = [sys.executable, "-c", FIRST_RELEASE]
    clean(batches[0], ON)  # Imports and the model, which a process pays for once.

    def time(settings: Cleaning) -> float:
        fresh, start = pickle.loads(given), process_time()
        for batch in fresh:
            clean(batch, settings)
        return process_time() - start

    rounds = [
        (float(subprocess.check_output(command, input=given, cwd=older)), time(OFF), time(ON))
        for _ in range(3)
    ]
    first, off, on = map(min, zip(*rounds, strict=True))
    megabytes = sum(len(text.encode()) for texts, _ in batches for text in texts) / 1e6
    print(f"{megabytes:.0f} MB, in CPU seconds, the best of 3. The first release: {first:.2f}")
    print(f"without drop_junk: {off:.2f}, {first / off:.2f} times its speed")
    print(f"with drop_junk: {on:.2f}, {first / on:.2f} times its speed")


if __name__ == "__main__":
    {"junk": junk, "loss": loss, "speed": speed}[sys.argv[1]](*sys.argv[2:])
