"""Where things lie in a workspace, relative to its root. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
STAGE_SCRIPT = Path("stage.sh")
PINS = Path("revisions.yaml")
SOURCES_LOCK = Path("sources.lock")
BLOCKLIST = Path("blocklist.jsonl")
REMOTES = Path("remotes.yaml")
RELEASES = Path("releases.json")
# DVC wants a file for every dependency, so an empty slot in params.yaml names this one.
NONE = Path("none")
# What `start_from: bundled` names: the workspace's copy of the bundled parser.
BUNDLED = Path("bundled")

# Links to the data that `gumun init` was given.
INPUTS = Path("inputs")

FETCHED = Path("downloads")
DOWNLOADS = Path("data/downloads")
CLEAN = Path("data/clean")
DEDUPLICATED = Path("data/dedup")
ANALYZED = Path("data/analyzed")
PACKED = Path("data/packed")
TREEBANK = Path("data/treebank")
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
# The remote `local`.
RESTRICTED = STATE / "restricted"
# Beside the text that it is about, since git ignores that folder and `.gumun` may be deleted.
RESTRICTIONS = Path(".dvc/cache/restrictions.json")

# What the pipeline may delete, with all that lies in it.
OUTPUTS = (
    *(DOWNLOADS, CLEAN, DEDUPLICATED, ANALYZED, PACKED, TREEBANK, HELD_OUT, SILVER, EVALUATION),
    *(VOCABULARY, VECTORS, ENCODERS, PARSERS, EXPORTS, SELECTED_PARSER, RELEASED, PREVIOUS),
    *(PROBE, PROBED, METRICS, PLOTS, REPORT, STATE, NONE),
)


def slot(value: str) -> Path | None:
    """The path that a slot of params.yaml names, or None where it says `none`."""
    return None if Path(value) == NONE else Path(value)
