"""A whole corpus beside a tenth of it, and a refresh after 1% of it changed beside a full build.

    python benchmarks/corpus_scale.py CORPUS

The change is made in the source that has the most files: some are withdrawn, and then added.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_stages import build, fingerprint, report, write_slice

from gumun.base.files import list_files
from gumun.corpus.storage.shards import corpus_bytes
from gumun.corpus.takedown.pruning import unused_cache_files

STAGES = ("dedup", "analyze")
PARTS = ("clean", "cache/clean-decisions", "cache/signatures", "cache/lines", "dedup", "analyzed")


def one_percent(corpus: Path) -> list[Path]:
    """Files spread over the source that has the most, with at least 1% of the corpus's bytes."""
    files = max((list_files(folder) for folder in corpus.glob("*/")), key=len)
    needed, chosen = size(corpus) / 100, []
    for file in files[len(files) // 10 :: max(1, len(files) // 5)]:
        if sum(map(size, chosen)) < needed:
            chosen.append(file)
    return chosen


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in list_files(path))


def main(original: Path) -> None:
    with TemporaryDirectory() as name:
        work, corpus = Path(name), Path(name) / "corpus"
        write_slice(original, corpus, 1)
        write_slice(corpus, work / "tenth", 10)
        tenth = report("a tenth", build(work / "tenth", work / "small", STAGES))
        whole = report("the whole", build(corpus, work / "large", STAGES))
        small, large = (corpus_bytes(work / each / "dedup") for each in ("small", "large"))
        print(f"{large / small:.1f}x the text takes {whole.cpu / tenth.cpu:.1f}x the CPU")
        print(f"and {whole.wall / tenth.wall:.1f}x the wall time")
        for part in PARTS:
            print(f"  {part}: {size(work / 'large' / part) / 1e6:.1f} MB for {large / 1e6:.0f} MB")

        full_build = fingerprints(work / "large")
        changed = one_percent(corpus)
        share = sum(map(size, changed)) / size(corpus)
        for file in changed:
            file.unlink()
        report(f"{share:.1%} withdrawn", withdrawn := build(corpus, work / "large", STAGES))
        forget_unused(work / "large")
        for file in changed:
            shutil.copyfile(original / file.relative_to(corpus), file)
        added = report(f"{share:.1%} added", build(corpus, work / "large", STAGES))
        withdrawn_cpu = sum(cost.cpu for cost in withdrawn.values())
        print(f"of a full build's CPU: withdrawn {withdrawn_cpu / whole.cpu:.1%}")
        print(f"added {added.cpu / whole.cpu:.1%} (wall time {added.wall / whole.wall:.1%})")
        print("identical to a full build:", fingerprints(work / "large") == full_build)


def fingerprints(work: Path) -> list[str]:
    return [fingerprint(work / part) for part in ("clean", "dedup", "analyzed")]


def forget_unused(work: Path) -> None:
    """Rid the cache of the withdrawn files, or putting them back would cost nothing."""
    derived = [work / "dedup", work / "analyzed"]
    for path in unused_cache_files(work / "cache", work / "clean", derived):
        path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
