"""Make a workspace: a git and DVC repository with the pipeline and one profile's params."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

from gumun.base.dictionary import UserDictionary
from gumun.base.errors import require
from gumun.flows.versions import git
from gumun.flows.workspace import layout
from gumun.flows.workspace.inputs import Inputs, Links
from gumun.flows.workspace.installation import TEMPLATES
from gumun.flows.workspace.params import Params, validate_params, write_document
from gumun.flows.workspace.references import check_references
from gumun.flows.workspace.tailoring import tailor_profile
from gumun.flows.workspace.upgrade import upgrade

# A folder that is a DVC repository already keeps its own.
_DVC_FILES = (".dvc/config", ".dvc/.gitignore", ".dvcignore")
_IGNORED = """
# What the pipeline writes.
/.gumun/
/data/
/downloads/
/dvc_plots/
/metrics/
/models/
/none
/plots/
/report/
"""


def create_workspace(folder: Path, profile: str, inputs: Inputs) -> Params:
    """Write nothing unless the profile and the inputs are valid, and nothing is in the way."""
    for name in (layout.PARAMS, layout.PIPELINE):
        require(not (folder / name).exists(), f"{folder} already has a {name}; choose a new folder")
    for path in [*inputs.corpora, *inputs.train, *inputs.dev, *inputs.test]:
        require(path.exists(), f"{path} does not exist; check the path")
    if inputs.dictionary:
        UserDictionary.read(inputs.dictionary)
    document = tailor_profile(profile, inputs, links := Links(folder))
    params = validate_params(document)
    given = [
        *(source.location for source in params.sources.values()),
        *document.get("treebank", {}).values(),
    ]
    uses_sample = profile == "sample" and any(str(path).startswith("sample/") for path in given)
    own = [*links.targets, *([Path("sample")] if uses_sample else [])]
    _require_room(folder, [*own, *[layout.BUNDLED] * params.starts_from_bundled])

    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        own += [Path(name) for name in (*_DVC_FILES, ".gitignore") if not Path(name).exists()]
        for file in set(_DVC_FILES).intersection(map(str, own)):
            shutil.copyfile(TEMPLATES[file], file)
        with Path(".gitignore").open("a", encoding="utf-8") as ignored:
            ignored.write(_IGNORED + f"/{layout.BUNDLED}\n" * params.starts_from_bundled)
        if uses_sample:
            shutil.copytree(TEMPLATES["sample"], "sample")
        for link, target in links.targets.items():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
        check_references(params)
        write_document(document)
        if shutil.which("git"):
            git.git("init", "--quiet")
        upgrade()
        kind = "teaching" if inputs.start_from else profile
        article = "an" if kind == "encoder" else "a"
        git.commit(f"Start {article} {kind} workspace", [*git.PIPELINE_FILES, *own])
    return params


def _require_room(folder: Path, own: list[Path]) -> None:
    """A blocklist that the user has brought is no obstacle."""
    written = [*git.PIPELINE_FILES, *layout.OUTPUTS, layout.FETCHED, *own]
    names = [str(name) for name in written if name != layout.BLOCKLIST]
    in_the_way = [name for name in names if os.path.lexists(folder / name)]
    require(
        not in_the_way,
        f"{folder} has {', '.join(in_the_way)}, which gumun would overwrite or delete; "
        "move that away, or choose a new folder",
    )
