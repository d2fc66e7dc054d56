"""Train one parser on the treebank's training side, stopping early on dev."""

import sys

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.revisions import pinned
from gumun.flows.system.metrics import write_json
from gumun.parsing.silver.trees import read_silver
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training.model_card import write_card
from gumun.parsing.training.trainer import train_parser
from gumun.parsing.treebanks.reading import read_trees
from gumun.pretrain.devices import describe_device


def run(params: Params, name: str) -> None:
    train, dev = (read_trees(layout.TREEBANK / f"{side}.conllu") for side in ("train", "dev"))
    silver = layout.optional_path(params.parsers[name].silver)
    print(f"Training {name} on {describe_device(params.compute)}.", file=sys.stderr)
    trained = train_parser(
        params.parsers[name],
        train,
        dev,
        silver=read_silver(silver) if silver else (),
        dictionary=params.user_dictionary(),
        compute=params.compute,
        checkpoints=layout.CHECKPOINTS / "parsers" / name,
        cache=layout.CACHE / "states",
        adopted=pinned("train"),
    )
    save_parser(trained.predictor, trained.network, layout.PARSERS / name)
    write_card(name, trained, train, dev, layout.PARSERS / name)
    write_json(layout.PLOTS / "train" / f"{name}.json", trained.history)
    if trained.left_out:
        print(f"Left out {trained.left_out} trees that are not head-final.", file=sys.stderr)
