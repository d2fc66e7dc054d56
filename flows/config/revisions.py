"""revisions.yaml: the revision of each stage that this workspace has adopted."""

from dataclasses import dataclass, field

import yaml

from gumun.base.atomic import write_if_changed
from gumun.base.errors import GumunError, require
from gumun.base.files import load_yaml
from gumun.base.revisions import IMPROVEMENTS, revision
from gumun.flows.config import layout
from gumun.flows.dvc.lockfile import RECORDS, read_records, recorded_params

FORMAT = 1
# Rises with each release whose dvc.yaml or stage.sh differs from the last one's.
PIPELINE = 3
FORGOTTEN = "this workspace is of an earlier gumun; run `gumun upgrade`, which redoes nothing"
_HEADER = "# The revision of each stage that this workspace has adopted. See `gumun upgrade`.\n"
# The first pipeline depended on the source files under this link, and was written as these blobs.
LINKED_CODE = ".gumun/code"
_FIRST_FILES = {
    "dvc.yaml": "e0608bf39a38afde27aadd308b58c6745c1c123e",
    "stage.sh": "50596f9c5ab22a69004e20966ea14822f653d6d7",
}


@dataclass
class Pins:
    """`files` has git's hash of dvc.yaml and stage.sh as gumun last gave them, before any edit."""

    revisions: dict[str, int]
    pipeline: int = PIPELINE
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def newest(cls) -> "Pins":
        return cls({stage: revision(stage) for stage in IMPROVEMENTS})

    @classmethod
    def read(cls) -> "Pins":
        if not layout.PINS.exists():
            return cls._from_records()
        try:
            saved = load_yaml(layout.PINS.read_bytes())
            is_later = saved["format"] > FORMAT or saved["pipeline"] > PIPELINE
            revisions = {stage: int(saved.get(stage, revision(stage))) for stage in IMPROVEMENTS}
            pins = cls(revisions, saved["pipeline"], dict(saved["files"]))
        except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise GumunError(
                f"{layout.PINS} is damaged; restore it, or delete it and run `gumun upgrade`"
            ) from error
        is_later |= any(number > revision(stage) for stage, number in revisions.items())
        require(not is_later, "a later gumun has upgraded this workspace; install that one")
        return pins

    @classmethod
    def _from_records(cls) -> "Pins":
        """Of a workspace that has no revisions.yaml: not yet, or no longer."""
        files = [file for file in (layout.PIPELINE, RECORDS) if file.exists()]
        if any(LINKED_CODE.encode() in file.read_bytes() for file in files):
            return cls(dict.fromkeys(IMPROVEMENTS, 1), 1, dict(_FIRST_FILES))
        pins = cls.newest()
        for record in read_records().values():
            pins.revisions |= recorded_params(record, layout.PINS)
        return pins

    @property
    def must_move(self) -> bool:
        """No stage runs in the first pipeline. A later one lacks only lines that `check` adds."""
        return self.pipeline == 1

    def write(self) -> None:
        saved = {"format": FORMAT, **self.revisions, "pipeline": self.pipeline, "files": self.files}
        write_if_changed(layout.PINS, (_HEADER + yaml.dump(saved, sort_keys=False)).encode())

    def newer(self) -> dict[str, tuple[str, ...]]:
        """For each stage with revisions that are not adopted, what they improved."""
        notes = {stage: IMPROVEMENTS[stage][pin - 1 :] for stage, pin in self.revisions.items()}
        return {stage: improved for stage, improved in notes.items() if improved}


def pinned(stage: str) -> int:
    return Pins.read().revisions[stage]
