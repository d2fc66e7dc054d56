"""The data that `gumun init` is given, and how a workspace reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gumun.base.files import list_files
from gumun.flows.workspace import layout


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The user's own data, to replace the profile's. Paths start at the current folder."""

    corpora: Sequence[Path] = ()
    train: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    test: Sequence[Path] = ()
    encoder: str | None = None
    start_from: str | None = None
    dictionary: Path | None = None


@dataclass
class Links:
    """How a workspace reaches data outside it.

    A `../` path would not hold in the copy where `dvc exp run --temp` works, and an absolute one
    would get into dvc.lock. So params.yaml names a link under inputs/.
    """

    workspace: Path
    targets: dict[Path, Path] = field(default_factory=dict)

    def to(self, path: Path) -> str:
        target = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
        if target.is_relative_to(self.workspace.resolve()):
            return str(target.relative_to(self.workspace.resolve()))
        return self._add(layout.INPUTS, target)

    def to_all(self, paths: Sequence[Path], name: str) -> str:
        """Of several, a folder with a link to each file, since DVC follows no link to a folder."""
        if len(paths) == 1:
            return self.to(paths[0])
        for file in dict.fromkeys(file.resolve() for path in paths for file in list_files(path)):
            self._add(layout.INPUTS / f"all-{name}", file)
        return str(layout.INPUTS / f"all-{name}")

    def _add(self, folder: Path, target: Path) -> str:
        link, number = folder / target.name, 1
        while self.targets.setdefault(link, target) != target:
            number += 1
            link = folder / f"{number}-{target.name}"
        return str(link)
