"""The JSON files that `dvc metrics show` reads."""

import json
from collections.abc import Mapping
from typing import Any

from flows import layout


def write_metrics(name: str, values: Mapping[str, object]) -> None:
    """Write metrics/NAME.json. Timings stay out of it, so that equal runs give equal files."""
    path = layout.METRICS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def read_metrics(name: str) -> dict[str, Any]:
    """Read metrics/NAME.json."""
    return dict(json.loads((layout.METRICS / f"{name}.json").read_text(encoding="utf-8")))
