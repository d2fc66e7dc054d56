"""Read, clean and deduplicate a corpus with gumun and with datatrove, on the same cores.

    python benchmarks/corpus_speed.py CORPUS DATATROVE_PYTHON [STEP]

With STEP, one in so many files or documents is taken.
datatrove reads neither wikiextractor output nor these layouts, so it is handed the same documents
as evenly split JSON lines, and that conversion is not timed.
"""

import gzip
import json
import os
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_stages import build, measure, report, write_slice

from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.storage.shards import read_manifest


def convert(corpus: Path, target: Path, parts: int) -> int:
    """Write the documents as JSON lines. Returns the bytes of their text."""
    target.mkdir()
    size = 0
    with ExitStack() as stack:
        files = [
            stack.enter_context(gzip.open(target / f"{part}.jsonl.gz", "wt", 1, "utf-8"))
            for part in range(parts)
        ]
        for folder in sorted(corpus.glob("*/")):
            origin = find_origin(Source(str(folder)))
            documents = (
                d for d in read_documents(origin, origin.peek(), target, Counter()) if d.text
            )
            for number, document in enumerate(documents):
                row = {"id": document.id, "text": document.text}
                print(json.dumps(row, ensure_ascii=False), file=files[number % parts])
                size += len(document.text.encode())
    return size


def main(original: Path, python: Path, step: int) -> None:
    cores = len(os.sched_getaffinity(0))
    with TemporaryDirectory() as name:
        work, corpus = Path(name), Path(name) / "corpus"
        write_slice(original, corpus, step)
        megabytes = convert(corpus, work / "jsonl", cores) / 1e6
        ours = report("gumun", build(corpus, work, ("dedup",)))
        print(f"  kept {sum(s.documents for s in read_manifest(work / 'dedup')):,} documents")
        script = Path(__file__).with_name("corpus_datatrove.py")
        costs = {part: measure(python, script, work, cores, part) for part in ("copies", "lines")}
        theirs = report("datatrove", costs)
    print(f"{megabytes:.0f} MB of text on {cores} cores")
    print(
        f"MB a CPU second: gumun {megabytes / ours.cpu:.2f}, datatrove {megabytes / theirs.cpu:.2f}"
    )
    print(
        f"speed: {theirs.cpu / ours.cpu:.1f}x by CPU, {theirs.wall / ours.wall:.1f}x by wall time"
    )
    print(f"without datatrove's pass over lines: {costs['copies'].cpu / ours.cpu:.1f}x by CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1)
