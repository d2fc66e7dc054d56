"""Score a parser on dev and test, from gold words and from raw text, and analyse its errors."""

from functools import partial

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_json, write_metrics
from gumun.parsing.evaluation.error_analysis import ANALYSES
from gumun.parsing.evaluation.scores import pair_arcs, raw_text_scores, score
from gumun.parsing.storage.weights import load_parser
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import read_trees
from gumun.pretrain.devices import choose_device

_HEADLINE = ("uas", "las", "raw_uas", "raw_las")


def run(params: Params, name: str) -> None:
    parser, network = load_parser(layout.PARSERS / name)
    network.to(choose_device(params.compute))
    gold = {side: read_trees(layout.TREEBANK / f"{side}.conllu") for side in ("dev", "test")}
    predicted = {side: parser.reparse(trees) for side, trees in gold.items()}
    scores = {
        side: score(gold[side], trees)
        | raw_text_scores(gold[side], partial(parser.parse, known=trees))
        for side, trees in predicted.items()
    }

    folder = layout.EVALUATION / name
    write_json(folder / "scores.json", scores)
    for side, trees in predicted.items():
        (folder / f"{side}.conllu").write_text("".join(map(format_conllu, trees)), encoding="utf-8")
    headline = {side: {key: scores[side][key] for key in _HEADLINE} for side in scores}
    write_metrics(f"parsers/{name}", headline)
    arcs = [arc for sentence in pair_arcs(gold["test"], predicted["test"]) for arc in sentence]
    for analysis, rows in ANALYSES.items():
        write_json(layout.PLOTS / analysis / f"{name}.json", rows(arcs))
