"""The CPU time of a refresh with many sources, or with many files.

    python benchmarks/pipeline_refresh.py sources REVIEWS.jsonl.gz --peer CHECKOUT
    python benchmarks/pipeline_refresh.py files REVIEWS.jsonl.gz [--count 100000]

`sources` builds 16 sources of 150 files of three reviews each, then refreshes after one new file,
and then with nothing changed. It does the same with the gumun in CHECKOUT.
`files` builds one source with a file for each review, and one with the same reviews in one file.
"""

import argparse
import gzip
import json
import os
import subprocess
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCES, FILES, REVIEWS_A_FILE = 16, 150, 3


def gumun(folder: Path, *words: str, code: Path | None = None) -> tuple[float, float]:
    """CPU seconds, with those of all that it starts, and the megabytes of its largest process."""
    env = dict(os.environ)
    if code:  # Without the patches that the installed gumun gives DVC.
        (folder.parent / "_gumun_dvc.py").touch()
        env["PYTHONPATH"] = f"{code.absolute()}{os.pathsep}{folder.parent}"
    with (folder.parent / "log").open("w+") as log:
        process = subprocess.Popen(["gumun", *words], cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert not status, log.read()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def workspace(root: Path, locations: list[str], code: Path | None = None) -> Path:
    (folder := root / "workspace").mkdir()
    gumun(folder, "init", ".", "--profile", "corpus", code=code)
    sources = {f"s{n}": {"location": location} for n, location in enumerate(locations)}
    (folder / "params.yaml").write_text(json.dumps({"format": 1, "sources": sources}))
    return folder


def write_files(folder: Path, texts: list[str]) -> None:
    folder.mkdir(parents=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")


def many_sources(reviews: list[str], code: Path | None) -> list[float]:
    texts = (" ".join(reviews[n : n + REVIEWS_A_FILE]) for n in range(0, 10**6, REVIEWS_A_FILE))
    with TemporaryDirectory() as scratch:
        folder = workspace(Path(scratch), [f"text/{n}" for n in range(SOURCES)], code)
        for number in range(SOURCES):
            write_files(folder / f"text/{number}", list(islice(texts, FILES)))
        gumun(folder, "upgrade", code=code)
        first = gumun(folder, "flow", "refresh", code=code)[0]
        (folder / "text/0/new.txt").write_text(next(texts), "utf-8")
        return [first, *(gumun(folder, "flow", "refresh", code=code)[0] for _ in range(2))]


def many_files(reviews: list[str], *, apart: bool) -> tuple[float, float]:
    with TemporaryDirectory() as scratch:
        folder = workspace(Path(scratch), ["text" if apart else "text.jsonl"])
        if apart:
            write_files(folder / "text", reviews)
        else:
            lines = (json.dumps({"text": text}, ensure_ascii=False) for text in reviews)
            (folder / "text.jsonl").write_text("\n".join(lines), "utf-8")
        return gumun(folder, "flow", "refresh")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["sources", "files"])
    parser.add_argument("reviews", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    given = parser.parse_args()
    with gzip.open(given.reviews, "rt", encoding="utf-8") as lines:
        reviews = [json.loads(line)["text"] for line in islice(lines, given.count)]
    if given.what == "files":
        (whole, _), (apart, memory) = (many_files(reviews, apart=one) for one in (False, True))
        print(f"{len(reviews):,} files: {apart:.1f} CPU s, {memory:.0f} MB; one: {whole:.1f} CPU s")
        print(f"ratio {apart / whole:.2f}")
        return
    ours = many_sources(reviews, None)
    theirs = many_sources(reviews, given.peer) if given.peer else ours
    for name, new, old in zip(("first", "one new file", "no change"), ours, theirs, strict=True):
        print(f"{name}: {new:.1f} CPU s beside {old:.1f}; ratio {new / old:.3f}")


if __name__ == "__main__":
    main()
