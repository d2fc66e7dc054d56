"""Changing the sources of a workspace. The caller holds its lock."""

import re
from dataclasses import fields, is_dataclass
from typing import Any

from ruamel.yaml.comments import CommentedMap

from gumun.base.errors import require
from gumun.corpus.cleaning.preview import Preview, is_given_on_application, preview_source
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import check_source
from gumun.corpus.sources.lock import read_lock, take_snapshot
from gumun.flows.config import layout
from gumun.flows.config.checks import check_references, require_outside_outputs
from gumun.flows.config.params import (
    load_params,
    read_document,
    validate_params,
    write_document,
)
from gumun.flows.config.settings import NAME_PATTERN
from gumun.flows.config.stage_inputs import write_sources_lock
from gumun.flows.stages.check import prepare_workspace
from gumun.flows.versions.restriction import apply_restrictions


def add_source(name: str, source: Source) -> list[Preview]:
    """Put a source in params.yaml and sources.lock, if it can be read. Returns its preview."""
    require(re.fullmatch(NAME_PATTERN, name), f"{name!r} is no name; use letters, digits, - and _")
    require(name not in load_params().sources, f"there is a source {name}; choose another name")
    require_outside_outputs(f"source {name}", source.location)
    check_source(name, source)
    first, snapshot = preview_source(source), take_snapshot(name, source)
    given = _differences(source, Source(source.location))
    if is_given_on_application(source) or apply_restrictions().covers(source.location):
        given["restricted"] = True
    document = read_document()
    document.setdefault("sources", CommentedMap()).fa.set_block_style()
    document["sources"][name] = {"location": source.location, **given}
    write_sources_lock(read_lock(layout.SOURCES_LOCK) | {name: snapshot})
    write_document(document)
    prepare_workspace()
    return first


def remove_source(name: str) -> None:
    """Take a source out of params.yaml and sources.lock. Its text leaves at the next build."""
    names = load_params().sources
    require(name in names, f"there is no source {name}; choose from {', '.join(names) or 'none'}")
    apply_restrictions()  # Its mark may be new, and is about to leave params.yaml.
    document = read_document()
    del document["sources"][name]
    check_references(validate_params(document))
    write_document(document)
    lock = read_lock(layout.SOURCES_LOCK)
    write_sources_lock({other: lock[other] for other in lock if other != name})
    prepare_workspace()


def _differences(settings: Any, default: Any) -> dict[str, Any]:
    pairs = {f.name: (getattr(settings, f.name), getattr(default, f.name)) for f in fields(default)}
    return {
        name: _differences(value, usual) if is_dataclass(value) else value
        for name, (value, usual) in pairs.items()
        if value != usual
    }
