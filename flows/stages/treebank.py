"""Convert the treebank, split it, and hash its sentences to keep them out of the corpus."""

import sys
from functools import partial

from gumun.base.errors import reading_data
from gumun.corpus.held_out import write_held_out
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import read_treebank
from gumun.parsing.treebanks.split import Split, split_treebank
from gumun.parsing.treebanks.tree import Report


def run(params: Params) -> None:
    restricted = params.treebank_settings().restricted
    with reading_data("the treebank", restricted=restricted, command="dvc repro treebank"):
        _convert(params)


def _convert(params: Params) -> None:
    settings, report = params.treebank_settings(), Report()
    paths = [layout.optional_path(side) for side in (settings.train, settings.dev, settings.test)]
    read = partial(read_treebank, encoding=settings.encoding, auxiliaries=settings.auxiliaries)
    given = Split(*(read([path], report) if path else [] for path in paths))
    split = split_treebank(
        given, dev_share=settings.dev_share, test_share=settings.test_share, seed=settings.seed
    )

    layout.TREEBANK.mkdir(parents=True, exist_ok=True)
    for side, trees in split._asdict().items():
        text = "".join(map(format_conllu, trees))
        (layout.TREEBANK / f"{side}.conllu").write_text(text, encoding="utf-8")
    listing = layout.TREEBANK / "report.txt"
    listing.write_text("".join(f"{line}\n" for line in report.lines()), encoding="utf-8")
    write_held_out((tree.text for trees in given for tree in trees), layout.HELD_OUT)
    counts = {side: len(trees) for side, trees in split._asdict().items()}
    counts["on_two_sides"] = sum(map(len, given)) - sum(map(len, split))
    write_metrics("treebank", {**counts, "skipped": report.reasons, "oddities": report.oddities})
    summary = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())
    print(f"Sentences: {summary}, {len(report.skips)} skipped (see {listing}).", file=sys.stderr)
