"""dvc.lock: what each stage last ran on, and what it gave. Only this module and DVC write it."""

import re
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml as pyyaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gumun.base.atomic import write_if_changed
from gumun.base.errors import GumunError
from gumun.flows.config import layout

# One stage's `cmd`, `deps`, `params` and `outs`, as DVC writes them.
Record = dict[str, Any]
# Parsing takes a third of a second, and one command reads the same few files many times.
_parsed: dict[bytes, Any] = {}
_TEXTS_KEPT = 64


class _Dumper(getattr(pyyaml, "CSafeDumper", pyyaml.SafeDumper)):  # type: ignore[misc]
    """Also quotes a word such as `1e3`, which only YAML 1.2 takes for a number."""

    def ignore_aliases(self, data: object) -> bool:
        return True


_NUMBER = re.compile(r"[-+]?[\d._]+([eE][-+]?\d+)?$|0o\d+$")
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, None)
_Dumper.add_representer(OrderedDict, _Dumper.represent_dict)


def read_records() -> dict[str, Record]:
    """By stage."""
    try:
        return parse_records(layout.LOCKFILE.read_bytes()) if layout.LOCKFILE.exists() else {}
    except (YAMLError, AttributeError, ValueError) as error:
        fix = "run `gumun upgrade`, or restore it"
        raise GumunError(f"{layout.LOCKFILE} is damaged; {fix}") from error


@contextmanager
def editing_records() -> Iterator[dict[str, Record]]:
    """The records, which are written back if the block changes them."""
    records = read_records()
    yield records
    if records != read_records():
        with editing_lockfile(layout.LOCKFILE) as whole:
            whole |= {"schema": "2.0", "stages": records}


@contextmanager
def editing_lockfile(path: Path) -> Iterator[dict[str, Any]]:
    """DVC writes through this too: its own way takes a second a stage, and is not atomic."""
    whole = parse_yaml(path.read_bytes()) if path.exists() else None
    yield (whole := whole or {})
    text = pyyaml.dump(whole, Dumper=_Dumper, allow_unicode=True, sort_keys=False).encode()
    write_if_changed(path, text)
    _remember(text, whole)


def parse_records(text: bytes) -> dict[str, Record]:
    return dict((parse_yaml(text) or {}).get("stages") or {})


def skim_records(text: bytes) -> dict[str, Record]:
    """Twenty times as fast as `parse_records`, with every value a string."""
    loader = getattr(pyyaml, "CBaseLoader", pyyaml.BaseLoader)
    return dict((pyyaml.load(text, loader) or {}).get("stages") or {})


def parse_yaml(text: bytes) -> Any:
    """As DVC reads it: in YAML 1.2, a source named `no` is a word."""
    if text not in _parsed:
        _remember(text, YAML(typ="safe").load(text))
    return deepcopy(_parsed[text])


def _remember(text: bytes, parsed: Any) -> None:
    if len(_parsed) >= _TEXTS_KEPT:
        _parsed.clear()
    _parsed[text] = parsed


def hashes(record: Record, side: str) -> dict[str, str]:
    """The hash of each path among a record's `deps` or `outs`."""
    return {item["path"]: item["md5"] for item in record.get(side, ()) if "md5" in item}


def recorded_params(record: Record, file: Path) -> dict[str, Any]:
    return dict(record.get("params", {}).get(str(file), {}))


def recorded_settings(record: Record) -> dict[str, Any]:
    """The values of params.yaml that a stage ran on, by their keys with dots."""
    settings = recorded_params(record, layout.PARAMS)
    for optional in recorded_params(record, layout.STAGE_PARAMS).values():
        settings |= optional if isinstance(optional, Mapping) else {}
    return settings
