"""dvc.lock: what each stage last ran on, and what it gave."""

import io
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml as pyyaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gumun.base.atomic import write_atomically
from gumun.base.errors import GumunError

RECORDS = Path("dvc.lock")
# One stage's `cmd`, `deps`, `params` and `outs`, as DVC writes them.
Record = dict[str, Any]


def read_records() -> dict[str, Record]:
    """By stage."""
    try:
        return parse_records(RECORDS.read_bytes()) if RECORDS.exists() else {}
    except (YAMLError, AttributeError, ValueError) as error:
        raise GumunError(f"{RECORDS} is damaged; run `gumun upgrade`, or restore it") from error


def parse_records(text: bytes) -> dict[str, Record]:
    return dict((parse_yaml(text) or {}).get("stages") or {})


def skim_records(text: bytes) -> dict[str, Record]:
    """Twenty times as fast as `parse_records`, with every value a string."""
    loader = getattr(pyyaml, "CBaseLoader", pyyaml.BaseLoader)
    return dict((pyyaml.load(text, loader) or {}).get("stages") or {})


def parse_yaml(text: bytes) -> Any:
    """As DVC reads it: in YAML 1.2, a source named `no` is a word."""
    return deepcopy(_parse(text))


@lru_cache(maxsize=2)
def _parse(text: bytes) -> Any:
    """It takes a fifth of a second, and one command reads dvc.lock many times."""
    return YAML(typ="safe").load(text)


def write_records(records: Mapping[str, Record]) -> None:
    whole = parse_yaml(RECORDS.read_bytes()) if RECORDS.exists() else None
    yaml, text = YAML(), io.BytesIO()
    yaml.dump({"schema": "2.0", **(whole or {}), "stages": dict(records)}, text)
    write_atomically(RECORDS, text.getvalue())


def hashes(record: Record, side: str) -> dict[str, str]:
    """The hash of each path among a record's `deps` or `outs`."""
    return {item["path"]: item["md5"] for item in record.get(side, ()) if "md5" in item}


def recorded_params(record: Record, file: Path) -> dict[str, Any]:
    return dict(record.get("params", {}).get(str(file), {}))


def kind_of(stage: str) -> str:
    """`clean` for `clean@news`."""
    return stage.partition("@")[0]
