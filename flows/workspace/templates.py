"""The files that gumun ships for a workspace, and keeping the user's additions to dvc.yaml."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gumun.base.errors import GumunError, require
from gumun.flows.config import layout
from gumun.flows.config.stages import STAGES, look_up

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
# How the items start that earlier releases had in the lists of dvc.yaml, and this one has not.
_RETIRED = ("${code}", "${treebank.", "${held_out}", "${dictionary}", "${vocab.frozen}")
_RETIRED_WHOLE = ("code", "none", "sources.lock", "releases.json")
_NAMED_FILE = re.compile(r".*  # named in params\.yaml\n")


def updated_pipeline(present: str) -> str:
    """gumun's dvc.yaml with what the user has added to `present`: stages, keys and dependencies."""
    template = TEMPLATES["dvc.yaml"].read_text(encoding="utf-8")
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        theirs = yaml.load(_NAMED_FILE.sub("", present))
    except YAMLError as error:
        fix = "fix it, or run `gumun upgrade --overwrite`"
        raise GumunError(f"{layout.PIPELINE} is not valid YAML; {fix}") from error
    for name, stage in (look_up(theirs, "stages") or {}).items():
        command = str(look_up(stage, "cmd") or look_up(stage, "do.cmd"))
        require(
            name not in STAGES or "stage" in command,
            f"your stage {name} in {layout.PIPELINE} has the name of one of gumun's; rename it",
        )
    merged = _merge(yaml.load(template), theirs or {}, "")
    if merged == yaml.load(template):
        return template
    yaml.dump(merged, text)
    return text.getvalue()


def _merge(ours: Any, theirs: Any, key: str) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name, value in theirs.items():
            empty: Any = [] if "cmd" in ours and name in ("deps", "params") else value
            if (merged := _merge(ours.get(name, empty), value, name)) != []:
                ours[name] = merged
    elif isinstance(ours, list) and isinstance(theirs, list):
        places = {_name(item): place for place, item in enumerate(ours)}
        for item, name in ((item, _name(item)) for item in theirs):
            is_retired = name.startswith(_RETIRED) or name in _RETIRED_WHOLE
            if name in places:
                ours[places[name]] = _merge(ours[places[name]], item, name)
            # params.yaml has no key of the user's own, so any that is listed is gumun's.
            elif not is_retired and not (key == "params" and isinstance(item, str)):
                ours.append(item)
    elif not (key == "desc" or isinstance(ours, dict | list) or "${remotes." in str(theirs)):
        return theirs
    return ours


def _name(item: Any) -> str:
    """A path, with its options or without."""
    return str(next(iter(item), "") if isinstance(item, dict) else item)
