"""Export a parser to ONNX with int8 weights, and check that it still gives the same trees."""

import shutil
from functools import partial
from pathlib import Path

from gumun.base.errors import require
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.parsing.evaluation.scores import attachment_scores, raw_text_scores
from gumun.parsing.storage.loading import load_exported
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.storage.weights import load_parser
from gumun.parsing.treebanks.reading import read_trees


def run(params: Params, name: str) -> None:
    settings, folder = params.exports[name], layout.EXPORTS / name
    original, network = load_parser(Path(settings.parser))
    export_parser(original, network, folder)
    shutil.copy(Path(settings.parser, "README.md"), folder)

    exported = load_exported(folder)
    dev, test = (read_trees(layout.TREEBANK / f"{side}.conllu") for side in ("dev", "test"))
    before, after = original.reparse(dev), exported.reparse(dev)
    _, agreement = attachment_scores(before, after)
    # In a small dev set, one near tie would be past the limit.
    changed = sum(one != other for one, other in zip(before, after, strict=True))
    require(
        agreement >= 100 * settings.min_agreement or changed <= 1,
        f"the export keeps only {agreement}% of the dev arcs of {settings.parser}; "
        f"use the original, or lower exports.{name}.min_agreement",
    )
    trees = exported.reparse(test)
    uas, las = attachment_scores(test, trees)
    scores = {"uas": uas, "las": las} | raw_text_scores(test, partial(exported.parse, known=trees))
    write_metrics(f"exports/{name}", {"agreement": agreement, "test": scores})
