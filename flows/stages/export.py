"""Export a parser to ONNX with int8 weights, and check that it still gives the same trees."""

import shutil
from pathlib import Path

from corpus.errors import require
from flows import layout
from flows.metrics import write_metrics
from flows.params import Params
from parsing.evaluation.scores import attachment_scores
from parsing.storage.export import export_parser
from parsing.storage.graphs import load_exported
from parsing.storage.weights import load_parser
from parsing.treebanks.reading import read_trees


def run(params: Params, name: str) -> None:
    settings, folder = params.exports[name], layout.EXPORTS / name
    original, network = load_parser(Path(settings.parser))
    export_parser(original, network, folder)
    shutil.copy(Path(settings.parser, "README.md"), folder)

    exported = load_exported(folder)
    dev, test = (read_trees(layout.TREEBANK / f"{side}.conllu") for side in ("dev", "test"))
    _, agreement = attachment_scores(original.reparse(dev), exported.reparse(dev))
    require(
        agreement >= 100 * settings.min_agreement,
        f"the export keeps only {agreement}% of the dev arcs of {settings.parser}; "
        f"use the original, or lower exports.{name}.min_agreement",
    )
    uas, las = attachment_scores(test, exported.reparse(test))
    write_metrics(f"exports/{name}", {"agreement": agreement, "test": {"uas": uas, "las": las}})
