"""revisions.yaml: the revision of each stage that this workspace has adopted."""

from dataclasses import dataclass

import yaml

from gumun.base.atomic import write_if_changed
from gumun.base.errors import GumunError, require
from gumun.base.files import load_yaml
from gumun.base.revisions import IMPROVEMENTS, revision
from gumun.flows.config import layout
from gumun.flows.config.stages import STAGES

FORMAT = 1
# Rises with each release whose dvc.yaml or stage.sh differs from the last one's.
PIPELINE = 4
NEEDS_UPGRADE = "this workspace is of an earlier gumun; run `gumun upgrade`, which redoes nothing"
_HEADER = "# The revision of each stage that this workspace has adopted. See `gumun upgrade`.\n"


@dataclass
class Pins:
    """`pipeline` is the version of dvc.yaml, or 0 if there is no revisions.yaml to tell."""

    revisions: dict[str, int]
    pipeline: int

    @classmethod
    def read(cls) -> "Pins":
        newest = {kind: revision(kind) for kind, row in STAGES.items() if row.has_revisions}
        if not layout.PINS.exists():
            return cls(newest, 0)
        try:
            saved = load_yaml(layout.PINS.read_bytes())
            is_later = saved["format"] > FORMAT or saved["pipeline"] > PIPELINE
            revisions = {kind: int(saved.get(kind, number)) for kind, number in newest.items()}
        except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise GumunError(
                f"{layout.PINS} is damaged; restore it, or delete it and run `gumun upgrade`"
            ) from error
        is_later |= any(number > newest[kind] for kind, number in revisions.items())
        require(not is_later, "a later gumun has upgraded this workspace; install that one")
        return cls(revisions, saved["pipeline"])

    @property
    def needs_upgrade(self) -> bool:
        return self.pipeline != PIPELINE

    def write(self) -> None:
        # Without `files`, gumun 0.1 would call the file damaged, and not ask for a later gumun.
        saved = {"format": FORMAT, **self.revisions, "pipeline": self.pipeline, "files": {}}
        write_if_changed(layout.PINS, (_HEADER + yaml.dump(saved, sort_keys=False)).encode())

    def newer(self) -> dict[str, tuple[str, ...]]:
        """For each stage with revisions that are not adopted, what they improved."""
        notes = {
            kind: IMPROVEMENTS.get(kind, ())[pin - 1 :] for kind, pin in self.revisions.items()
        }
        return {kind: improved for kind, improved in notes.items() if improved}


def pinned(stage: str) -> int:
    return Pins.read().revisions[stage]
