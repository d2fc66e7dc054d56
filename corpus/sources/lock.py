"""sources.lock: the exact files that a corpus is built from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from gumun.base.atomic import write_atomically
from gumun.base.digests import digest, file_digest
from gumun.base.errors import GumunError, require
from gumun.base.files import list_files, load_yaml, reading
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import check_own_files, check_source, find_origin
from gumun.corpus.sources.origin import File

_FORMAT = 1
_HEADER = "# Written by gumun. `gumun flow refresh` updates it.\n"


@dataclass(frozen=True)
class Snapshot:
    """The files of a source at one time. `address` holds the settings that say which files.

    `own_files` is a hash of the user's step and examples, or empty if the source names none.
    """

    address: dict[str, str]
    files: tuple[File, ...]
    own_files: str = ""

    @property
    def digest(self) -> str:
        own = [self.own_files] if self.own_files else []
        return f"xxh3:{digest([file.row() for file in self.files], *own)}"

    def with_own_files(self, source: Source) -> "Snapshot":
        """The same locked files, with the source's own files as they are now."""
        versions = [(path, _versions(Path(path).expanduser())) for path in source.own_files()]
        return replace(self, own_files=f"xxh3:{digest(versions)}" if versions else "")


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


def read_lock(path: Path) -> Lock:
    """The lock at `path`; an empty one if there is no such file."""
    if not path.exists():
        return {}
    fix = "restore it, or delete it to lock every source afresh"
    try:
        stored = load_yaml(path.read_bytes())
        require(stored["format"] == _FORMAT, f"{path} is of another version of gumun; {fix}")
        return {
            name: Snapshot(
                entry["address"],
                tuple(File(*file) for file in entry["files"]),
                entry.get("own_files", ""),
            )
            for name, entry in stored["sources"].items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise GumunError(f"{path} is damaged; {fix}") from error


def write_lock(lock: Lock, path: Path) -> None:
    """Write a line for each file. A lock that is already right is not touched."""
    sources = {
        name: {
            "address": one.address,
            "digest": one.digest,
            "files": [list(file.row()) for file in one.files],
        }
        | ({"own_files": one.own_files} if one.own_files else {})
        for name, one in sorted(lock.items())
    }
    text = _HEADER + yaml.dump(
        {"format": _FORMAT, "sources": sources},
        Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
        allow_unicode=True,
        default_flow_style=None,
        width=10_000,
    )
    if not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text.encode())


def _versions(path: Path) -> list[tuple[str, str]]:
    with reading(str(path)):
        files = list_files(path) if path.exists() else []
        return [(file.relative_to(path).as_posix(), file_digest(file)) for file in files]
