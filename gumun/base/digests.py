"""Hashes that name content and settings."""

import hashlib
from pathlib import Path

import xxhash


def digest(*parts: object) -> str:
    """A hash of values whose `repr` is the same in every process."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def file_md5(path: Path) -> str:
    """The hash that DVC records."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
