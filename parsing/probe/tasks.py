"""A task's items, and the file that keeps them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gumun.base.atomic import write_if_changed
from gumun.base.digests import digest
from gumun.base.errors import GumunError, require

FORMAT = 1


class Item(NamedTuple):
    """A tree, with a label and a head for each eojeol; or a text, with one label and no heads.

    The probe's head learns from the items that are not `tested`. `source` is the corpus's.
    """

    forms: Sequence[str]
    labels: Sequence[str]
    heads: Sequence[int] = ()
    tested: bool = False
    source: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.forms)


class Task(NamedTuple):
    """`notes` are for whoever wrote the task, and have no part in a score."""

    items: list[Item]
    notes: dict[str, Any]

    @property
    def digest(self) -> str:
        return digest([(*map(list, item[:3]), item.tested) for item in self.items])

    def counts(self) -> dict[str, int]:
        tested = sum(item.tested for item in self.items)
        return {"train": len(self.items) - tested, "test": tested}

    def write(self, path: Path) -> None:
        saved = {"format": FORMAT, "notes": self.notes, "items": [i._asdict() for i in self.items]}
        write_if_changed(path, json.dumps(saved, ensure_ascii=False).encode() + b"\n")

    @classmethod
    def read(cls, path: Path) -> "Task":
        try:
            saved = json.loads(path.read_bytes())
            require(saved["format"] <= FORMAT, f"{path} was saved by a later gumun; upgrade")
            return cls([Item(**item) for item in saved["items"]], saved["notes"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GumunError(
                f"{path} is missing or damaged; restore it with `dvc checkout` or `dvc pull`, "
                "or delete it and run `dvc repro`"
            ) from error
