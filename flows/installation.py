"""What ties a workspace to the installed gumun: links to its code, and the files it ships."""

import shutil
import sysconfig
from pathlib import Path

from flows import layout

PACKAGES = ("corpus", "pretrain", "parsing", "flows")
_ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = Path(sysconfig.get_path("scripts"))
PROFILES = _ROOT / "flows" / "profiles"
# A wheel carries copies of the checkout's own pipeline files.
TEMPLATE = _ROOT / "flows" / "template" if (_ROOT / "flows" / "template").is_dir() else _ROOT


def source_files() -> list[Path]:
    return [file for package in PACKAGES for file in sorted((_ROOT / package).rglob("*.py"))]


def link_code(workspace: Path) -> None:
    """Link the packages and programs into the workspace, so that dvc.yaml names no outside path."""
    links = {layout.CODE / package: _ROOT / package for package in PACKAGES}
    for name, target in {**links, layout.PROGRAMS: PROGRAMS}.items():
        link = workspace / name
        if link.resolve() != target.resolve():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target, target_is_directory=True)


def install_pipeline(workspace: Path) -> None:
    """Give the workspace this version's dvc.yaml and stage.sh, and link it to this installation."""
    for name in ("dvc.yaml", "stage.sh"):
        if (workspace / name).resolve() != TEMPLATE / name:
            shutil.copyfile(TEMPLATE / name, workspace / name)
    link_code(workspace)
