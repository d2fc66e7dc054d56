"""Which files of the corpus's caches today's outputs do not need."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gumun.corpus.storage.cache import Cache, Entry
from gumun.corpus.storage.decisions import Results, decision_files, decisions_path
from gumun.corpus.storage.incremental import INDEX, TEXTS
from gumun.corpus.storage.shards import MANIFEST, read_manifest

# Caches of what `dedup` works out once for each cleaned shard, which their `shard` fact names.
_OF_CLEANED_SHARDS = ("signatures", "lines")


def unused_cache_files(cache: Path, clean: Path, derived: Sequence[Path]) -> Iterator[Path]:
    """Without these, the next refresh redoes no more than it would have.

    `clean` holds a folder for each source, and `derived` are the deduplicated and the analysed
    corpus. Damaged and half-written files are among them. Files may be deleted as they come.
    """
    sources = sorted(clean.glob("*/"))
    cleaned, later = _shard_digests(sources), _shard_digests(derived)
    needed: dict[str, set[str]] = {}

    needed["clean"] = needed["clean-decisions"] = _published(
        Results(cache, "clean"),
        (entry for entry in Cache(cache / "clean").entries() if entry.digest in cleaned),
        sources,
    )
    needed["groups"] = {
        entry.key
        for entry in Cache(cache / "groups").entries()
        if needed["clean"].issuperset(entry.facts["batches"])
    }
    for name in _OF_CLEANED_SHARDS:
        entries = Cache(cache / name).entries()
        needed[name] = {entry.key for entry in entries if entry.facts["shard"] in cleaned}
    # A shard that lost every document is not published, but is worth remembering.
    written = [
        entry
        for entry in Cache(cache / "dedup").entries()
        if entry.facts.get("shard") in cleaned
        and (entry.digest in later or not entry.facts["documents"])
    ]
    needed["dedup"] = needed["dedup-decisions"] = _published(
        Results(cache, "dedup"), written, derived
    )
    needed["benchmarks"] = {key for entry in written for key in entry.facts.get("benchmarks", ())}
    needed["analyze"] = {e.key for e in Cache(cache / "analyze").entries() if e.digest in later}
    needed[TEXTS] = needed["analyze"] | {INDEX}

    for name, keys in needed.items():
        yield from Cache(cache / name).files_except(keys)
    yield from sorted(path for path in (cache / "scratch").rglob("*") if not path.is_dir())


def _shard_digests(folders: Iterable[Path]) -> set[str]:
    finished = (folder for folder in folders if (folder / MANIFEST).exists())
    return {shard.digest for folder in finished for shard in read_manifest(folder)}


def _published(results: Results, shards: Iterable[Entry], folders: Iterable[Path]) -> set[str]:
    """The keys of those whose decisions are today's too. Others may quote withdrawn documents."""
    names = {path.name for folder in folders for path in decision_files(folder)}
    return {
        shard.key
        for shard in shards
        if (decisions := results.decisions.get(shard.key))
        and (not decisions.facts["rows"] or decisions_path(Path(), decisions.digest).name in names)
    }
