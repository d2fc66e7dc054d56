"""Checks across sections of params.yaml: every name and path must lead somewhere."""

import glob
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gumun.base.errors import GumunError, require
from gumun.base.files import find_encoding
from gumun.corpus.sources.locations import check_source
from gumun.corpus.sources.lock import address_of, read_lock
from gumun.flows.config import layout
from gumun.flows.config.params import PARSER_INPUTS, Params
from gumun.flows.config.settings import Probe


def check_references(params: Params) -> None:
    """Raise for the first mistake that a stage would otherwise find late. Uses no network."""
    try:
        check_sections(params)
        check_starts(params)
        params.schedule.next_runs()
        for key, location in _own_data(params):
            require_outside_outputs(key, location)
        for key, value in _inputs(params):
            _check_path(key, Path(value), params)
        check_encoder_starts(params)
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
    found = () if layout.LOCKFILE.exists() else glob.iglob(pattern, recursive=True)  # noqa: PTH207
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
    yield from ((k, v) for k, v in _inputs(params) if k.startswith(own) and v != "none")


def _inputs(params: Params) -> Iterator[tuple[str, str]]:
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
        yield from ((f"parsers.{name}.{key}", getattr(parser, key)) for key in PARSER_INPUTS)
    for name, silver in params.silver.items():
        yield f"silver.{name}.teacher", silver.teacher
    for name, export in params.exports.items():
        yield f"exports.{name}.parser", export.parser


def _check_path(key: str, path: Path, params: Params) -> None:
    made_in = {
        layout.DOWNLOADED: ("downloads", list(params.downloads)),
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


def check_sections(params: Params) -> None:
    if params.probe:
        _check_probe(params, params.probe)
    if params.treebank or params.parsers:
        _check_parsers(params)
    elif params.encoders:
        _check_encoders(params)
    else:
        require(not params.vectors, "vectors serve a parser; add one, or remove them")
        require(
            params.probe or not params.downloads,
            "downloads serve a treebank, a parser or the probe; remove them",
        )
    require(
        params.sources or not (params.encoders or params.vectors),
        "encoders and vectors need a corpus; add one with `gumun source add`, or remove them",
    )
    named = {
        "vocab.weights": params.vocab.weights,
        **{f"encoders.{name}.weights": e.weights or {} for name, e in params.encoders.items()},
        **{f"vectors.{name}.sources": v.sources for name, v in params.vectors.items()},
        **{f"silver.{name}.sentences": s.sources for name, s in params.silver.items()},
    }
    for key, names in named.items():
        for name in names:
            require(name in params.sources, f"{key} names {name}, which is no source; remove it")


def _check_probe(params: Params, probe: Probe) -> None:
    example = next(iter(params.encoders), "NAME")
    require(
        probe.encoders,
        f"probe.encoders is empty; name one, as `{example}: {layout.ENCODERS / example}`",
    )
    require(
        params.sources or not probe.sentences,
        "probe.sentences are drawn from a corpus; add one with `gumun source add`, "
        "or set it to 0 and name a task in probe.tasks",
    )
    for name, task in probe.tasks.items():
        require(task.train != "none", f"probe.tasks.{name}.train is none; name a file or folder")
        require(
            find_encoding(task.encoding),
            f"probe.tasks.{name}.encoding {task.encoding!r} is unknown; use utf-8 or cp949",
        )
    for name, folder in probe.encoders.items():
        require(
            layout.optional_path(folder),
            f"probe.encoders.{name} is none; name a folder, or remove it",
        )


def _check_encoders(params: Params) -> None:
    """With no parser, only the probe can tell a better one from a worse."""
    probed = params.probe.pretrained() if params.probe else {}
    for name in params.encoders:
        require(
            name in probed,
            f"nothing judges the encoder {name}; add a parser, or "
            f"`probe: {{encoders: {{{name}: {layout.ENCODERS / name}}}}}`",
        )
    require(
        params.select == "best" or params.select in params.encoders,
        f"select names no encoder; choose best or one of {', '.join(params.encoders)}",
    )


def _check_parsers(params: Params) -> None:
    require(params.parsers, "parsers is empty; add one")
    require(
        params.select == "best" or params.select in params.parsers,
        f"select names no parser; choose best or one of {', '.join(params.parsers)}",
    )
    treebank = params.treebank
    if not treebank or treebank.train == "none":
        raise GumunError("treebank.train is not given; name a file or folder")
    require(
        find_encoding(treebank.encoding),
        f"treebank.encoding {treebank.encoding!r} is unknown; use utf-8 or cp949",
    )


def own_starts(params: Params) -> dict[str, Path]:
    """By parser, the folder that it starts from, where that is none that the workspace writes."""
    written = set(layout.OUTPUTS)
    starts = {name: Path(parser.start_from) for name, parser in params.parsers.items()}
    return {name: path for name, path in starts.items() if not written & {path, *path.parents}}


def check_starts(params: Params) -> None:
    """A path that does not exist is left to the check of every input."""
    for name, parser in params.parsers.items():
        require(
            Path(parser.start_from) not in (layout.PARSERS / name, layout.SELECTED_PARSER),
            f"parsers.{name}.start_from is {parser.start_from}, which waits for {name} itself; "
            f"name another parser of {layout.PARSERS}, or a copy",
        )
    for name, folder in own_starts(params).items():
        if folder.exists():
            require_parser(folder, f"parsers.{name}.start_from")


def check_encoder_starts(params: Params) -> None:
    """One that is yet to be downloaded is checked again once it is."""
    frozen = layout.optional_path(params.vocab.frozen)
    for name, encoder in params.encoders.items():
        folder = layout.optional_path(encoder.start_from)
        if folder and folder.parent != layout.ENCODERS and (folder.exists() or not frozen):
            from gumun.pretrain.continuing import check_start

            require(folder.exists(), f"{name} continues {folder}; set vocab.frozen to that too")
            check_start(encoder.recipe(), folder, frozen)


def require_parser(folder: Path, named_by: str) -> None:
    from gumun.parsing.storage.description import DESCRIPTION_FILE

    require(
        (folder / DESCRIPTION_FILE).is_file(),
        f"{named_by} is {folder}, which has no {DESCRIPTION_FILE}; "
        "give `bundled`, or a saved parser's folder",
    )
