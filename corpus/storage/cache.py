"""Results kept by a hash of their input, settings and revision, so that no work is repeated."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from gumun.base.atomic import write_atomically
from gumun.base.digests import file_digest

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

    def files_except(self, keys: set[str]) -> list[Path]:
        """Those of every other entry, and whatever a killed run left half written."""
        return sorted(path for path in self.folder.glob("*/*") if path.stem not in keys)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.data"
