"""The first stage: refuse bad params and paths, and put in place what the others depend on."""

from gumun.flows.config import layout
from gumun.flows.config.checks import check_references
from gumun.flows.config.params import Params, load_params
from gumun.flows.config.stage_inputs import require_empty_outputs, write_stage_inputs
from gumun.flows.dvc.ownership import start_noting
from gumun.flows.versions.corpus.ledger import CorpusLedger
from gumun.flows.versions.releases.ledger import Ledger
from gumun.flows.versions.restriction import restore_flags


def run(params: Params) -> None:
    prepare_workspace()  # Even if the rest is refused, since it applies restrictions.
    check_references(params)
    require_empty_outputs()


def prepare_workspace() -> None:
    """Follow a change of params.yaml, and make the files that stages depend on."""
    restore_flags()
    write_stage_inputs(params := load_params())
    start_noting()
    if not layout.BLOCKLIST.exists():
        layout.BLOCKLIST.write_bytes(b"\n")  # DVC warns of a file with no bytes.
    if not layout.CORPUS_LEDGER.exists():
        CorpusLedger().write()
    if params.probe and not layout.RELEASES.exists():
        Ledger().write()
