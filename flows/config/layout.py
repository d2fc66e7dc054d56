"""Where things lie in a workspace, relative to its root. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCKFILE = Path("dvc.lock")
STAGE_SCRIPT = Path("stage.sh")
PINS = Path("revisions.yaml")
SOURCES_LOCK = Path("sources.lock")
BLOCKLIST = Path("blocklist.jsonl")
REMOTES = Path("remotes.yaml")
CORPUS_LEDGER = Path("corpus.json")
RELEASES = Path("releases.json")
# DVC wants a file for every dependency, so an unused input in params.yaml names this one.
NONE = Path("none")
# What `start_from: bundled` names: the workspace's copy of the bundled parser.
BUNDLED = Path("bundled")

# Links to the data that `gumun init` was given.
INPUTS = Path("inputs")

# What the `download` stage fetched, and the local copies of remote sources.
DOWNLOADED = Path("downloads")
SOURCE_COPIES = Path("data/downloads")
CLEAN = Path("data/clean")
DEDUPLICATED = Path("data/dedup")
ANALYZED = Path("data/analyzed")
PACKED = Path("data/packed")
TREEBANK = Path("data/treebank")
SIDES = ("train", "dev", "test")
HELD_OUT = Path("data/held-out.npy")
SILVER = Path("data/silver")
EVALUATION = Path("data/evaluation")
# The probe's tasks, and what each encoder got right of them.
PROBE, PROBED = Path("data/probe"), Path("data/probed")
DRAWN = PROBE / "corpus.json"

VOCABULARY = Path("models/vocab")
VECTORS = Path("models/vectors")
ENCODERS = Path("models/encoders")
PARSERS = Path("models/parsers")
EXPORTS = Path("models/exports")
SELECTED_PARSER = Path("models/parser")
LINEAGE_FILE = "lineage.json"

# Tracked outside the DAG, each by a pointer file.
RELEASED, RELEASED_POINTER = Path("models/released"), Path("released.dvc")
PREVIOUS, PREVIOUS_POINTER = Path("models/previous"), Path("previous.dvc")

METRICS = Path("metrics")
PLOTS = Path("plots")
REPORT = Path("report")

# DVC deletes a stage's outputs before it runs, so what must outlive that is kept here.
STATE = Path(".gumun")
CACHE = STATE / "cache"
CHECKPOINTS = STATE / "checkpoints"
LOCKS = STATE / "locks"
PREFECT = STATE / "prefect"
RUNS = STATE / "runs.json"
PROGRAMS = STATE / "bin"
# What dvc.yaml names in place of optional params and files; and a digest of each source's files.
STAGE_INPUTS = STATE / "inputs"
STAGE_PARAMS = STAGE_INPUTS / "params.json"
DIGESTS = STAGE_INPUTS / "digests.json"
# The remote `local`.
RESTRICTED = STATE / "restricted"
# Beside the text that it is about, since git ignores that folder and `.gumun` may be deleted.
RESTRICTIONS = Path(".dvc/cache/restrictions.json")

# What the pipeline may delete, with all that lies in it.
OUTPUTS = (
    *(SOURCE_COPIES, CLEAN, DEDUPLICATED, ANALYZED, PACKED, TREEBANK, HELD_OUT, SILVER),
    *(VOCABULARY, VECTORS, ENCODERS, PARSERS, EXPORTS, SELECTED_PARSER, RELEASED, PREVIOUS),
    *(EVALUATION, PROBE, PROBED, METRICS, PLOTS, REPORT, STATE, NONE, BUNDLED),
)


def optional_path(value: str) -> Path | None:
    """The path that a key of params.yaml names, or None where it says `none`."""
    return None if Path(value) == NONE else Path(value)
