"""What dvc.yaml names in place of optional params and files, so that it can be a constant.

DVC fixes its graph as it starts, but reads a dependency only when that stage's turn comes. So the
paths under .gumun/inputs are always the same, and `check` decides what they hold.
"""

import json
import shutil
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gumun.base.atomic import write_if_changed
from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.flows.config import layout
from gumun.flows.config.stages import STAGES, look_up

if TYPE_CHECKING:
    from gumun.corpus.sources.lock import Lock
    from gumun.flows.config.params import Params

PROGRAMS = Path(sysconfig.get_path("scripts"))
# What an empty output holds, since DVC warns of a file or folder that has nothing at all.
_EMPTY, _EMPTY_NAME = b"{}\n", ".empty"
_NONE_TEXT = (
    b"DVC wants a file for every input, so params.yaml names this one where there is none.\n"
)


def stage_params(params: "Params") -> dict[str, Any]:
    """For each stage, its optional params that are not at their default; False if it is unused."""
    given = params.model_dump(mode="json", exclude_defaults=True)
    return {
        kind: bool(row.is_used(params))
        and {key: value for key in row.reads if (value := look_up(given, key)) not in (None, {})}
        for kind, row in STAGES.items()
    }


def read_stage_params() -> dict[str, Any]:
    """As they were last written, which is what DVC records."""
    return json.loads(layout.STAGE_PARAMS.read_bytes()) if layout.STAGE_PARAMS.exists() else {}


def is_unused(kind: str) -> bool:
    return read_stage_params().get(kind) is False


def linked_files(params: "Params") -> dict[Path, list[Path]]:
    """The files that each link stands for."""
    treebank = params.treebank
    named = {
        **{f"treebank.{side}": [getattr(treebank, side, "none")] for side in layout.SIDES},
        "held_out": [params.held_out],
        "dictionary": [params.dictionary],
        "vocab.frozen": [
            params.vocab.frozen,
            params.dictionary if params.vocab.add_words else "none",
        ],
        "releases": [str(layout.RELEASES)] if params.probe else [],
        "sources.files": [file for one in params.sources.values() for file in one.own_files()],
        "dedup.files": list(params.dedup.own_files()),
    }
    return {
        layout.STAGE_INPUTS / name: sorted({Path(p).expanduser() for p in paths} - {layout.NONE})
        for name, paths in named.items()
    }


def write_stage_inputs(params: "Params") -> None:
    """Bring every fixed path in line with the params. What is right already is not touched."""
    write_if_changed(layout.NONE, _NONE_TEXT)
    text = json.dumps(stage_params(params), ensure_ascii=False, indent=1)
    write_if_changed(layout.STAGE_PARAMS, f"{text}\n".encode())
    _link(layout.PROGRAMS, PROGRAMS)  # So that stage.sh finds gumun in any environment.
    for link, targets in linked_files(params).items():
        if len(targets) > 1:
            _link_each(link, (f for path in targets if path.exists() for f in list_files(path)))
        else:
            _link(link, targets[0] if targets else layout.NONE)
    # The folders that some stage depends on as a whole, and what fills them.
    for folder, entries in {
        layout.DOWNLOADED: params.downloads,
        layout.CLEAN: params.sources,
        layout.PLOTS: params.releases,
        **dict.fromkeys(
            (layout.PARSERS, layout.METRICS / "parsers", layout.EVALUATION), params.parsers
        ),
    }.items():
        if entries:
            (folder / _EMPTY_NAME).unlink(missing_ok=True)
        else:
            write_if_changed(folder / _EMPTY_NAME, _EMPTY)


def write_sources_lock(lock: "Lock") -> None:
    from gumun.corpus.sources.lock import write_lock

    write_lock(lock, layout.SOURCES_LOCK)
    write_digests(lock)


def write_digests(lock: "Lock") -> None:
    """What `clean` depends on, so that DVC never reads the list of files."""
    digests = {name: snapshot.digest for name, snapshot in sorted(lock.items())}
    write_if_changed(layout.DIGESTS, json.dumps(digests, ensure_ascii=False, indent=1).encode())


def write_empty_outputs(kind: str) -> None:
    """All that an unused stage does."""
    for path in STAGES[kind].paths():
        write_if_changed(path if path.suffix else path / _EMPTY_NAME, _EMPTY)


def is_empty_output(path: Path) -> bool:
    if path.is_dir():
        return all(file.name == _EMPTY_NAME for file in path.iterdir())
    return not path.exists() or (path.stat().st_size == len(_EMPTY) and path.read_bytes() == _EMPTY)


def require_empty_outputs(kinds: Iterable[str] = ()) -> None:
    """Refuse to lose the user's files: among the outputs of `kinds`, or in any empty output."""
    for kind, row in STAGES.items():
        for path in () if row.each else row.paths():
            require(
                is_empty_output(path) or not (kind in kinds or (path / _EMPTY_NAME).exists()),
                f"the stage {kind} would delete what you have in {path}; move yours away",
            )


def _link(link: Path, target: Path) -> None:
    """Relative within the workspace, so that it holds in a copy."""
    wanted = target if target.is_absolute() else Path(*[".."] * len(link.parent.parts), target)
    if link.is_symlink() and link.readlink() == wanted:
        return
    _remove(link)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(wanted)


def _link_each(folder: Path, files: Iterable[Path]) -> None:
    """DVC follows no link to a folder that lies inside another."""
    links = {folder / str(number): file for number, file in enumerate(files)}
    if folder.is_symlink() or (folder.exists() and set(folder.iterdir()) - links.keys()):
        _remove(folder)
    for link, file in links.items():
        _link(link, file)


def _remove(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)
