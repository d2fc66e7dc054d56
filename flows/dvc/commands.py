"""DVC's commands, run in this process, so that a stage that is up to date costs next to nothing."""

import logging
import subprocess
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from gumun.base.errors import DISK_FULL, MISTAKE, DiskFull, GumunError, Interrupted, masked
from gumun.flows.config.stage_inputs import is_unused, write_empty_outputs
from gumun.flows.dvc.patches import patch_dvc
from gumun.flows.dvc.repair import repair_dvc_files
from gumun.flows.system.processes import tethered

# Each stage, and those that it depends on.
Graph = dict[str, list[str]]
Log = Callable[[str], object]
_OUR_MESSAGE = "gumun: "


class Declared(NamedTuple):
    command: str
    deps: list[Path]
    params: dict[Path, list[str]]
    outs: list[Path]


@contextmanager
def open_repository(*, wait: bool = False) -> Iterator[Any]:
    """With `wait`, a command waits for any other that is running."""
    from dvc.repo import Repo

    patch_dvc()
    with _speaking(lambda line: None):
        repair_dvc_files()
        with Repo(_wait_for_lock=wait) as repo:
            yield repo


class Pipeline:
    """The stages of dvc.yaml, which is read once, as `dvc repro` does, however many then run."""

    def __init__(self, repo: Any) -> None:
        self._repo = repo
        self._read()

    def findings(self, name: str) -> list[Any]:
        """What differs from dvc.lock, as `dvc status` finds it. Empty if the stage is fresh."""
        with self._repo.lock:
            return list(self._stages[name].status().get(name, ()))

    def run(self, name: str, log: Log = lambda line: None) -> None:
        """Each line that the stage prints goes to `log`, and its error is raised here."""
        from dvc.stage import run

        start, run._run = run._run, partial(_run_tethered, run._make_cmd, log)
        try:
            with _speaking(log), self._repo.lock, self._repo.scm_context(quiet=True):
                if self._stages[name].reproduce():
                    self._stages[name].dump(update_pipeline=False)
        except GumunError:
            self._read()  # DVC has noted the inputs, as if the stage had run.
            raise
        finally:
            run._run = start

    def _read(self) -> None:
        self._repo._reset()
        graph = self._repo.index.graph
        # A .dvc file is a node of the graph too, but has no name and nothing to run.
        self._stages = {stage.addressing: stage for stage in graph if hasattr(stage, "name")}
        self.graph: Graph = {
            name: [need.addressing for need in graph[stage] if need.addressing in self._stages]
            for name, stage in self._stages.items()
        }

    def declared(self, name: str) -> Declared:
        stage = self._stages[name]
        deps = [Path(dep.def_path) for dep in stage.deps if dep not in stage.params]
        params = {Path(dep.def_path): list(dep.params) for dep in stage.params}
        return Declared(stage.cmd, deps, params, [Path(out.def_path) for out in stage.outs])

    def revive_outputs(self) -> None:
        """Bring back the outputs of fresh stages, which DVC deleted before a stage refused to run.

        And put fresh stages in the run cache, so that undoing a later change costs nothing.
        """
        from dvc.exceptions import CheckoutError

        with self._repo.lock:
            for stage in (self._stages[name] for name in stages_for(graph=self.graph)):
                if stage.changed_stage() or stage.changed_deps() or not stage.outs_cached():
                    continue
                if not any(out.exists for out in stage.outs):
                    with suppress(CheckoutError):
                        stage.checkout()
                if not stage.changed_outs():
                    self._repo.stage_cache.save(stage)


@contextmanager
def open_pipeline(*, wait: bool = True) -> Iterator[Pipeline]:
    with open_repository(wait=wait) as repo:
        yield Pipeline(repo)


def reproduce(*targets: str) -> None:
    """`dvc repro`, in silence."""
    with open_pipeline() as pipeline:
        for name in stages_for(*targets, graph=pipeline.graph):
            pipeline.run(name)


def check_out(stages: Collection[str]) -> None:
    """Put back the recorded outputs, as far as the cache has them."""
    with open_repository(wait=True) as repo:
        repo.checkout(list(stages), force=True, allow_missing=True)


def stale_stages(*targets: str) -> dict[str, list[Any]]:
    """The `findings` of those of these stages, or of all, that are stale."""
    with open_pipeline(wait=False) as pipeline:
        findings = {name: pipeline.findings(name) for name in targets or pipeline.graph}
    return {name: found for name, found in findings.items() if found}


@contextmanager
def holding_dvc_lock(repo: Any) -> Iterator[bool]:
    """Keep DVC's commands out for the block. Gives False, and holds nothing, if one is running."""
    from dvc.lock import LockError

    try:
        repo.lock.lock()
    except LockError:
        yield False
        return
    try:
        yield True
    finally:
        repo.lock.unlock()


def read_graph() -> Graph:
    with open_pipeline() as pipeline:
        return pipeline.graph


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
def _speaking(log: Log) -> Iterator[None]:
    """DVC's lines go to `log`, and its errors become ours."""
    from dvc.exceptions import DvcException
    from dvc.lock import LockError

    logger = logging.getLogger("dvc")
    handlers, logger.handlers = logger.handlers, [_Forwarding(log)]
    try:
        yield
    except DvcException as error:
        kind = Interrupted if isinstance(error, LockError) else GumunError
        raise kind(" ".join(["DVC:", *str(error).split()])) from error
    finally:
        logger.handlers = handlers


class _Forwarding(logging.Handler):
    def __init__(self, log: Log) -> None:
        super().__init__(logging.INFO)
        self.log = log

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "dvc.dvcfile" and (line := record.getMessage().strip()):
            self.log(masked(line))


def _run_tethered(
    in_shell: Callable[[str, str], list[str]], log: Log, program: str, command: str, **how: Any
) -> None:
    """In place of DVC's own way to run a command, which would let it outlive a killed flow."""
    if is_unused(kind := how["env"]["DVC_STAGE"]):  # Not worth a process.
        write_empty_outputs(kind)
        return
    own, env = "", how["env"] | {"PYTHONUNBUFFERED": "1"}
    words = in_shell(program, command)
    with tethered(words, output=subprocess.PIPE, env=env, cwd=how["cwd"]) as process:
        for line in filter(None, map(str.rstrip, process.stdout or ())):
            own = line.removeprefix(_OUR_MESSAGE) if line.startswith(_OUR_MESSAGE) else own
            log(masked(line))
        if status := process.wait():
            # Only a user's mistake is not worth a retry.
            kind = {MISTAKE: GumunError, DISK_FULL: DiskFull}.get(status, Interrupted)
            raise kind(own or f"`{command}` exited with {status}")
