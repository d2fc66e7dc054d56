"""Each fine-tuned parser beside the one that it started from, on the same test trees."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.report.tables import Table
from gumun.flows.system.metrics import read_metrics
from gumun.parsing.evaluation.significance import paired_bootstrap
from gumun.parsing.treebanks.reading import read_trees

_HEADER = ("parser", "started as", "score", "before", "after", "change", "95% interval")


def fine_tuning_table(params: Params) -> Table:
    return Table("teaching", "What fine-tuning changed", _HEADER, list(_rows(params)))


def _rows(params: Params) -> Iterator[Sequence[str]]:
    for pair in _pairs(params):
        gold = read_trees(layout.TREEBANK / "test.conllu")
        after, before = ([read_trees(layout.EVALUATION / name / "test.conllu")] for name in pair)
        for score, (lead, low, high, _) in paired_bootstrap(gold, after, before).items():
            new, old = (f"{read_metrics(f'parsers/{name}')['test'][score]:.2f}" for name in pair)
            yield (*pair, score.upper(), old, new, f"{lead:.2f}", f"{low:.2f} to {high:.2f}")


def _pairs(params: Params) -> Iterator[tuple[str, str]]:
    """A parser that starts from a folder, and learns for no epoch, stands for that folder."""
    stands_for = {layout.PARSERS / name: name for name in params.parsers} | {
        Path(parser.start_from): name
        for name, parser in params.parsers.items()
        if not parser.training.epochs
    }
    for name, parser in params.parsers.items():
        if parser.training.epochs and (start := stands_for.get(Path(parser.start_from))):
            yield name, start
