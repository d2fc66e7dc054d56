"""Write report/index.html, and each of its tables of scores as Markdown and CSV."""

import sys
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.report import charts
from gumun.flows.report.corpus import corpus_contents
from gumun.flows.versions.restriction import apply_restrictions


def run(params: Params) -> None:
    layout.REPORT.mkdir(exist_ok=True)
    templates = Environment(
        loader=PackageLoader("gumun.flows.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        area=(charts.WIDTH, charts.HEIGHT),
        corpus=corpus_contents(params),
        **({} if params.is_corpus_alone else _models(params)),
    )
    (layout.REPORT / "index.html").write_text(page, encoding="utf-8")
    apply_restrictions()  # This is the last stage: what was built is now on record.


def _models(params: Params) -> dict[str, Any]:
    """Imported only here: a workspace with a corpus alone loads no training library."""
    from gumun.flows.report.contents import encoder_contents, parser_contents
    from gumun.flows.report.fine_tuning import fine_tuning_table
    from gumun.flows.report.probe import probe_contents
    from gumun.flows.report.tables import build_tables

    contents, written = encoder_contents(params), []
    if params.parsers:
        tables, fine_tuned = build_tables(params), fine_tuning_table(params)
        contents |= {"tables": tables, "fine_tuned": fine_tuned, **parser_contents(params)}
        written += [*tables, fine_tuned] if fine_tuned.rows else tables
        for name, start, score, before, after, lead, interval in fine_tuned.rows:
            change = f"{before} to {after}, a change of {lead} (95% interval {interval})"
            print(f"From {start} to {name}, test {score} went from {change}.", file=sys.stderr)
    if params.probe:
        contents["probe"] = probe_contents(params)
        written.append(contents["probe"]["table"])
    for table in written:
        table.write(layout.REPORT)
    return contents
