"""A model's checkpoints, ROOT/KEY/step-N.pt, beside a run.json that describes their run.

Each is whole or absent, even after a power cut. Only reading or writing one imports torch.
"""

import json
import logging
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from gumun.base.atomic import replacing
from gumun.base.errors import GumunError, require
from gumun.base.revisions import MadeWith, made_with

FORMAT = 1
RECORD_FILE = "run.json"
State = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KeyedSettings:
    """Which fields of a settings class go into a checkpoint's key. Each must be in one list.

    Never change `first`. A new setting goes in `later`, with the value that gives the old
    behaviour. It is left out of the key while it has that value, so old checkpoints still resume.
    """

    first: tuple[str, ...]
    later: Mapping[str, object] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    def of(self, settings: object) -> dict[str, Any]:
        changed = [name for name, was in self.later.items() if getattr(settings, name) != was]
        return {name: getattr(settings, name) for name in (*self.first, *changed)}


@dataclass(frozen=True)
class Identity:
    """What makes two trainings the same, in a form that a later gumun still recognises.

    `key` is made from the `settings` and from the digests of the `inputs`.
    """

    stage: str
    key: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    adopted: int

    def differences(self, earlier: Mapping[str, Any]) -> Iterator[str]:
        """What has changed since the run that `earlier` records, in the user's terms."""
        before, now = earlier["settings"], json.loads(json.dumps(self.settings))
        for name in {**before, **now}:
            if before.get(name, ...) != now.get(name, ...):
                yield f"{name} was {_show(before, name)} and is now {_show(now, name)}"
        for name in {**earlier["inputs"], **self.inputs}:
            if earlier["inputs"].get(name) != self.inputs.get(name):
                yield f"{name} changed"
        if earlier["adopted"] != self.adopted:
            yield f"the adopted revision was {earlier['adopted']} and is now {self.adopted}"


def _show(settings: Mapping[str, Any], name: str) -> str:
    return json.dumps(settings[name], ensure_ascii=False) if name in settings else "its default"


@dataclass(frozen=True)
class Run:
    """One training of a model. `made_with` describes the processes that trained its steps.

    The first release kept no record, so its runs are never known to be `finished`. Of its
    parsers, `folder` is a single file, and `step` is 0.
    """

    folder: Path
    step: int
    finished: bool
    made_with: list[MadeWith]
    bytes: int

    def remove(self) -> None:
        if self.folder.is_dir():
            shutil.rmtree(self.folder)
        else:
            self.folder.unlink()


def list_runs(root: Path) -> list[Run]:
    """A model's runs, most recently used first: its present run, then those set aside."""
    found = []
    for path in (*root.glob("*/"), *root.glob("*.v1.pt")):
        with suppress(FileNotFoundError):  # A training that is under way prunes its files.
            found.append(_describe(path))
    return [run for _, run in sorted(found, key=lambda item: item[0], reverse=True)]


class Checkpoints:
    """The checkpoints of one run. Other runs' are never read, and are pruned to `set_aside_gb`."""

    def __init__(self, root: Path, identity: Identity, *, kept: int, set_aside_gb: float) -> None:
        self.folder, self._identity = root / identity.key, identity
        self._kept, self._set_aside_gb = kept, set_aside_gb
        self._record = {"finished": False, "made_with": [], **_read_record(self.folder)}

    def load(self) -> tuple[int, State | None]:
        """The step and the state of the newest checkpoint that is undamaged. Writes nothing."""
        for path in _newest_first(self.folder):
            if state := read_state(path):
                return _step_of(path), state
        return 0, None

    def resume(self) -> State | None:
        """Load, and make this the model's current run. Only the first rank calls it."""
        (step, state), runs = self.load(), list_runs(self.folder.parent)
        if not state:
            self._record |= {"finished": False, "made_with": []}
        last = max((_read_record(run.folder).get("used", 0) for run in runs), default=0)
        self._write_record(used=last + 1)
        if runs and runs[0].folder != self.folder:
            self._report_set_aside(runs[0])
        if state:
            log.info("resuming from step %d", step)
        if self._record["made_with"]:
            self._report_versions()
        return state

    def save(self, step: int, state: State) -> None:
        """Write a checkpoint of steps that this process trained, then prune the oldest."""
        import torch

        self._prune_set_aside()
        if (own := made_with(self._identity.stage)) not in self._record["made_with"]:
            self._write_record(made_with=[*self._record["made_with"], own])
        newest = self.folder / f"step-{step:09}.pt"
        _write(newest, partial(torch.save, {"format": FORMAT, **state}))
        # Any later one is damaged, or the run would have resumed from it.
        self._keep([path for path in _newest_first(self.folder) if path <= newest][: self._kept])

    def finish(self) -> None:
        """Keep only the last checkpoint, from which a rerun writes the model without training."""
        self._write_record(finished=True)
        self._keep(_newest_first(self.folder)[:1])
        self._prune_set_aside()

    def import_file(self, file: Path, step: int) -> None:
        """Move a checkpoint of this run into its folder."""
        self.folder.mkdir(exist_ok=True)
        file.replace(self.folder / f"step-{step:09}.pt")

    def _keep(self, kept: list[Path]) -> None:
        for path in set(_newest_first(self.folder)) - set(kept):
            path.unlink()

    def _write_record(self, **changes: object) -> None:
        self._record |= {"format": FORMAT, **asdict(self._identity), **changes}
        text = json.dumps(self._record, ensure_ascii=False, indent=2) + "\n"
        _write(self.folder / RECORD_FILE, lambda file: file.write(text.encode()))

    def _report_set_aside(self, run: Run) -> None:
        record = _read_record(run.folder)
        if record and not run.step:  # It never came to a checkpoint.
            run.remove()
            return
        causes = "; ".join(self._identity.differences(record)) if record else ""
        log.warning(
            "the checkpoint%s is set aside in %s, and undoing the change resumes it: %s",
            f" of step {run.step}" if run.step else "",
            run.folder,
            causes or "a setting or an input changed, and it has no record to say which",
        )

    def _report_versions(self) -> None:
        def versions(made: MadeWith) -> dict[str, object]:
            return {"the stage's revision": made["revision"], **made["libraries"]}

        now = versions(made_with(self._identity.stage))
        earlier = versions(self._record["made_with"][-1])
        differing = [name for name in earlier if name in now and now[name] != earlier[name]]
        if changes := [f"{n} was {earlier[n]} and is now {now[n]}" for n in differing]:
            log.warning("versions differ from the checkpoint's: %s", "; ".join(changes))

    def _prune_set_aside(self) -> None:
        aside = [run for run in list_runs(self.folder.parent) if run.folder != self.folder]
        # Finished runs go first: their models exist, while an unfinished run's work is only here.
        aside.sort(key=lambda run: run.finished)
        while sum(run.bytes for run in aside) > self._set_aside_gb * 1e9:
            (run := aside.pop()).remove()
            message = "removed %s: set-aside checkpoints took more than compute.set_aside_gb (%g)"
            log.warning(message, run.folder, self._set_aside_gb)


def read_state(path: Path) -> State | None:
    """What a checkpoint holds, or None and a warning if it is damaged."""
    import torch

    try:
        # torch.save writes a zip file with checksums, which torch.load does not check.
        with zipfile.ZipFile(path) as archive:
            intact = archive.testzip() is None
    except (zipfile.BadZipFile, OSError, EOFError, ValueError, RuntimeError):
        intact = False
    if not intact:
        log.warning("%s is damaged, so training resumes from before it", path)
        return None
    return dict(torch.load(path, map_location="cpu", weights_only=True))


def _describe(path: Path) -> tuple[tuple[int, float], Run]:
    """When a run was last used, and the run. Uses are counted, as copying changes file times."""
    paths = list(path.glob("*")) or [path]
    record, files = _read_record(path), [file.stat() for file in paths]
    run = Run(
        folder=path,
        step=max(map(_step_of, _newest_first(path)), default=0),
        finished=record.get("finished", False),
        made_with=record.get("made_with", []),
        bytes=sum(file.st_size for file in files),
    )
    return (record.get("used", 0), max(file.st_mtime for file in files)), run


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    require(record["format"] <= FORMAT, f"{folder} was saved by a later gumun; upgrade")
    return record


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"step-{'[0-9]' * 9}.pt"), reverse=True)


def _step_of(path: Path) -> int:
    return int(path.stem.removeprefix("step-"))


def _write(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """Synced to the disk. The draft has one name, so kills leave no pile of large files."""
    draft = path.with_name("partial")
    try:
        with replacing(path, draft), draft.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
    except (OSError, RuntimeError) as error:  # torch turns a failed write into the latter.
        raise GumunError(
            f"cannot write a checkpoint in {path.parent}: free some disk space and run again; "
            "the earlier checkpoints are intact"
        ) from error
    # Until its folder is synced, a power cut can undo the rename and keep the pruning after it.
    for folder in (path.parent, path.parent.parent):
        descriptor = os.open(folder, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems refuse.
            os.fsync(descriptor)
        os.close(descriptor)
