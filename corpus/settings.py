"""What a user can set about a source, and where it is worked on. The manual explains each field."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from gumun.base.errors import require, require_shares
from gumun.base.personal.credentials import REFERENCE, holds_credentials
from gumun.corpus.cleaning.settings import Cleaning

Format = Literal[
    "auto",
    "text",
    "jsonl",
    "json",
    "modu",
    "aihub",
    "csv",
    "tsv",
    "parquet",
    "wikiextractor",
    "mediawiki",
    "html",
    "warc",
    "wet",
    "subtitles",
    "datasets",
]
FORMATS: tuple[str, ...] = get_args(Format)

CREDENTIALS_FIX = "write {env:NAME} for each value and set that variable, or use ~/.netrc"


@dataclass(frozen=True)
class Source:
    """Where documents come from, and how to read and clean them."""

    location: str
    format: Format = "auto"
    encoding: str = "utf-8"
    text_field: str | None = None
    max_bytes: int | None = None
    licence: str | None = None
    restricted: bool = False
    sha256: str | None = None
    subset: str | None = None
    split: str = "train"
    document_break: Literal["blank_line", "line", "file"] = "blank_line"
    max_bad_share: float = 0.05
    shard_bytes: int = 2_000_000
    metadata: tuple[str, ...] = ()
    step: str | None = None
    cleaning: Cleaning = field(default_factory=Cleaning)

    def __post_init__(self) -> None:
        require(self.location.strip(), "location is empty; give a path, a glob or a URL")
        is_web = self.location.lower().startswith(("http://", "https://"))
        require(
            not holds_credentials(self.location),
            "location seems to hold credentials, which would be committed to git; "
            + (CREDENTIALS_FIX if is_web else "put them in the environment"),
        )
        require(
            is_web or not REFERENCE.search(self.location),
            "only an http(s) location can have {env:NAME}; write the value itself",
        )
        require(self.format in FORMATS, f"format must be one of {', '.join(FORMATS)}")
        require(
            self.max_bytes is None or self.max_bytes > 0,
            "max_bytes must be above 0; leave it out to read everything",
        )
        require(
            self.sha256 is None or re.fullmatch(r"[0-9a-fA-F]{64}", self.sha256),
            "sha256 must be 64 hexadecimal digits",
        )
        require(1_000 <= self.shard_bytes <= 64_000_000, "shard_bytes must be 1000 to 64000000")
        require_shares(self, "max_bad_share")
        for name in self.metadata:
            require(name.strip(), "metadata holds an empty name; give a column or a field's path")
            require(
                name.strip().lower() not in ("id", "source", "text"),
                f"metadata cannot name {name!r}, which every document has already; leave it out",
            )
            require(self.metadata.count(name) == 1, f"metadata names {name!r} twice; name it once")
        require(
            self.step is None or re.fullmatch(r".+\.py:\w+", self.step),
            "step must name a file and a function in it, such as steps.py:tidy",
        )

    def own_files(self) -> list[str]:
        """The files of the workspace that decide how this source is cleaned."""
        return [*([self.step.rpartition(":")[0]] if self.step else []), *self.cleaning.own_files()]


@dataclass(frozen=True)
class ExecutorSettings:
    """`workers` local processes (0 for every core), or the Dask cluster at `scheduler`."""

    workers: int = 0
    scheduler: str | None = None

    def __post_init__(self) -> None:
        require(self.workers >= 0, "workers must be 0, for every core, or more")
