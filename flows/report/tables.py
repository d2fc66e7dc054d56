"""Our scores as tables: every parser, and each paper's rows with its figures beside ours."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gumun.base.markdown import markdown_table
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.report.papers import KIM, LEE, LEE_ROLES, Row, kim_row, lee_row
from gumun.flows.system.metrics import read_json, read_metrics
from gumun.parsing.evaluation.significance import mean_and_spread
from gumun.parsing.settings import ParserSettings

# Parsers that differ only in their seed, by the settings that they share.
Groups = Mapping[ParserSettings, Sequence[str]]
_ROLE_MEASURES = {"share": "share", "distance": "mean_distance", "UAS": "uas"}


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def write(self, folder: Path) -> None:
        """Write NAME.md and NAME.csv."""
        markdown = f"# {self.title}\n\n{markdown_table(self.header, self.rows)}\n"
        (folder / f"{self.name}.md").write_text(markdown, encoding="utf-8")
        # With a BOM, or Excel misreads ± and Hangul.
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(map(_as_text, row) for row in [self.header, *self.rows])


def build_tables(params: Params) -> list[Table]:
    groups: dict[ParserSettings, list[str]] = {}
    for name, parser in params.parsers.items():
        unseeded = replace(parser, training=replace(parser.training, seed=0))
        groups.setdefault(unseeded, []).append(name)
    scores = ("paper UAS", "paper LAS", "our UAS", "our LAS", "our parsers")
    return [
        Table(
            "parsers",
            "Every parser",
            ("parser", "encoder", "scorer", "loss", "dev UAS", "dev LAS", "test UAS", "test LAS"),
            list(_every_parser(groups)),
        ),
        Table(
            "kim-table-2",
            "Kim et al. (2020), table 2",
            ("encoder", "scorer", *scores),
            list(_beside(KIM, groups, lambda parser: kim_row(parser, params))),
        ),
        Table(
            "lee-table-1",
            "Lee et al. (2020), table 1",
            ("features", "loss", *scores),
            list(_beside(LEE, groups, lambda parser: lee_row(parser, params))),
        ),
        Table(
            "lee-table-2",
            "Lee et al. (2020), table 2",
            ("role", "loss", *(f"{who} {m}" for who in ("paper", "our") for m in _ROLE_MEASURES)),
            list(_roles(groups, params)),
        ),
    ]


def _every_parser(groups: Groups) -> Iterator[Sequence[str]]:
    for parser, names in groups.items():
        kind = [Path(parser.encoder).name, parser.network.scorer]
        if start := layout.optional_path(parser.start_from):
            kind = [f"as {start.name}"] * len(kind)
        loss = parser.training.loss if parser.training.epochs else ""
        yield (", ".join(names), *kind, loss, *_scores(names, "dev"), *_scores(names, "test"))


def _scores(names: Sequence[str], side: str) -> list[str]:
    scores = [read_metrics(f"parsers/{name}")[side] for name in names]
    return [
        mean_and_spread([one[key] for one in scores]) if names else "" for key in ("uas", "las")
    ]


def _beside(
    paper: Mapping[Row, tuple[float, float]],
    groups: Groups,
    row_of: Callable[[ParserSettings], Row | None],
) -> Iterator[Sequence[str]]:
    """The paper's rows, blank on our side where they were left out, and then our other ones."""
    ours = [(row, names) for parser, names in groups.items() if (row := row_of(parser))]
    for row in dict.fromkeys([*paper, *(row for row, _ in ours)]):
        theirs = [f"{score:.2f}" for score in paper[row]] if row in paper else ["", ""]
        for names in [names for other, names in ours if other == row] or [[]]:
            yield (*row, *theirs, *_scores(names, "test"), ", ".join(names))


def _roles(groups: Groups, params: Params) -> Iterator[Sequence[str]]:
    by_row = {lee_row(parser, params): names for parser, names in groups.items()}
    for role, (share, distance, by_loss) in LEE_ROLES.items():
        for loss, uas in by_loss.items():
            paths = [
                layout.PLOTS / "role" / f"{n}.json" for n in by_row.get(("BERT+PoS", loss), ())
            ]
            found = [row for path in paths for row in read_json(path) if row["role"] == role]
            ours = [[row[key] for row in found] for key in _ROLE_MEASURES.values()]
            theirs = (f"{value:.2f}" for value in (share, distance, uas))
            yield (role, loss, *theirs, *(mean_and_spread(v) if v else "" for v in ours))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"-\d+\.\d+", cell) else cell
