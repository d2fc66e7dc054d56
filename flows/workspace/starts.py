"""The saved parsers that `start_from` names."""

import os
from pathlib import Path

from gumun.base.digests import file_digest
from gumun.base.errors import require
from gumun.flows.dvc.records import read_records
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params


def own_starts(params: Params) -> dict[str, Path]:
    """By parser, the folder that it starts from, where that is none that the workspace writes."""
    written = {*layout.OUTPUTS, layout.BUNDLED}
    starts = {name: Path(parser.start_from) for name, parser in params.parsers.items()}
    return {name: path for name, path in starts.items() if not written & {path, *path.parents}}


def check_starts(params: Params) -> None:
    """A path that does not exist is left to the check of every slot."""
    for name, parser in params.parsers.items():
        require(
            Path(parser.start_from) not in (layout.PARSERS / name, layout.SELECTED_PARSER),
            f"parsers.{name}.start_from is {parser.start_from}, which waits for {name} itself; "
            f"name another parser of {layout.PARSERS}, or a copy",
        )
    for name, folder in own_starts(params).items():
        if folder.exists():
            require_parser(folder, f"parsers.{name}.start_from")
    require(
        not params.starts_from_bundled or _bundled_is_ours(),
        f"`start_from: bundled` would overwrite your {layout.BUNDLED} with gumun's own parser; "
        "rename yours",
    )


def require_parser(folder: Path, named_by: str) -> None:
    from gumun.parsing.storage.description import DESCRIPTION_FILE

    require(
        (folder / DESCRIPTION_FILE).is_file(),
        f"{named_by} is {folder}, which has no {DESCRIPTION_FILE}; "
        "give `bundled`, or a saved parser's folder",
    )


def _bundled_is_ours() -> bool:
    """A stage that was killed may have left its copy with no record."""
    if not os.path.lexists(layout.BUNDLED) or "bundled" in read_records():
        return True
    from gumun.parsing.storage.loading import BUNDLED

    copies = list(layout.BUNDLED.glob("*"))
    return layout.BUNDLED.is_dir() and all(
        (BUNDLED / copy.name).is_file() and file_digest(BUNDLED / copy.name) == file_digest(copy)
        for copy in copies
    )
