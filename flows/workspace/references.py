"""Checks across sections of params.yaml: every name and path must lead somewhere."""

import glob
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gumun.base.errors import GumunError, require
from gumun.corpus.sources.locations import check_source
from gumun.corpus.sources.lock import address_of, read_lock
from gumun.flows.dvc.records import RECORDS
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import PARSER_SLOTS, Params
from gumun.flows.workspace.sections import check_sections
from gumun.flows.workspace.starts import check_starts


def check_references(params: Params) -> None:
    """Raise for the first mistake that a stage would otherwise find late. Uses no network."""
    try:
        check_sections(params)
        check_starts(params)
        params.schedule.next_runs()
        for key, location in _own_data(params):
            require_outside_outputs(key, location)
        for key, value in _slots(params):
            _check_path(key, Path(value), params)
        params.user_dictionary()
    except GumunError as error:
        raise GumunError(f"{layout.PARAMS}: {error}") from error
    lock = read_lock(layout.SOURCES_LOCK)
    for name, source in params.sources.items():
        # A locked source may be gone from this machine, with its results in the cache.
        if name not in lock or lock[name].address != address_of(source):
            check_source(name, source)


def require_outside_outputs(key: str, location: str) -> None:
    """Refuse data of the user's own that lies where a stage would delete it."""
    if "://" in location.removeprefix("file://"):
        return
    pattern = os.path.expanduser(location.removeprefix("file://"))  # noqa: PTH111
    # A pattern may take in what the stages have made, which is no loss.
    found = () if RECORDS.exists() else glob.iglob(pattern, recursive=True)  # noqa: PTH207
    outputs = {output.resolve(): output for output in layout.OUTPUTS}
    for path in (Path(name).resolve() for name in chain([pattern], found)):
        for place in filter(outputs.__contains__, [path, *path.parents]):
            raise GumunError(
                f"{key} lies in {outputs[place]}, which the pipeline deletes and writes; "
                "move it elsewhere"
            )


def _own_data(params: Params) -> Iterator[tuple[str, str]]:
    for name, source in params.sources.items():
        yield from ((f"source {name}", path) for path in (source.location, *source.own_files()))
    yield from (("a file of dedup", path) for path in params.dedup.own_files())
    own = ("treebank.", "dictionary", "probe.tasks.")
    yield from ((k, v) for k, v in _slots(params) if k.startswith(own) and v != "none")


def _slots(params: Params) -> Iterator[tuple[str, str]]:
    """Every key whose value dvc.yaml takes as a dependency."""
    for side in ("train", "dev", "test") if params.treebank else ():
        yield f"treebank.{side}", getattr(params.treebank, side)
    yield from (("a file of dedup", path) for path in params.dedup.own_files())
    yield "held_out", params.held_out
    yield "dictionary", params.dictionary
    yield "vocab.frozen", params.vocab.frozen
    for name, encoder in params.encoders.items():
        yield f"encoders.{name}.start_from", encoder.start_from
    if probe := params.probe:
        yield from ((f"probe.encoders.{name}", path) for name, path in probe.encoders.items())
        for name, task in probe.tasks.items():
            yield f"probe.tasks.{name}.train", task.train
            yield f"probe.tasks.{name}.test", task.test
    for name, parser in params.parsers.items():
        yield from ((f"parsers.{name}.{key}", getattr(parser, key)) for key in PARSER_SLOTS)
    for name, silver in params.silver.items():
        yield f"silver.{name}.teacher", silver.teacher
    for name, export in params.exports.items():
        yield f"exports.{name}.parser", export.parser


def _check_path(key: str, path: Path, params: Params) -> None:
    made_in = {
        layout.FETCHED: ("downloads", list(params.downloads)),
        layout.ENCODERS: ("encoders", list(params.encoders)),
        layout.VECTORS: ("vectors", list(params.vectors)),
        layout.PARSERS: ("parsers", list(params.parsers)),
        layout.SILVER: ("silver", list(params.silver)),
        layout.EXPORTS: ("exports", list(params.exports)),
    }
    if path == layout.BUNDLED and params.starts_from_bundled:
        return
    if path.parent in made_in:
        section, names = made_in[path.parent]
        require(path.name in names, f"{key} is {path}; add {path.name} to {section} first")
    elif layout.PREVIOUS in path.parents:
        require(path.exists(), f"{key} is {path}; run `dvc pull {layout.PREVIOUS_POINTER}`")
    elif path not in (layout.NONE, layout.HELD_OUT):
        meant = [folder / path for folder, (_, names) in made_in.items() if str(path) in names]
        fix = f"did you mean {meant[0]}?" if meant else "give a path from the workspace, or none"
        fix = f"it links to {path.readlink()}, so link it anew" if path.is_symlink() else fix
        require(path.exists(), f"{key} is {path}, which does not exist; {fix}")
