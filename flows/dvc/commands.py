"""DVC, as the flows and commands call it."""

import re
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from typing import Any

from gumun.base.errors import MISTAKE, GumunError, Interrupted, masked
from gumun.flows.dvc.patches import patch_dvc
from gumun.flows.dvc.repair import mend_dvc_files
from gumun.flows.system.processes import tethered

# Each stage, and those that it depends on.
Graph = dict[str, list[str]]
# The flows commit for themselves.
_ADVICE = ("To track the changes", "\tgit add", "To enable auto", "\tdvc config", "Use `dvc push`")


def run_dvc(*arguments: str, log: Callable[[str], object] = lambda line: None) -> None:
    """Run a DVC command, after any other that has the repository, and `log` each line it prints."""
    last: deque[str] = deque(maxlen=50)
    command = [sys.executable, "-P", "-m", "gumun.flows.dvc", "--wait-for-lock", *arguments]
    with tethered(command, output=subprocess.PIPE, env={"PYTHONUNBUFFERED": "1"}) as process:
        for line in filter(None, map(str.rstrip, process.stdout or ())):
            last.append(line)
            if not line.startswith(_ADVICE):
                log(masked(line))
        if process.wait():
            raise _explain(last)


def stale_stages(*targets: str) -> dict[str, Any]:
    """What differs from dvc.lock, by stage, as `dvc status` finds it."""
    with open_repository() as repo:
        return repo.status(targets or None)


def read_graph() -> Graph:
    with open_repository() as repo:
        graph = repo.index.graph
        return {
            s.addressing: [n.addressing for n in graph[s] if _piped(n)] for s in graph if _piped(s)
        }


def stages_for(*targets: str, graph: Graph | None = None) -> list[str]:
    """The stages that `targets` need, or all of dvc.yaml's, each after those it depends on."""
    needs = graph or read_graph()
    wanted = list(targets or needs)
    for stage in wanted:
        wanted += [name for name in needs[stage] if name not in wanted]
    return list(TopologicalSorter({stage: needs[stage] for stage in wanted}).static_order())


def stages_after(changed: Collection[str], graph: Graph) -> dict[str, str]:
    """The stages that depend on any of `changed`, in order, each with the first that it follows."""
    origins = {stage: stage for stage in changed}
    for stage in stages_for(graph=graph):
        if before := [origins[name] for name in graph[stage] if name in origins]:
            origins.setdefault(stage, before[0])
    return {stage: origin for stage, origin in origins.items() if stage != origin}


@contextmanager
def open_repository() -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    patch_dvc()
    try:
        mend_dvc_files()
        with Repo() as repo:
            yield repo
    except DvcException as error:
        raise GumunError(f"DVC cannot read the pipeline: {error}") from error


def _piped(stage: object) -> bool:
    """A .dvc file is a node of the graph too, but has no name and nothing to run."""
    return hasattr(stage, "name")


def _explain(lines: Sequence[str]) -> GumunError:
    """The stage's own message, if it gave one. Only a user's mistake is not worth a retry."""
    own = [line.removeprefix("gumun: ") for line in lines if line.startswith("gumun: ")]
    errors = [line.removeprefix("ERROR: ") for line in lines if line.startswith("ERROR: ")]
    message = (own or errors or ["dvc was killed"])[-1]
    status = re.search(r"exited with (-?\d+)", " ".join(errors))
    passing = int(status[1]) != MISTAKE if status else not errors or "busy" in message
    return Interrupted(message) if passing else GumunError(message)
