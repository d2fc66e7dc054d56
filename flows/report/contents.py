"""The models' part of the page, from the other stages' outputs. No restricted text is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.report.charts import Chart, lay_out
from gumun.flows.system.metrics import read_curve, read_json, read_metrics
from gumun.parsing.display import draw_arcs
from gumun.parsing.results import Word
from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.tree import Tree

_EXAMPLES = 4
_EXAMPLE_EOJEOLS = range(4, 12)
_CURVES = {
    "masked-token loss": ("masked_loss", "held_out/masked_loss", "held_out/unigram_loss"),
    "accuracy": ("masked_accuracy", "order_accuracy", "discriminator_accuracy"),
}


@dataclass(frozen=True)
class Example:
    """A test sentence as SVG, with the arcs that differ marked in both."""

    predicted: str
    gold: str
    errors: int


def encoder_contents(params: Params) -> dict[str, Any]:
    return {
        "encoders": {name: read_metrics(f"pretrain/{name}") for name in params.encoders},
        "pretraining_charts": pretraining_charts(params),
    }


def parser_contents(params: Params) -> dict[str, Any]:
    return {
        "treebank": {**read_metrics("treebank"), "settings": params.treebank},
        "parser_charts": parser_charts(params),
        "selected": selected_parser(params),
    }


def pretraining_charts(params: Params) -> Iterator[Chart | None]:
    for encoder in params.encoders:
        folder = layout.PLOTS / "pretrain" / encoder
        for title, names in _CURVES.items():
            series = {name.replace("_", " "): read_curve(folder, name) for name in names}
            yield lay_out(f"{encoder}: {title} by step", series)


def parser_charts(params: Params) -> Iterator[Chart | None]:
    """Dev LAS in training, then figures 4 and 5 of Lee et al. (2020)."""
    epochs = {n: [(e["epoch"], e["dev_las"]) for e in _plot("train", n)] for n in params.parsers}
    yield lay_out("dev LAS by epoch", epochs)
    for analysis, title in (("length", "sentence length"), ("distance", "arc distance")):
        rows = {name: _plot(analysis, name) for name in params.parsers}
        labels = [row[analysis] for row in next(iter(rows.values()))]
        series = {name: list(enumerate(r["uas"] for r in some)) for name, some in rows.items()}
        yield lay_out(f"test UAS by {title}", series, labels)


def selected_parser(params: Params) -> dict[str, Any]:
    name = read_metrics("selected")["parser"]
    return {
        "name": name,
        "scores": read_json(layout.EVALUATION / name / "scores.json"),
        "roles": _plot("role", name),
        "labels": _plot("label", name),
        "examples": [] if params.treebank_settings().restricted else _examples(name),
    }


def _plot(kind: str, parser: str) -> list[dict[str, Any]]:
    return list(read_json(layout.PLOTS / kind / f"{parser}.json"))


def _examples(parser: str) -> list[Example]:
    """The first sentences with an error, of a length that fits the page, and one without."""
    folders = (layout.EVALUATION / parser, layout.TREEBANK)
    pairs = list(zip(*(read_trees(folder / "test.conllu") for folder in folders), strict=True))
    pairs = [pair for pair in pairs if len(pair[0]) in _EXAMPLE_EOJEOLS] or pairs
    wrong, right = ([p for p in pairs if bool(_errors(*p)) == errs] for errs in (True, False))
    return [
        Example(_draw(predicted, gold), _draw(gold, predicted), len(_errors(predicted, gold)))
        for predicted, gold in [*right[:1], *wrong][:_EXAMPLES]
    ]


def _errors(one: Tree, other: Tree) -> set[int]:
    arcs = zip(one.heads, other.heads, one.labels, other.labels, strict=True)
    return {word for word, (a, b, c, d) in enumerate(arcs, start=1) if a != b or c != d}


def _draw(tree: Tree, other: Tree) -> str:
    rows = enumerate(zip(tree.forms, tree.morphemes, tree.heads, tree.labels, strict=True), 1)
    words = [Word(n, form, 0, 0, parts, head, label, 1.0) for n, (form, parts, head, label) in rows]
    return draw_arcs(words, wrong=_errors(tree, other))
