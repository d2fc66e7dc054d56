"""What pydantic finds wrong with params.yaml, as one line that names the key and the fix."""

import difflib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ValidationError

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")


def explain_mistake(error: ValidationError, root: type[BaseModel]) -> str:
    fault = dict[str, Any](min(error.errors(), key=_rank))
    where = _place(fault)
    if fault["type"] in _UNKNOWN_KEY:
        known = _keys_at(root, fault["loc"][:-1])
        close = difflib.get_close_matches(str(fault["loc"][-1]), known, n=1)
        fix = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
        return f"unknown key {where}; {fix}"
    if fault["type"] == "missing":
        return f"{where} is missing; add it"
    if "[key]" in fault["loc"]:
        return f"{where}: make the name of letters, digits, - and _, in quotes if it is a number"
    if fault["type"] == "value_error":
        return f"{where}: {fault['ctx']['error']}"
    expected = fault["msg"].removeprefix("Input ").partition(" or an instance")[0]
    return f"{where} {expected}, not {fault['input']!r}"


def _rank(fault: Mapping[str, Any]) -> tuple[bool, bool]:
    """A misspelt key also leaves the right one missing, and a map with a fault is no number too."""
    is_map_for_number = fault["type"] == "int_type" and isinstance(fault["input"], dict)
    return fault["type"] not in _UNKNOWN_KEY, is_map_for_number


def _place(fault: Mapping[str, Any]) -> str:
    """Without pydantic's own steps, such as [key], literal['ce'] and a union's int."""
    steps = ("[key]", "literal[", "dict[")
    place = ".".join(part for part in map(str, fault["loc"]) if not part.startswith(steps))
    return place.removesuffix(".int") if fault["type"].startswith("int_") else place or "the file"


def _keys_at(root: type[BaseModel], location: tuple[str, ...]) -> list[str]:
    section: Any = root
    for key in location:
        is_map = get_origin(section) is dict
        section = get_args(section)[1] if is_map else get_type_hints(section)[key]
        section = get_args(section)[0] if get_origin(section) in (Union, UnionType) else section
    return [f.name for f in fields(section)] if is_dataclass(section) else list(root.model_fields)
