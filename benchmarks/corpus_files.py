"""What a file costs: locking and cleaning reviews, one a file and all in one JSONL file.

python benchmarks/corpus_files.py OTHER_CHECKOUT REVIEWS [COUNT]

REVIEWS is any source. Each checkout runs in a process of its own, with one worker. The times are
CPU microseconds a review, without DVC, the lock file or Python's start.
"""

import inspect
import json
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.corpus.cleaning.build import clean_source
from gumun.corpus.executors import open_executor
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import ExecutorSettings, Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.sources.lock import take_snapshot


def build(location: str, count: int) -> None:
    """Runs under each checkout, in an empty folder."""
    Path(".gumun").mkdir()
    source, places = Source(location), {"cache": Path("cache"), "downloads": Path("downloads")}
    if "screen" in inspect.signature(clean_source).parameters:
        from gumun.corpus.blocklist.screen import Screen

        places["screen"] = Screen.read(Path("blocklist.jsonl"), 0.75, Path("cache"))
    figures = []
    with open_executor(ExecutorSettings(workers=1)) as pool:
        for turn in ("first", "again"):
            start = time.process_time()
            files = take_snapshot("reviews", source).files
            locked = time.process_time()
            clean_source("reviews", source, files, Path("clean"), pool=pool, **places)
            lock, clean = (1e6 * t / count for t in (locked - start, time.process_time() - locked))
            figures.append(f"{turn}: lock {lock:.0f}, clean {clean:.0f}")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{'; '.join(figures)}; {megabytes:.0f} MB")


def main(other: str, reviews: str, count: str = "100000") -> None:
    checkouts = {"other": Path(other).resolve(), "this": Path(__file__).resolve().parent.parent}
    origin = find_origin(Source(reviews))
    with TemporaryDirectory() as root:
        documents = read_documents(origin, origin.peek(), Path(root), Counter())
        texts = [document.text for document in islice(documents, int(count))]
        (folder := Path(root, "files")).mkdir()
        for number, text in enumerate(texts):
            (folder / f"{number}.txt").write_text(text, "utf-8")
        lines = (json.dumps({"text": text}, ensure_ascii=False) for text in texts)
        (single := Path(root, "all.jsonl")).write_text("\n".join(lines), "utf-8")
        time.sleep(3)  # The hash of a file that was just written is not remembered.
        for name, checkout in checkouts.items():
            for location in (folder, single):
                print(f"{name}, {location.name}: ", end="", flush=True)
                with TemporaryDirectory() as work:
                    command = [
                        sys.executable,
                        Path(__file__).resolve(),
                        "--build",
                        location,
                        str(len(texts)),
                    ]
                    env = os.environ | {"PYTHONPATH": str(checkout)}
                    subprocess.run(command, cwd=work, env=env, check=True)


if __name__ == "__main__":
    build(sys.argv[2], int(sys.argv[3])) if sys.argv[1] == "--build" else main(*sys.argv[1:])
