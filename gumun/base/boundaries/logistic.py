"""The format of the models beside this file: a table of weights for each kind of feature."""

import gzip
import json
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from gumun.base.errors import require

FORMAT = 1
WEIGHT_SCALE = 16


class Model(NamedTuple):
    """A logistic regression over strings."""

    bias: int
    tables: list[dict[str, int]]

    @classmethod
    def read(cls, path: Path) -> "Model":
        stored = json.loads(gzip.decompress(path.read_bytes()))
        require(stored["format"] == FORMAT, f"{path} is of another release; install gumun again")
        tables = [
            {key: weight for weight, keys in groups for key in keys.split("|")}
            for groups in stored["tables"]
        ]
        return cls(stored["bias"], tables)

    def write(self, path: Path) -> None:
        """Keys are grouped by weight, which halves the file and the time to read it."""
        tables = []
        for table in self.tables:
            groups: dict[int, list[str]] = {}
            for key in sorted(table):
                groups.setdefault(table[key], []).append(key)
            tables.append([(weight, "|".join(keys)) for weight, keys in sorted(groups.items())])
        stored = {"format": FORMAT, "bias": self.bias, "tables": tables}
        path.write_bytes(gzip.compress(json.dumps(stored, ensure_ascii=False).encode(), mtime=0))

    def odds(self, features: Iterable[str]) -> float:
        """Log odds, in nats, given one feature for each table."""
        return sum(map(dict.get, self.tables, features, repeat(0)), self.bias) / WEIGHT_SCALE


def part_of(text: str) -> str:
    """Whether the recipes learn from a document, or leave it for the benchmark's dev or test."""
    return {0: "dev", 1: "test"}.get(crc32(text.encode()) % 20, "train")
