"""Open a saved parser of either kind, importing torch only for one that needs it."""

from pathlib import Path

from gumun.base.errors import GumunError
from gumun.parsing.prediction import Predictor
from gumun.parsing.storage.description import DESCRIPTION_FILE
from gumun.parsing.storage.onnx_backend import ARCS_FILE, load_exported

BUNDLED = Path(__file__).parent / "bundled"


def load_predictor(folder: Path) -> Predictor:
    """A release replaces the whole folder, so one that came meanwhile is loaded afresh."""
    while True:
        before = folder_version(folder)
        try:
            predictor = _load(folder)
        except (GumunError, OSError):
            if folder_version(folder) == before:
                raise
        else:
            if folder_version(folder) == before:
                return predictor


def folder_version(folder: Path) -> tuple[int, int] | None:
    """Changes when the folder is replaced. The time counts too, since inodes are soon reused."""
    try:
        return folder.stat().st_ino, (folder / DESCRIPTION_FILE).stat().st_mtime_ns
    except OSError:
        return None


def _load(folder: Path) -> Predictor:
    # A folder that holds no parser is refused without waiting for torch.
    if (folder / ARCS_FILE).is_file() or not (folder / DESCRIPTION_FILE).is_file():
        return load_exported(folder)
    from gumun.parsing.storage.weights import load_parser

    return load_parser(folder)[0]
