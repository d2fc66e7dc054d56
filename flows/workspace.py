"""Make a workspace: a git and DVC repository with the pipeline and one profile's params."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus.errors import require
from flows import layout
from flows.hub import pin_revision
from flows.installation import PROFILES, TEMPLATE, install_pipeline
from flows.params import Params, read_document, validate_params, write_document
from flows.references import check_references

# What the cpu profile reads of each source.
CPU_SOURCE_BYTES = 60_000_000
_COPIED = (".dvc/config", ".dvc/.gitignore", ".dvcignore")
_IGNORED = (
    "/.gumun/",
    "/data/",
    "/downloads/",
    "/metrics/",
    "/models/",
    "/none",
    "/plots/",
    "/report/",
)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The user's own data, to replace the profile's. Paths start at the current folder."""

    corpora: Sequence[Path] = ()
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    encoder: str | None = None


def create_workspace(folder: Path, profile: str, inputs: Inputs) -> Params:
    """Write nothing unless the profile and the inputs together are valid."""
    for name in (layout.PARAMS, "dvc.yaml"):
        require(not (folder / name).exists(), f"{folder} already has a {name}; choose a new folder")
    for path in filter(None, [*inputs.corpora, inputs.train, inputs.dev, inputs.test]):
        require(path.exists(), f"{path} does not exist; check the path")
    document = _resolve_profile(profile, inputs, folder)
    validate_params(document)

    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    for name in _COPIED:
        if not (folder / name).exists():
            shutil.copyfile(TEMPLATE / name, folder / name)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.writelines(
            f"\n{pattern}" for pattern in ("# What the pipeline writes.", *_IGNORED, "")
        )
    if profile == "sample":
        shutil.copytree(TEMPLATE / "sample", folder / "sample", dirs_exist_ok=True)
    install_pipeline(folder)
    _start_git(folder)
    with chdir(folder):
        layout.BLOCKLIST.touch()
        params = validate_params(document)
        check_references(params)
        write_document(document)
    return params


def name_for(location: str, taken: Iterable[str] = ()) -> str:
    """A valid name, from the last part of a path or a model's name."""
    stem = re.sub(r"\W+", "-", Path(location).name.lstrip(".").partition(".")[0]).strip("-")
    stem = stem or "source"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 1_000_000))
    return next(name for name in names if name not in set(taken))


def relative(path: Path, workspace: Path) -> str:
    """`path` as the workspace reaches it, so that no absolute path gets into dvc.lock."""
    return os.path.relpath(path.parent.resolve() / path.name, workspace.resolve())


def _resolve_profile(profile: str, inputs: Inputs, folder: Path) -> Any:
    document = read_document(PROFILES / f"{profile}.yaml")
    if inputs.encoder:
        _use_encoder(document, inputs.encoder, folder, every_row=profile == "paper")
    if inputs.corpora:
        document["sources"] = sources = {}
        for path in inputs.corpora:
            cap = {"max_bytes": CPU_SOURCE_BYTES} if profile == "cpu" else {}
            name = name_for(str(path.resolve()), sources)
            sources[name] = {"location": relative(path, folder), **cap}
    treebank = document["treebank"]
    if inputs.train:
        treebank.update(dev="none", test="none")
    for side, path in (("train", inputs.train), ("dev", inputs.dev), ("test", inputs.test)):
        if path:
            treebank[side] = relative(path, folder)
    require(treebank["train"] != "none", f"the {profile} profile needs --train: your treebank")
    require(
        document["sources"] or not (document["encoders"] or document["vectors"]),
        f"the {profile} profile needs --corpus, to pretrain on, or --encoder",
    )
    used = [*treebank.values(), *(parser["encoder"] for parser in document["parsers"].values())]
    downloads = document["downloads"].items()
    document["downloads"] = {n: d for n, d in downloads if str(layout.FETCHED / n) in used}
    return document


def _use_encoder(document: Any, encoder: str, folder: Path, *, every_row: bool) -> None:
    """Fine-tune `encoder`, a folder or a hub's NAME[@REVISION], and pretrain nothing."""
    if Path(encoder).is_dir():
        slot = relative(Path(encoder), folder)
    else:
        model, _, revision = encoder.partition("@")
        name = name_for(model)
        document["downloads"][name] = {
            "model": model,
            "revision": pin_revision(model, revision or None),
        }
        slot = str(layout.FETCHED / name)
    # The other profiles' parsers are tuned to their own small encoders.
    if not every_row:
        document["parsers"] = read_document(PROFILES / "hub-parsers.yaml")
    rows: dict[str, Any] = {}
    for name, parser in document["parsers"].items():
        if parser["encoder"] != "none":
            parser["encoder"] = slot
        if all(dict(parser) != dict(earlier) for earlier in rows.values()):
            rows[name] = parser
    document.update(parsers=rows, encoders={})
    if all(parser["vectors"] == "none" for parser in rows.values()):
        document.update(sources={}, vectors={})


def _start_git(folder: Path) -> None:
    if shutil.which("git"):
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    else:
        (folder / ".dvc" / "config.local").write_text("[core]\n    no_scm = true\n")
