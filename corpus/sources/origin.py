"""What every kind of location offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar, NamedTuple

from gumun.base.errors import GumunError
from gumun.corpus.settings import Source


class File(NamedTuple):
    """One version of a file. `version` starts with how it was told: `xxh3:`, `etag:` and so on.

    `url` is set where the source's location is a list of them.
    """

    name: str
    bytes: int | None
    version: str
    url: str = ""

    def row(self) -> tuple[str | int | None, ...]:
        """What a lock holds of it."""
        return tuple(self) if self.url else self[:3]


@dataclass(frozen=True)
class Origin(ABC):
    """A source's location. Relative paths start at `root`."""

    source: Source
    root: Path
    is_local: ClassVar[bool] = False

    @abstractmethod
    def files(self) -> list[File]:
        """The files that are there now, sorted by name."""

    @abstractmethod
    def open(self, file: File, downloads: Path) -> IO[bytes]:
        """That very version of a file. What is read of a remote one is kept in `downloads`."""

    def peek(self) -> list[File]:
        """Like `files`, where exact versions would cost more than a preview should."""
        return self.files()

    def stale(self, file: File) -> GumunError:
        return GumunError(
            f"{file.name} in {self.source.location} has changed or gone since it was locked; "
            "run `gumun flow refresh`"
        )
