"""Bringing dvc.yaml and stage.sh up to date without losing what the user wrote in them."""

import difflib
import hashlib
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.base.errors import GumunError
from gumun.flows.system import git


class Conflict(GumunError):
    """The user's edits to a file cannot be carried over. `diff` is what overwriting would do."""

    def __init__(self, name: str, present: str, wanted: str) -> None:
        super().__init__(
            f"your edits to {name} cannot be carried over; see them with `gumun upgrade`, "
            "then undo them, or add --overwrite"
        )
        old, new = (text.splitlines(keepends=True) for text in (present, wanted))
        self.diff = "".join(difflib.unified_diff(old, new, f"{name} (yours)", f"{name} (gumun's)"))


def blob_hash(text: str) -> str:
    """git's name for `text`, by which the repository gives it back."""
    data = text.encode()
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def carry_over(name: str, given: str | None, wanted: str) -> str:
    """`wanted`, with the edits that the file has had since gumun gave it as the blob `given`."""
    present = Path(name).read_text(encoding="utf-8-sig") if Path(name).exists() else wanted
    if present == wanted or blob_hash(present) == given:
        return wanted
    if blob_hash(wanted) == given:
        return present
    if given and (base := git.ask("cat-file", "blob", given)):
        with TemporaryDirectory() as scratch:
            files = [Path(scratch, side) for side in ("yours", "base", "new")]
            for file, text in zip(files, (present, base, wanted), strict=True):
                file.write_text(text, encoding="utf-8")
            if merged := git.ask("merge-file", "--stdout", *map(str, files)):
                return merged
    raise Conflict(name, present, wanted)


def remember(text: str) -> None:
    """Put `text` in the repository, as the base of the next merge."""
    if git.has_git():
        command = ["git", "hash-object", "-w", "--stdin"]
        subprocess.run(command, input=text.encode(), capture_output=True, check=False)
