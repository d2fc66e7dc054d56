"""The settings of downloads, the probe, refreshes, schedules and releases."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import StringConstraints

from gumun.base.errors import GumunError, require, require_shares
from gumun.corpus.settings import Source
from gumun.flows.config import layout
from gumun.parsing.probe.settings import CORPUS_TASK, ProbeSettings

SCHEDULED_FLOWS = ("refresh", "pretrain")
# A name becomes a stage, a folder and a word of a command.
NAME_PATTERN = r"^\w[\w-]*$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


@dataclass(frozen=True, kw_only=True)
class Download:
    """One file by its `url`, or a hub `model` at a `revision`."""

    url: str | None = None
    sha256: str | None = None
    model: str | None = None
    revision: str | None = None

    def __post_init__(self) -> None:
        require(bool(self.url) != bool(self.model), "give either a url or a model")
        require(not self.model or self.revision, "give the model's revision, best as a commit")
        if self.url:
            Source(self.url, sha256=self.sha256)  # The same rules hold: no credentials.


@dataclass(frozen=True, kw_only=True)
class Probe(ProbeSettings):
    """The probe, and by name the folders of the `encoders` that it scores."""

    encoders: dict[Name, str] = field(default_factory=dict)

    def task_files(self) -> dict[str, Path]:
        names = [*([CORPUS_TASK] if self.sentences else []), *self.tasks]
        return {name: layout.PROBE / f"{name}.json" for name in names}

    def pretrained(self) -> dict[str, str]:
        """For each encoder that the workspace pretrains, its name here."""
        folders = {name: Path(folder) for name, folder in self.encoders.items()}
        return {path.name: name for name, path in folders.items() if path.parent == layout.ENCODERS}


@dataclass(frozen=True)
class RefreshSettings:
    """A refresh that loses more than `max_shrink` of the corpus waits to be confirmed."""

    max_shrink: float = 0.2

    def __post_init__(self) -> None:
        require_shares(self, "max_shrink")


@dataclass(frozen=True, kw_only=True)
class ScheduleSettings:
    """When `gumun schedule` runs each flow: a cron line, or `none`."""

    refresh: str = "0 3 * * *"
    pretrain: str = "0 5 * * 6"
    timezone: str = "Asia/Seoul"
    port: int = 4200

    def __post_init__(self) -> None:
        require(0 < self.port < 65_536, "port must be from 1 to 65535")
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise GumunError(f"no timezone {self.timezone!r}; use one like Asia/Seoul") from None
        for flow, cron in self.crons().items():
            require(len(cron.split()) == 5, f"{flow} needs five fields, as in '0 3 * * *'")

    def crons(self) -> dict[str, str]:
        crons = {flow: getattr(self, flow) for flow in SCHEDULED_FLOWS}
        return {flow: cron for flow, cron in crons.items() if cron != "none"}

    def next_runs(self) -> dict[str, datetime]:
        """By croniter, as Prefect reads a cron line."""
        from croniter import CroniterError, croniter

        now, runs = datetime.now(ZoneInfo(self.timezone)), {}
        for flow, cron in self.crons().items():
            try:
                require(not {"h", "r"} & set(cron.lower().split()), "Prefect takes no H or R")
                runs[flow] = croniter(cron, now).get_next(datetime)
            except (CroniterError, GumunError) as error:
                raise GumunError(f"schedule.{flow}: {error}; write it like '0 3 * * *'") from None
        return runs


@dataclass(frozen=True, kw_only=True)
class ReleaseSettings:
    """When the `pretrain` flow trains, from what, and how many points a release may lose.

    An encoder may lose more than `margin` if that could be noise, and is surely under `max_loss`.
    """

    min_change: float = 0.05
    continued: bool = False
    margin: float = 0.2
    max_loss: float = 2.0

    def __post_init__(self) -> None:
        require(0 <= self.min_change <= 1, "min_change must be from 0 to 1")
        require(self.margin >= 0, "margin must be 0 or more, in points")
        require(self.max_loss >= 0, "max_loss must be 0 or more, in points")
