"""The table of stages: what gumun must know of each one, besides what dvc.yaml tells DVC."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gumun.flows.config import layout

if TYPE_CHECKING:
    from gumun.flows.config.params import Params


@dataclass(frozen=True, kw_only=True)
class Stage:
    """In a path, `{}` stands for the name of an entry, as `news` in `clean@news`."""

    # The section for each of whose entries the stage runs, and an entry's keys that name an input.
    each: str = ""
    edges: tuple[str, ...] = ()
    # The other params that it reads. Any of them may be left out of params.yaml.
    reads: tuple[str, ...] = ()
    is_used: Callable[["Params"], object] = lambda params: True
    outputs: tuple[str, ...] = ()
    # The file under metrics/ that says which revision made the outputs. A model has its lineage.
    metrics: str = ""
    makes_model: bool = False
    # If the outputs quote their inputs: their key in remotes.yaml, and where the text comes from.
    remote: str = ""
    text_from: tuple[str, ...] = ()
    # Whether its params name all the text that it reads.
    names_its_text: bool = False
    has_revisions: bool = True
    has_checkpoints: bool = False
    is_costly: bool = False
    # Whether adopting a revision of it calls for a new candidate. Ledgers hash these in this order.
    decides_release: bool = False

    def paths(self, name: str = "") -> list[Path]:
        metrics = [f"{layout.METRICS}/{self.metrics}.json"] if self.metrics else []
        return [Path(path.format(name)) for path in (*self.outputs, *metrics)]


_CORPUS: dict[str, Any] = {"remote": "corpus", "text_from": ("sources",)}
_DERIVED: dict[str, Any] = {"remote": "derived", "text_from": ("sources",)}
_TREEBANK: dict[str, Any] = {"remote": "treebank", "text_from": ("treebank",)}
_TRAINS: dict[str, Any] = {"makes_model": True, "is_costly": True, "decides_release": True}

STAGES = {
    "check": Stage(outputs=("none", str(layout.STAGE_PARAMS)), has_revisions=False),
    "download": Stage(each="downloads", outputs=("downloads/{}",), has_revisions=False),
    # It only orders the stages, so it has nothing to run.
    "downloaded": Stage(
        is_used=lambda params: False,
        outputs=(f"{layout.STAGE_INPUTS}/downloaded.json",),
        has_revisions=False,
    ),
    "treebank": Stage(
        reads=("treebank",),
        is_used=lambda params: params.treebank,
        outputs=("data/treebank", "data/held-out.npy"),
        metrics="treebank",
        names_its_text=True,
        **_TREEBANK,
    ),
    "lock": Stage(
        reads=("sources",), outputs=("sources.lock", str(layout.DIGESTS)), has_revisions=False
    ),
    "clean": Stage(
        each="sources",
        outputs=("data/clean/{}",),
        metrics="corpus/clean/{}",
        names_its_text=True,
        **_CORPUS,
    ),
    "dedup": Stage(
        reads=("dedup", "sources"),
        is_used=lambda params: params.sources,
        outputs=("data/dedup",),
        metrics="corpus/dedup",
        names_its_text=True,
        **_CORPUS,
    ),
    "analyze": Stage(
        is_used=lambda params: params.analyzes,
        outputs=("data/analyzed",),
        metrics="corpus/analyze",
        decides_release=True,
        **_CORPUS,
    ),
    "vocab": Stage(
        reads=("vocab",),
        is_used=lambda params: params.packs,
        outputs=("models/vocab",),
        metrics="vocab",
        decides_release=True,
    ),
    "draw": Stage(
        reads=("sources", "probe.sentences"),
        is_used=lambda params: params.draws,
        outputs=("data/probe/corpus.json",),
        metrics="tasks/corpus",
        **_DERIVED,
    ),
    "pack": Stage(
        reads=("pack",),
        is_used=lambda params: params.packs,
        outputs=("data/packed",),
        metrics="pack",
        decides_release=True,
        **_DERIVED,
    ),
    "pretrain": Stage(
        each="encoders",
        edges=("start_from",),
        outputs=("models/encoders/{}", "metrics/pretrain/{}.json"),
        has_checkpoints=True,
        **_TRAINS,
    ),
    "task": Stage(
        each="probe.tasks",
        edges=("test",),
        outputs=("data/probe/{}.json",),
        metrics="tasks/{}",
        remote="tasks",
        text_from=("probe",),
        names_its_text=True,
    ),
    "probe": Stage(
        each="probe.encoders",
        reads=("probe.sentences", "probe.tasks", "probe.seed"),
        outputs=("data/probed/{}.json",),
        metrics="probe/{}",
        is_costly=True,
    ),
    "glove": Stage(
        each="vectors", outputs=("models/vectors/{}", "metrics/glove/{}.json"), **_TRAINS
    ),
    "train": Stage(
        each="parsers",
        edges=("encoder", "vectors", "silver", "start_from"),
        outputs=("models/parsers/{}",),
        has_checkpoints=True,
        **_TRAINS,
    ),
    "label": Stage(
        each="silver",
        outputs=("data/silver/{}",),
        metrics="silver/{}",
        is_costly=True,
        decides_release=True,
        **_DERIVED,
    ),
    "export": Stage(
        each="exports", outputs=("models/exports/{}", "metrics/exports/{}.json"), makes_model=True
    ),
    "evaluate": Stage(
        each="parsers", outputs=("data/evaluation/{}", "metrics/parsers/{}.json"), **_TREEBANK
    ),
    "select": Stage(
        reads=("select", "parsers"),
        is_used=lambda params: params.parsers,
        outputs=("models/parser", "metrics/selected.json"),
        decides_release=True,
    ),
    "bundled": Stage(
        is_used=lambda params: params.starts_from_bundled,
        outputs=("bundled",),
        decides_release=True,
    ),
    "report": Stage(
        reads=("sources", "treebank", "encoders", "parsers", "probe"),
        outputs=("report",),
        remote="report",
        text_from=("sources", "treebank", "probe"),
        names_its_text=True,
    ),
}
_OF_THE_USER = Stage(has_revisions=False)


def kind_of(stage: str) -> str:
    """`clean` for `clean@news`."""
    return stage.partition("@")[0]


def row_of(stage: str) -> Stage:
    """An empty one for a stage of the user's own."""
    return STAGES.get(kind_of(stage), _OF_THE_USER)


def look_up(document: Any, key: str) -> Any:
    """The value of a key with dots, as DVC names it. None if it is left out."""
    for part in key.split("."):
        document = document.get(part) if isinstance(document, dict) else None
    return document


def entry_of(document: Any, stage: str) -> Any:
    """What params.yaml has for a stage such as `train@small`. None if it has nothing."""
    return look_up(document, f"{row_of(stage).each}.{stage.partition('@')[2]}")


def stage_names(document: Any) -> Iterator[str]:
    """Each of gumun's stages in a workspace with these params."""
    for kind, row in STAGES.items():
        if row.each:
            yield from (f"{kind}@{name}" for name in look_up(document, row.each) or ())
        else:
            yield kind


def fill_edges(document: Any) -> bool:
    """Write `none` for each edge that is left out, as DVC reads all. Returns whether any was."""
    missing = [
        (entry, key)
        for row in STAGES.values()
        if isinstance(section := look_up(document, row.each), dict)
        for entry in section.values()
        for key in row.edges
        if isinstance(entry, dict) and key not in entry
    ]
    for entry, key in missing:
        entry[key] = str(layout.NONE)
    return bool(missing)
