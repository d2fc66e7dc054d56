"""What ties a workspace to the installed gumun: the files it ships, and a link to its programs."""

import sysconfig
from pathlib import Path

from gumun.flows.config import layout

PROGRAMS = Path(sysconfig.get_path("scripts"))
PROFILES = Path(__file__).parent / "template" / "profiles"
# Links to the checkout's own files, under names that DVC passes over. A wheel holds copies.
TEMPLATES = {
    name: Path(__file__).parent / "template" / template
    for name, template in {
        "dvc.yaml": "pipeline.yaml",
        "stage.sh": "stage.sh",
        "sample": "sample",
        ".dvc/config": "dvc-config",
        ".dvc/.gitignore": "dvc-gitignore",
        ".dvcignore": "dvcignore",
    }.items()
}


def link_programs() -> None:
    """So that stage.sh finds gumun when its environment is not activated."""
    if layout.PROGRAMS.resolve() != PROGRAMS.resolve():
        layout.PROGRAMS.parent.mkdir(exist_ok=True)
        layout.PROGRAMS.unlink(missing_ok=True)
        layout.PROGRAMS.symlink_to(PROGRAMS, target_is_directory=True)
