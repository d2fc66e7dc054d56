"""Training curves, written by DVCLive for `dvc plots` and `dvc exp`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def open_curves(folder: Path) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    """Start FOLDER/plots/metrics/*.tsv afresh, and yield a function that adds a step's values.

    A resumed run replays its earlier steps, since DVC has deleted them by then.
    """
    from dvclive import Live

    # Not ended with `Live.end`: its summary would repeat the metrics file, with a timing in it.
    live = Live(str(folder), save_dvc_exp=False, dvcyaml=None)

    def log(step: int, values: Mapping[str, float]) -> None:
        live.step = step
        for name, value in values.items():
            live.log_metric(name, value)

    yield log
