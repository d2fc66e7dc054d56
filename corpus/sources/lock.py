"""sources.lock: the exact files that a corpus is built from, and how they have changed since."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import yaml

from gumun.base.atomic import write_if_changed
from gumun.base.digests import digest, file_digest
from gumun.base.errors import GumunError, masked, require
from gumun.base.files import list_files, load_yaml, reading
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import check_own_files, check_source, find_origin
from gumun.corpus.sources.origin import File

# Format 1 is YAML, which is far slower to read than format 2's JSON.
_FORMAT = 2
_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Snapshot:
    """The files of a source at one time. `address` holds the settings that say which files.

    `own_files` is a hash of the user's step and examples, or empty if the source names none.
    """

    address: dict[str, str]
    files: tuple[File, ...]
    own_files: str = ""

    @cached_property
    def digest(self) -> str:
        own = [self.own_files] if self.own_files else []
        return f"xxh3:{digest([file.row() for file in self.files], *own)}"

    def with_own_files(self, source: Source) -> "Snapshot":
        """The same locked files, with the source's own files as they are now."""
        versions = [(path, _versions(Path(path).expanduser())) for path in source.own_files()]
        own_files = f"xxh3:{digest(versions)}" if versions else ""
        return self if own_files == self.own_files else replace(self, own_files=own_files)


Lock = dict[str, Snapshot]


def address_of(source: Source) -> dict[str, str]:
    split = None if source.split == Source.split else source.split
    fields = {
        "location": source.location,
        "sha256": source.sha256,
        "subset": source.subset,
        "split": split,
        "format": source.format if source.format == "datasets" else None,
    }
    return {name: value for name, value in fields.items() if value}


def take_snapshot(name: str, source: Source) -> Snapshot:
    """Look at what a source holds now."""
    check_source(name, source)
    files = find_origin(source).files()
    require(files, f"source {name}: {source.location} holds no files; check the location")
    return Snapshot(address_of(source), tuple(files)).with_own_files(source)


def cover(lock: Lock, sources: Mapping[str, Source]) -> Lock:
    """A lock of exactly `sources`, which looks only at the new and the re-located ones."""
    for name, source in sources.items():
        check_own_files(name, source)
    return {
        name: lock[name].with_own_files(source)
        if name in lock and lock[name].address == address_of(source)
        else take_snapshot(name, source)
        for name, source in sources.items()
    }


def read_lock(path: Path, only: str | None = None) -> Lock:
    """The lock at `path`; an empty one if there is no such file. It may be of `only` one source."""
    if not path.exists():
        return {}
    fix = "restore it, or delete it to lock every source afresh"
    try:
        text = path.read_bytes().decode("utf-8-sig")
        start = f"\n {_json(only)}: "
        if only and text.startswith(f'{{"format": {_FORMAT},') and start in text:
            entries = {only: json.JSONDecoder().raw_decode(text, text.index(start) + len(start))[0]}
        else:
            stored = json.loads(text) if text.startswith("{") else load_yaml(text.encode())
            require(stored["format"] <= _FORMAT, f"{path} is of another version of gumun; {fix}")
            entries = stored["sources"]
        return {
            name: Snapshot(
                entry["address"],
                tuple(File(*file) for file in entry["files"]),
                entry.get("own_files", ""),
            )
            for name, entry in entries.items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise GumunError(f"{path} is damaged; {fix}") from error


def write_lock(lock: Lock, path: Path) -> None:
    """Write a line for each file, so that git shows what a refresh found."""
    entries = []
    for name, one in sorted(lock.items()):
        head = {"address": one.address, "digest": one.digest, "own_files": one.own_files}
        files = ",".join(map(_line, one.files))
        entries.append(f'\n {_json(name)}: {_json(head)[:-1]}, "files": [{files}\n ]}}')
    text = f'{{"format": {_FORMAT}, "sources": {{{",".join(entries)}\n}}}}\n'
    write_if_changed(path, text.encode())


def _line(file: File) -> str:
    """`_json(file.row())`, without setting up an encoder for each file."""
    size, url = "null" if file.bytes is None else file.bytes, file.url and f", {_json(file.url)}"
    return f"\n  [{_json(file.name)}, {size}, {_json(file.version)}{url}]"


def _versions(path: Path) -> list[tuple[str, str]]:
    with reading(str(path)):
        files = list_files(path) if path.exists() else []
        return [(file.relative_to(path).as_posix(), file_digest(file)) for file in files]


@dataclass(frozen=True)
class Change:
    """The names of one source's files that differ, or the reason it could not be looked at."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    failure: str | None = None
    own_files_edited: bool = False

    def __str__(self) -> str:
        if self.failure:
            return f"failed: {self.failure}"
        counts = [f"{len(names):,} {kind}" for kind, names in self._kinds().items() if names]
        edited = ["its step or examples edited"] if self.own_files_edited else []
        return ", ".join(counts + edited) or "unchanged"

    def files(self) -> list[str]:
        """A line for each file."""
        kinds = self._kinds().items()
        return [f"{kind} {masked(name)}" for kind, names in kinds for name in names]

    def _kinds(self) -> dict[str, tuple[str, ...]]:
        return {"added": self.added, "changed": self.changed, "withdrawn": self.withdrawn}


def require_known(names: Collection[str], sources: Collection[str]) -> None:
    for name in names:
        require(name in sources, f"there is no source {name}; choose from {', '.join(sources)}")


def look_for_changes(
    lock: Lock, sources: Mapping[str, Source], *, only: Collection[str] = ()
) -> tuple[Lock, dict[str, Change]]:
    """The lock that a refresh would write, and the change in each source. Writes nothing.

    A source that fails, or is not in `only`, keeps its locked files.
    """
    require_known(only, sources)
    updated = {name: lock[name].with_own_files(sources[name]) for name in sources if name in lock}
    changes = {}
    for name in only or sources:
        try:
            updated[name] = take_snapshot(name, sources[name])
            changes[name] = _compare(lock.get(name), updated[name])
        except GumunError as error:
            changes[name] = Change(failure=str(error))
    for name in sorted(lock.keys() - sources.keys()):
        changes[name] = _compare(lock[name], None)
    return updated, changes


def _compare(before: Snapshot | None, after: Snapshot | None) -> Change:
    old, new = ({file.name: file for file in one.files} if one else {} for one in (before, after))
    return Change(
        added=tuple(name for name in new if name not in old),
        changed=tuple(name for name in new if name in old and new[name][:3] != old[name][:3]),
        withdrawn=tuple(name for name in old if name not in new),
        own_files_edited=bool(before and after and before.own_files != after.own_files),
    )
