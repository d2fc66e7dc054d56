"""Score one frozen encoder on the probe's tasks, and one of ours beside its random weights."""

import sys
from pathlib import Path

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.system.metrics import write_metrics
from gumun.flows.versions.releases.gate import probe_folder, results_file


def run(params: Params, name: str) -> None:
    folder = Path(params.probe_settings().encoders[name])
    results = probe_folder(folder, params)
    results.write(results_file(name))
    metrics, beside = {"score": results.score, "tasks": results.scores, "key": results.key}, ""
    if folder.parent == layout.ENCODERS:
        random = probe_folder(folder, params, random_weights=True)
        metrics["random"] = {"score": random.score, "tasks": random.scores}
        beside = f", and {random.score} with random weights"
    write_metrics(f"probe/{name}", metrics)
    print(f"Probed {name}: {results.score}{beside}.", file=sys.stderr)
