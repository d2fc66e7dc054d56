"""Whether the sections of params.yaml make a pipeline: what one needs of another is there."""

from gumun.base.errors import GumunError, require
from gumun.base.files import find_encoding
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params
from gumun.flows.workspace.settings import Probe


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
        require(layout.slot(folder), f"probe.encoders.{name} is none; name a folder, or remove it")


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
