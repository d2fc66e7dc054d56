"""The JSON files that `dvc metrics` and `dvc plots` read, and curves in DVCLive's layout."""

import csv
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gumun.flows.config import layout

# The key under which the revision and libraries of a stage's run are added to its metrics.
MADE_WITH = "made_with"
# What made an output that has no such note.
FIRST_RELEASE = {"revision": 1, "libraries": {}}


def write_metrics(name: str, values: Mapping[str, object]) -> None:
    """Write metrics/NAME.json. Timings stay out of it, so that equal runs give equal files."""
    write_json(layout.METRICS / f"{name}.json", values)


def read_metrics(name: str) -> dict[str, Any]:
    """Read metrics/NAME.json, as its stage wrote it."""
    saved = read_json(layout.METRICS / f"{name}.json")
    return {key: value for key, value in saved.items() if key != MADE_WITH}


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def start_curves(folder: Path) -> Callable[[int, Mapping[str, float]], None]:
    """Start FOLDER/plots/metrics/*.tsv afresh, and return a function that adds a step's values.

    A resumed run replays its earlier steps, since DVC has deleted them by then.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    def log(step: int, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            path = _path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                header = "" if file.tell() else f"step\t{path.stem}\n"
                file.write(f"{header}{step}\t{value}\n")

    return log


def read_curve(folder: Path, name: str) -> list[tuple[float, float]]:
    """The steps and values of one curve; none if it was never logged."""
    path = _path(folder, name)
    lines = path.read_text(encoding="utf-8").splitlines()[1:] if path.exists() else []
    return [(float(step), float(value)) for step, value in csv.reader(lines, delimiter="\t")]


def _path(folder: Path, name: str) -> Path:
    return folder / "plots" / "metrics" / f"{name}.tsv"
