"""remotes.yaml, by which dvc.yaml keeps restricted text out of `dvc push`.

DVC can take an output's remote from a file, though not its `push` flag. The remote `local` is a
folder of the workspace, so a push to it sends nothing anywhere. An output goes there from the
moment that params.yaml restricts its text, until dvc.lock shows it rebuilt without that text.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gumun.base.atomic import write_if_changed
from gumun.base.digests import file_md5
from gumun.base.files import load_yaml
from gumun.flows.dvc.records import (
    RECORDS,
    Record,
    hashes,
    parse_records,
    read_records,
    recorded_params,
)
from gumun.flows.versions import git
from gumun.flows.workspace import layout
from gumun.flows.workspace.params import Params

_HEADER = """\
# Written by gumun from the `restricted` flags in params.yaml: where `dvc push` sends text.
# '' is the default remote, and 'local' is nowhere.
remotes:
"""
_TREEBANK, _TASK = "the treebank", "probe.tasks."


def write_remotes(params: Params) -> None:
    was_local = _kept_local(layout.REMOTES.read_bytes() if layout.REMOTES.exists() else b"")
    local = _must_stay_local(params, read_records(), was_local)
    lines = (f"  {kind}: '{'local' if stays else ''}'\n" for kind, stays in local.items())
    write_if_changed(layout.REMOTES, (_HEADER + "".join(lines)).encode())


def exposed_by_tags(params: Params) -> Iterator[str]:
    """A warning if tags from before a restriction would still push that text."""
    restricted = {name for name, flag in _flags_now(params).items() if flag}
    exposed = {}
    for tag in git.tags("*") if restricted else ():
        records = parse_records(git.file_at(tag, RECORDS)).values()
        if names := restricted & {n for r in records for n, flag in _flags(r).items() if not flag}:
            exposed[tag] = names
    if exposed:
        yield (
            f"`dvc push --all-tags` would push the text of "
            f"{', '.join(sorted(set().union(*exposed.values())))}, which was not restricted at "
            f"{', '.join(exposed)}; push those releases with `dvc push --all-tags released.dvc`"
        )


def _must_stay_local(
    params: Params, records: Mapping[str, Record], was_local: set[str]
) -> dict[str, bool]:
    now = _flags_now(params)

    def built_with_restricted(stage: str, kind: str) -> bool:
        """A source that is gone can no longer say whether it was restricted since."""
        flags = _flags(records.get(stage, {})).items()
        return any(flag or now.get(name, kind in was_local) for name, flag in flags)

    def lags(stages: Iterable[str], maker: str, kind: str) -> bool:
        made = hashes(records.get(maker, {}), "outs")
        read = (item for stage in stages for item in hashes(records.get(stage, {}), "deps").items())
        return kind in was_local and any(made.get(path, md5) != md5 for path, md5 in read)

    corpus = (
        any(source.restricted for source in params.sources.values())
        or built_with_restricted("dedup", "corpus")
        or lags(["analyze"], "dedup", "corpus")
    )
    readers = ["pack", *["draw"] * params.draws, *(f"label@{name}" for name in params.silver)]
    # The report quotes only what was not restricted when it was written.
    quoted = [name for name, flag in _flags(records.get("report", {})).items() if not flag]
    return {
        "corpus": corpus,
        "derived": corpus or lags(readers, "analyze", "derived"),
        "treebank": now.get(_TREEBANK, False)
        or built_with_restricted("treebank", "treebank")
        or ("treebank" in was_local and not _evaluated_anew(params, records)),
        "report": any(now.get(name, "report" in was_local) for name in quoted),
        "tasks": any(
            task.restricted or _flags(records.get(f"task@{name}", {})).get(_TASK + name)
            for name, task in (params.probe.tasks.items() if params.probe else ())
        ),
    }


def _evaluated_anew(params: Params, records: Mapping[str, Record]) -> bool:
    """Whether data/evaluation holds the present treebank's sentences, and no earlier one's."""
    read = (hashes(records.get(f"evaluate@{name}", {}), "deps") for name in params.parsers)
    sides = [layout.TREEBANK / f"{side}.conllu" for side in ("dev", "test")]
    present = {str(side): file_md5(side) if side.exists() else None for side in sides}
    return all(deps.get(side, md5) == md5 for deps in read for side, md5 in present.items())


def _kept_local(text: bytes) -> set[str]:
    remotes = (load_yaml(text) or {}).get("remotes", {})
    return {kind for kind, name in {"derived": remotes.get("corpus"), **remotes}.items() if name}


def _flags_now(params: Params) -> dict[str, bool]:
    flags = {name: source.restricted for name, source in params.sources.items()}
    for name, task in params.probe.tasks.items() if params.probe else ():
        flags[_TASK + name] = task.restricted
    return flags | ({_TREEBANK: params.treebank.restricted} if params.treebank else {})


def _flags(record: Record) -> dict[str, bool]:
    """Whether each source and task, and the treebank, was restricted when a stage ran."""
    seen = recorded_params(record, layout.PARAMS)
    sections: dict[str, Any] = dict(seen.get("sources", {}))
    sections |= {key: task for key, task in seen.items() if key.startswith(_TASK)}
    if "treebank" in seen:
        sections[_TREEBANK] = seen["treebank"]
    return {name: bool(section.get("restricted")) for name, section in sections.items()}
