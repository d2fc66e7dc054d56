"""Train one parser on the treebank's training side, stopping early on dev."""

import sys

from flows import layout
from flows.metrics import write_json
from flows.params import Params
from parsing.storage.weights import save_parser
from parsing.training.card import write_card
from parsing.training.trainer import train_parser
from parsing.treebanks.reading import read_trees


def run(params: Params, name: str) -> None:
    train, dev = (read_trees(layout.TREEBANK / f"{side}.conllu") for side in ("train", "dev"))
    silver = layout.slot(params.parsers[name].silver)
    trained = train_parser(
        params.parsers[name],
        train,
        dev,
        silver=read_trees(silver) if silver else (),
        compute=params.compute,
        checkpoints=layout.CHECKPOINTS / "parsers" / name,
        cache=layout.CACHE / "states",
    )
    save_parser(trained.predictor, trained.network, layout.PARSERS / name)
    write_card(name, trained, train, dev, layout.PARSERS / name)
    write_json(layout.PLOTS / "train" / f"{name}.json", trained.history)
    if trained.left_out:
        print(f"Left out {trained.left_out} trees that are not head-final.", file=sys.stderr)
