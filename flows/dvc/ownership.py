"""Which objects of DVC's cache this workspace made, as against those that it pulled.

They are noted as they first enter the cache. Only they are `gumun gc`'s to delete.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from gumun.base.atomic import write_atomically
from gumun.flows.config import layout
from gumun.flows.dvc.patches import STAGE_COMMAND
from gumun.flows.system import git

HASH = re.compile(r"\bmd5: ['\"]?([0-9a-f]{32}(?:\.dir)?)")
POINTERS = (str(layout.RELEASED_POINTER), str(layout.PREVIOUS_POINTER))
_MADE, _HEADER = layout.STATE / "made.txt", "format 1\n"


def note_made(hashes: Iterable[str]) -> None:
    _MADE.parent.mkdir(exist_ok=True)
    with _MADE.open("a", encoding="ascii") as file:
        file.write("".join(f"\n{md5}" for md5 in hashes))


def made_here() -> set[str]:
    start_noting()
    return set(_MADE.read_text("ascii").removeprefix(_HEADER).split())


def start_noting() -> None:
    """A workspace without the list begins with what its run cache and its own commits name."""
    noted = _MADE.read_text("ascii") if _MADE.exists() else ""
    if noted.startswith(_HEADER):
        return
    runs = (file.read_text("utf-8") for file in Path(".dvc/cache/runs").glob("*/*/[!.]*"))
    texts = [run.partition("\nouts:")[2] for run in runs if run.startswith(f"cmd: {STAGE_COMMAND}")]
    moves = (line.split() for line in git.ask("reflog", "--all", "--format=%H %gs").splitlines())
    for commit in {move[0] for move in moves if move[1:2] == ["commit:"]}:
        changes = git.ask("show", "--format=", commit, "--", "dvc.lock", *POINTERS).splitlines()
        texts += [line for line in changes if line.startswith("+")]
    hashes = sorted({md5 for text in texts for md5 in HASH.findall(text)})
    write_atomically(_MADE, (_HEADER + "\n".join(hashes) + noted).encode())
