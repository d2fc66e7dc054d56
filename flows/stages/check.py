"""The first stage: refuse bad params and paths, and put in place what the others depend on."""

import sys
from pathlib import Path

from corpus.dedup.blocklist import start_blocklist
from flows import layout
from flows.estimate import describe_cost
from flows.installation import link_code
from flows.params import Params
from flows.references import check_references
from flows.remotes import write_remotes

_NONE_TEXT = (
    "DVC wants a file for every input, so params.yaml names this one where there is none.\n"
)


def run(params: Params) -> None:
    check_references(params)
    link_code(Path())
    write_remotes(params)
    layout.CLEAN.mkdir(parents=True, exist_ok=True)
    start_blocklist(layout.BLOCKLIST)
    layout.NONE.write_text(_NONE_TEXT, encoding="utf-8")
    if cost := describe_cost(params):
        print(cost, file=sys.stderr)
