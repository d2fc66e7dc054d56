"""Make a workspace: a git and DVC repository with the pipeline and one profile's params."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import chdir
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gumun.base.atomic import write_atomically
from gumun.base.dictionary import UserDictionary
from gumun.base.digests import digest
from gumun.base.errors import require
from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import Params, validate_params, write_document
from gumun.flows.system import git
from gumun.flows.workspace.profiles import Inputs, Links, profile_params
from gumun.flows.workspace.templates import TEMPLATES
from gumun.flows.workspace.upgrade import upgrade

FORMAT = 1
# There from init's first write to its last.
_UNFINISHED = ".gumun-init.json"
# A folder that is a DVC repository already keeps its own.
_DVC_FILES = (".dvc/config", ".dvc/.gitignore", ".dvcignore")
_IGNORED = """
# What the pipeline writes.
/.gumun/
/bundled
/data/
/downloads/
/dvc_plots/
/metrics/
/models/
/none
/plots/
/report/
"""


@dataclass(frozen=True)
class _Attempt:
    """What an init set out to make, as a digest, and the paths that it found free for that."""

    request: str = ""
    claimed: list[str] = field(default_factory=list)
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "_Attempt":
        if not (folder / _UNFINISHED).exists():
            return cls()
        saved = json.loads((folder / _UNFINISHED).read_bytes())
        require(saved["format"] <= FORMAT, f"a later gumun began {folder}; finish it with that one")
        return cls(**saved)

    def write(self, folder: Path) -> None:
        write_atomically(folder / _UNFINISHED, json.dumps(asdict(self)).encode())


def create_workspace(folder: Path, profile: str, inputs: Inputs) -> Params:
    """Write nothing unless the profile and the inputs are valid, and nothing is in the way.

    Every step can be done again, so the same call finishes one that was cut short.
    """
    earlier = _Attempt.read(folder)
    for name in (layout.PARAMS, layout.PIPELINE):
        require(
            str(name) in earlier.claimed or not (folder / name).exists(),
            f"{folder} already has a {name}; choose a new folder",
        )
    for path in [*inputs.corpora, *inputs.train, *inputs.dev, *inputs.test]:
        require(path.exists(), f"{path} does not exist; check the path")
    if inputs.dictionary:
        UserDictionary.read(inputs.dictionary)
    document = profile_params(profile, inputs, links := Links(folder))
    params = validate_params(document)
    request = digest(json.dumps(document), sorted(map(str, links.targets.values())))
    require(
        request == earlier.request or not (folder / layout.PARAMS).exists(),
        f"{folder} was begun by an init with other options; give those, or choose a new folder",
    )
    given = [
        *(source.location for source in params.sources.values()),
        *document.get("treebank", {}).values(),
    ]
    uses_sample = profile == "sample" and any(str(path).startswith("sample/") for path in given)
    own = [*map(str, links.targets), *(["sample"] if uses_sample else [])]
    claimed = _claim(folder, own, earlier.claimed)
    _Attempt(request, claimed).write(folder)

    with chdir(folder):
        own += [name for name in (*_DVC_FILES, ".gitignore") if name in claimed]
        Path(".dvc").mkdir(exist_ok=True)
        for file in set(_DVC_FILES).intersection(own):
            if not Path(file).exists():
                write_atomically(Path(file), TEMPLATES[file].read_bytes())
        _ignore(_IGNORED)
        if not layout.PARAMS.exists():  # If it does, its user may have edited it since.
            if uses_sample:
                shutil.copytree(TEMPLATES["sample"], "sample", dirs_exist_ok=True)
            _link_inputs(links, earlier.claimed)
            check_references(params)
            write_document(document)
        if shutil.which("git") and not git.has_git():
            _start_repository()
        upgrade()
        kind = "fine-tuning" if inputs.start_from and profile != "encoder" else profile
        article = "an" if kind == "encoder" else "a"
        git.commit(f"Start {article} {kind} workspace", [*git.PIPELINE_FILES, *own])
        Path(_UNFINISHED).unlink()
    return params


def _claim(folder: Path, own: list[str], claimed: Collection[str]) -> list[str]:
    """The paths that init may write. A blocklist that the user has brought is no obstacle."""
    written = [*git.PIPELINE_FILES, *layout.OUTPUTS, layout.DOWNLOADED, *own]
    names = [str(name) for name in written if name != layout.BLOCKLIST and str(name) not in claimed]
    in_the_way = [name for name in names if os.path.lexists(folder / name)]
    require(
        not in_the_way,
        f"{folder} has {', '.join(in_the_way)}, which gumun would overwrite or delete; "
        "move that away, or choose a new folder",
    )
    missing = [name for name in (*_DVC_FILES, ".gitignore") if not (folder / name).exists()]
    return sorted({*claimed, *names, *missing})


def _ignore(lines: str) -> None:
    with Path(".gitignore").open("a+b") as file:
        file.seek(0)
        if lines.encode() not in file.read():
            file.write(lines.encode())


def _link_inputs(links: Links, earlier: Collection[str]) -> None:
    for path in map(Path, earlier):
        if path.is_relative_to(layout.INPUTS) and path.is_symlink():
            path.unlink()
    for link, target in links.targets.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)


def _start_repository() -> None:
    """Beside its place, since a killed `git init` leaves a .git that the next one refuses."""
    draft = layout.STATE / "repository"
    shutil.rmtree(draft, ignore_errors=True)
    git.git("init", "--quiet", str(draft))
    (draft / ".git").rename(".git")
    draft.rmdir()
