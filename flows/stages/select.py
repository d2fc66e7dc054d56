"""Copy the parser that is best on dev, or the one that params.yaml names, to models/parser."""

import shutil
import sys

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import read_metrics, write_metrics


def run(params: Params) -> None:
    scores = {name: read_metrics(f"parsers/{name}") for name in params.parsers}
    best = max(scores, key=lambda name: (scores[name]["dev"]["las"], scores[name]["dev"]["uas"]))
    name = params.select if params.select in scores else best
    shutil.copytree(layout.PARSERS / name, layout.SELECTED_PARSER, dirs_exist_ok=True)
    write_metrics("selected", {"parser": name, **scores[name]})
    dev, test = (f"{side['uas']} UAS / {side['las']} LAS" for side in scores[name].values())
    raw = scores[name]["test"]
    # A parser that was evaluated by an earlier revision has no score from raw text.
    test += f"; from raw text {raw['raw_uas']} / {raw['raw_las']}" if "raw_uas" in raw else ""
    print(f"Selected {name}: dev {dev}, test {test}.", file=sys.stderr)
