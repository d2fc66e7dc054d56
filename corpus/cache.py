"""Results kept by a hash of their input, settings and code, so that only what changed is redone."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from corpus.errors import GumunError

_FORMAT = 1


class Entry(NamedTuple):
    """A cached file, and what its maker noted about it."""

    key: str
    path: Path
    digest: str
    facts: dict[str, Any]


@dataclass(frozen=True)
class Cache:
    """A folder that any number of processes may share: every write is a rename."""

    folder: Path

    def get(self, key: str) -> Entry | None:
        """The entry, unless it is missing or damaged."""
        path = self._path(key)
        try:
            record = json.loads(path.with_suffix(".json").read_bytes())
            if record["format"] == _FORMAT and record["digest"] == file_digest(path):
                return Entry(key, path, record["digest"], record["facts"])
        except (FileNotFoundError, ValueError, KeyError):
            pass
        return None

    def put(self, key: str, data: bytes, **facts: object) -> Entry:
        path, checksum = self._path(key), xxhash.xxh3_128_hexdigest(data)
        record = json.dumps({"format": _FORMAT, "digest": checksum, "facts": facts})
        write_atomically(path, data)
        write_atomically(path.with_suffix(".json"), record.encode())
        return Entry(key, path, checksum, json.loads(record)["facts"])

    def entries(self) -> Iterator[Entry]:
        return filter(None, (self.get(path.stem) for path in sorted(self.folder.glob("*/*.json"))))

    def keep_only(self, keys: set[str]) -> None:
        """Delete every other entry, and whatever a killed run left half written."""
        for path in list(self.folder.glob("*/*")):
            if path.stem not in keys:
                path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.data"


def digest(*parts: object) -> str:
    """A hash of values whose `repr` is the same in every process."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def file_digest(path: Path) -> str:
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


@cache
def code_digest(*modules: str, libraries: tuple[str, ...] = ()) -> str:
    """A hash of the named modules or sub-packages of `corpus`, and of libraries' versions."""
    root = Path(__file__).parent
    files = [
        file
        for module in modules
        for file in sorted((root / module).glob("*.py")) or [root / f"{module}.py"]
    ]
    return digest([file_digest(file) for file in files], [version(name) for name in libraries])


def write_atomically(path: Path, data: bytes) -> None:
    """Write so that a reader, or the run after a crash, finds all of `data` or none of it."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise GumunError(f"cannot write {path}: {error.strerror}; mend that and rerun") from error
