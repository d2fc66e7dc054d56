"""A profile's params, with the data that `gumun init` is given in place of the profile's own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.corpus.cleaning.preview import is_given_on_application
from gumun.corpus.settings import Source
from gumun.flows.config import layout
from gumun.flows.config.checks import require_parser
from gumun.flows.config.params import read_document
from gumun.flows.system.hub import pin_revision
from gumun.flows.workspace.templates import PROFILES
from gumun.parsing.probe.settings import CORPUS_TASK
from gumun.parsing.treebanks.reading import is_sejong_or_modu
from gumun.pretrain.presets import PRESETS

# What the cpu profile reads of each source.
CPU_SOURCE_BYTES = 60_000_000


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The user's own data, to replace the profile's. Paths start at the current folder."""

    corpora: Sequence[Path] = ()
    train: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    test: Sequence[Path] = ()
    encoder: str | None = None
    start_from: str | None = None
    dictionary: Path | None = None


@dataclass
class Links:
    """How a workspace reaches data outside it.

    A `../` path would not hold in the copy where `dvc exp run --temp` works, and an absolute one
    would get into dvc.lock. So params.yaml names a link under inputs/.
    """

    workspace: Path
    targets: dict[Path, Path] = field(default_factory=dict)

    def to(self, path: Path) -> str:
        target = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
        if target.is_relative_to(self.workspace.resolve()):
            return str(target.relative_to(self.workspace.resolve()))
        return self._add(layout.INPUTS, target)

    def to_all(self, paths: Sequence[Path], name: str) -> str:
        """Of several, a folder with a link to each file, since DVC follows no link to a folder."""
        if len(paths) == 1:
            return self.to(paths[0])
        for file in dict.fromkeys(file.resolve() for path in paths for file in list_files(path)):
            self._add(layout.INPUTS / f"all-{name}", file)
        return str(layout.INPUTS / f"all-{name}")

    def _add(self, folder: Path, target: Path) -> str:
        link, number = folder / target.name, 1
        while self.targets.setdefault(link, target) != target:
            number += 1
            link = folder / f"{number}-{target.name}"
        return str(link)


def profile_params(profile: str, inputs: Inputs, links: Links) -> Any:
    fine_tunes = inputs.start_from and profile != "encoder"
    document = _fine_tuning(profile, inputs, links) if fine_tunes else _read_profile(profile)
    if inputs.corpora:
        capped = profile in ("cpu", "encoder") and not inputs.start_from
        _use_corpora(document, inputs.corpora, links, capped=capped)
    if inputs.dictionary:
        document.insert(1, "dictionary", links.to(inputs.dictionary))
    if profile == "corpus":
        given = inputs.train or inputs.dev or inputs.test or inputs.encoder
        require(not given, "the corpus profile trains nothing; give it --corpus alone")
        return document
    if profile == "encoder":
        if inputs.start_from:
            _continue_encoder(document, inputs.start_from, links)
        _use_probe(document, inputs, links)
        return document
    if profile == "treebank":
        require(not inputs.corpora, "the treebank profile reads no corpus; leave out --corpus")
    if inputs.encoder:
        _use_encoder(document, inputs.encoder, links, every_row=profile == "paper")
    _use_treebank(document["treebank"], inputs, links)
    require("train" in document["treebank"], f"the {profile} profile needs --train: your treebank")
    require(
        document.get("sources") or not (document.get("encoders") or document.get("vectors")),
        f"the {profile} profile needs --corpus, to pretrain on, or --encoder",
    )
    parsers = document["parsers"].values()
    used = [*document["treebank"].values(), *(parser.get("encoder") for parser in parsers)]
    for name in list(downloads := document.get("downloads", {})):
        if str(layout.DOWNLOADED / name) not in used:
            del downloads[name]
    for section in [section for section, keys in document.items() if keys == {}]:
        del document[section]
    document["parsers"] = _unshared(document["parsers"])
    document["treebank"].fa.set_block_style()
    return document


def name_for(location: str, taken: Iterable[str] = ()) -> str:
    """A valid name, from the last part of a path or a model's name."""
    stem = re.sub(r"\W+", "-", Path(location).name.lstrip(".").partition(".")[0]).strip("-")
    stem = stem or "source"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 1_000_000))
    return next(name for name in names if name not in set(taken))


def _read_profile(profile: str) -> Any:
    document = read_document(PROFILES / f"{profile}.yaml")
    document.pop("anchors", None)
    return document


def _fine_tuning(profile: str, inputs: Inputs, links: Links) -> Any:
    require(
        profile in ("sample", "cpu", "gpu", "treebank") and not (inputs.corpora or inputs.encoder),
        "--start-from learns from trees alone; leave out --profile, --corpus and --encoder. "
        "To continue an encoder, give --profile encoder",
    )
    require(
        inputs.train, "--start-from needs --train, the trees to learn from, or --profile encoder"
    )
    document, start = _read_profile("fine-tuning"), inputs.start_from or ""
    if start != str(layout.BUNDLED):
        require_parser(Path(start).expanduser(), "--start-from")
        start = links.to(Path(start).expanduser())
    for parser in document["parsers"].values():
        parser["start_from"] = start
    return document


def _continue_encoder(document: Any, encoder: str, links: Links) -> None:
    """The probe also scores the encoder as it was, to show what continuing did."""
    path = _encoder_path(document, encoder, links)
    document["vocab"] = {"frozen": path, "add_words": True}
    document["encoders"] = {"continued": {"preset": "continued", "start_from": path}}
    document["probe"]["encoders"]["original"] = path
    if (folder := Path(encoder)).is_dir():
        from gumun.pretrain.continuing import check_start

        check_start(PRESETS["continued"], folder, folder)
    document.ca.comment = None
    document.yaml_set_start_comment(
        f"Continued pretraining of {Path(path).name}. `gumun doctor` says how long it will take.\n"
        "Every key is explained in gumun's docs/reference.md."
    )


def _use_probe(document: Any, inputs: Inputs, links: Links) -> None:
    """With no parser, `--train` is a task of the probe, and `--encoder` is scored beside ours."""
    require(not inputs.dev, "the probe needs no dev side; give --train, and --test if you have one")
    require(inputs.train or not inputs.test, "--test needs --train: what the probe learns from")
    encoders = {name: str(layout.ENCODERS / name) for name in document["encoders"]}
    if inputs.encoder:
        path = _encoder_path(document, inputs.encoder, links)
        encoders[name_for(path, encoders)] = path
    document["probe"]["encoders"].update(encoders)
    if inputs.train:
        task: dict[str, object] = {}
        _use_treebank(task, inputs, links)
        stem = re.sub("[-_]train$", "", name_for(str(inputs.train[0].resolve())).lower())
        document["probe"].insert(1, "tasks", {name_for(stem, [CORPUS_TASK]): task})


def _use_treebank(treebank: Any, inputs: Inputs, links: Links) -> None:
    for key in ("dev", "test", "licence") if inputs.train else ():
        treebank.pop(key, None)
    for side, paths in (("train", inputs.train), ("dev", inputs.dev), ("test", inputs.test)):
        if paths:
            treebank[side] = links.to_all(paths, side)
        if any(map(is_sejong_or_modu, paths)):
            treebank["restricted"] = True


def _use_corpora(document: Any, paths: Sequence[Path], links: Links, *, capped: bool) -> None:
    sources: dict[str, dict[str, object]] = {}
    for path in paths:
        source: dict[str, object] = {"location": links.to(path)}
        sources[name_for(str(path.resolve()), sources)] = source
        if capped:
            source["max_bytes"] = CPU_SOURCE_BYTES
        if is_given_on_application(Source(str(path))):
            source["restricted"] = True
    document["sources"] = sources
    for silver in document.get("silver", {}).values():
        if isinstance(counts := silver["sentences"], dict):
            silver["sentences"] = dict.fromkeys(sources, sum(counts.values()) // len(sources) or 1)


def _use_encoder(document: Any, encoder: str, links: Links, *, every_row: bool) -> None:
    """Fine-tune `encoder`, a folder or a hub's NAME[@REVISION], and pretrain nothing."""
    path = _encoder_path(document, encoder, links)
    # The other profiles' parsers are tuned to their own small encoders.
    if not every_row:
        document["parsers"] = read_document(PROFILES / "hub-parsers.yaml")
        document.ca.comment = None
        document.yaml_set_start_comment(
            f"A parser on the encoder {Path(path).name}, with no corpus and no pretraining.\n"
            "Every key is explained in gumun's docs/reference.md."
        )
    rows: dict[str, Any] = {}
    for name, parser in document["parsers"].items():
        if Path(parser["encoder"]).parent == layout.ENCODERS:
            name = name.replace(Path(parser["encoder"]).name, name_for(path))
        if parser["encoder"] != "none":
            parser["encoder"] = path
        if all(dict(parser) != dict(earlier) for earlier in rows.values()):
            rows[name] = parser
    document["parsers"] = rows
    unused = ["encoders", "silver", "exports"]
    if all(parser.get("vectors", "none") == "none" for parser in rows.values()):
        unused += ["sources", "held_out", "dedup", "vocab", "pack", "vectors"]
    for section in unused:
        document.pop(section, None)


def _encoder_path(document: Any, encoder: str, links: Links) -> str:
    if Path(encoder).is_dir():
        return links.to(Path(encoder))
    model, _, revision = encoder.partition("@")
    download = {"model": model, "revision": pin_revision(model, revision or None)}
    document.insert(1, "downloads", {**document.pop("downloads", {}), name_for(model): download})
    return str(layout.DOWNLOADED / name_for(model))


def _unshared(node: Any, depth: int = 0) -> Any:
    """A copy without YAML's anchors, behind which `dvc exp run -S` does not reach."""
    if isinstance(node, dict):
        copy: Any = CommentedMap((key, _unshared(inner, depth + 1)) for key, inner in node.items())
    elif isinstance(node, list):
        copy = CommentedSeq(node)
    else:
        return node
    if depth > 1:
        copy.fa.set_flow_style()
    return copy
