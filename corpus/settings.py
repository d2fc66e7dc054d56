"""What a user can set about sources, cleaning and deduplication. The manual explains each field."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from gumun.base.errors import require, require_shares
from gumun.base.personal.credentials import REFERENCE, holds_credentials


class Score(NamedTuple):
    """The setting that is a score's threshold, and the reasons for which that drops a document."""

    setting: str
    reasons: tuple[str, ...]
    is_of_junk: bool = False


# Only a source with `trusted_text` has the last.
SCORES = {
    "characters": Score("min_characters", ("too_short",)),
    "hangul_share": Score("min_hangul_share", ("not_korean",)),
    "symbol_share": Score("max_symbol_share", ("symbols",)),
    "garbled_share": Score("max_garbled_share", ("garbled",)),
    "repeated_share": Score("max_repeated_share", ("repetitive",)),
    "spam_score": Score("max_spam_score", ("gambling_spam", "loan_spam", "adult_spam"), True),
    "keyword_share": Score("max_keyword_share", ("keyword_stuffing",), True),
    "inflected_share": Score("min_inflected_share", ("list",), True),
    "order_score": Score("min_order_score", ("spun",), True),
    "surprise": Score("max_surprise", ("untrusted",)),
}
# The column of each in a shard.
SCORE_COLUMNS = {name: f"quality_{name}" for name in SCORES}
# All that `skip` can name: the rules that rewrite, the masks, and the reasons for dropping.
RULES = (
    *("statute_note", "empty_heading", "markup", "box_table", "empty_brackets", "scrap", "formula"),
    *("copyright", "affiliate", "byline", "signature", "boilerplate", "repeated_line", "lead_in"),
    *("mask.resident", "mask.phone", "mask.card", "mask.account", "mask.email"),
    *("mask.address", "mask.messenger"),
    *(reason for score in SCORES.values() for reason in score.reasons),
)
# The least that is looked for inside a document. Unrelated texts share shorter runs of letters.
SHORTEST_OVERLAP = 15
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
    "hwp",
    "hwpx",
    "docx",
    "pdf",
    "xlsx",
    "datasets",
]
FORMATS: tuple[str, ...] = get_args(Format)

CREDENTIALS_FIX = "write {env:NAME} for each value and set that variable, or use ~/.netrc"


@dataclass(frozen=True)
class Cleaning:
    """When a source's documents are dropped, and which rules rewrite them."""

    min_characters: int = 1
    min_hangul_share: float = 0.1
    max_symbol_share: float = 0.8
    max_repeated_share: float = 0.8
    max_garbled_share: float = 0.01
    strip_markup: bool = True
    drop_boilerplate: bool = True
    mask_personal_data: bool = True
    skip: tuple[str, ...] = ()
    drop_junk: bool = True
    max_spam_score: float = 5.0
    max_keyword_share: float = 0.2
    min_inflected_share: float = 0.2
    min_order_score: float | None = None
    trusted_text: str | None = None
    max_surprise: float = 1.4

    def __post_init__(self) -> None:
        require(self.min_characters >= 1, "min_characters must be at least 1")
        require_shares(self, "min_hangul_share", "max_symbol_share", "max_repeated_share")
        require_shares(self, "max_garbled_share", "max_keyword_share", "min_inflected_share")
        require(self.max_spam_score > 0, "max_spam_score must be above 0")
        require(self.max_surprise > 0, "max_surprise must be above 0")
        for name in self.skip:
            require(name in RULES, f"skip: no rule is named {name}; choose from {', '.join(RULES)}")

    @property
    def unmasked(self) -> tuple[str, ...]:
        """The masks that are turned off."""
        masks = (name for name in RULES if name.startswith("mask."))
        return tuple(name for name in masks if name in self.skip or not self.mask_personal_data)

    def threshold(self, score: str) -> float | None:
        """The limit on one of SCORES, or None where that score drops nothing."""
        setting, reasons, is_of_junk = SCORES[score]
        is_off = (is_of_junk and not self.drop_junk) or set(reasons) <= set(self.skip)
        return None if is_off else getattr(self, setting)

    def own_files(self) -> list[str]:
        """The files of the workspace that these settings name."""
        return [self.trusted_text] if self.trusted_text else []

    def resolved(self) -> "Cleaning":
        """A copy whose paths hold in any working folder. Call it from the workspace."""
        path = self.trusted_text and str(Path(self.trusted_text).absolute())
        return replace(self, trusted_text=path)


@dataclass(frozen=True)
class Benchmark:
    """A file or folder of test items. Without `text_field`, every field of a record is one."""

    location: str
    encoding: str = "utf-8"
    text_field: str | None = None

    def __post_init__(self) -> None:
        require(
            self.location.strip() and "://" not in self.location,
            "a benchmark must be a file or a folder; download it, and give its path",
        )


@dataclass(frozen=True)
class DedupSettings:
    """Two documents are near copies when `similarity` of their character 5-grams is the same.

    A line goes when `repeated_lines` distinct documents have it; 0 keeps every line.
    """

    near_copies: bool = True
    similarity: float = 0.75
    repeated_lines: int = 10
    repeated_lines_by_source: dict[str, int] = field(default_factory=dict)
    benchmarks: tuple[str | Benchmark, ...] = ()
    benchmark_overlap: int = 30

    def __post_init__(self) -> None:
        require(0.6 <= self.similarity <= 1, "similarity must be from 0.6 to 1")
        thresholds = [self.repeated_lines, *self.repeated_lines_by_source.values()]
        require(
            all(documents == 0 or documents >= 2 for documents in thresholds),
            "repeated_lines is a number of documents: 2 or more, or 0 to keep every line",
        )
        require(
            SHORTEST_OVERLAP <= self.benchmark_overlap <= 100,
            f"benchmark_overlap must be from {SHORTEST_OVERLAP} to 100 letters",
        )
        self.named_benchmarks()

    def line_threshold(self, source: str) -> int:
        return self.repeated_lines_by_source.get(source, self.repeated_lines)

    def named_benchmarks(self) -> list[Benchmark]:
        return [Benchmark(one) if isinstance(one, str) else one for one in self.benchmarks]

    def own_files(self) -> list[str]:
        """The files and folders of the workspace that these settings name."""
        return [benchmark.location for benchmark in self.named_benchmarks()]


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
    document_break: Literal["auto", "blank_line", "line", "file"] = "auto"
    max_bad_share: float = 0.05
    shard_bytes: int = 2_000_000
    metadata: tuple[str, ...] = ()
    step: str | None = None
    cleaning: Cleaning = field(default_factory=Cleaning)
    url_field: str | None = None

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
                name.strip().lower() not in ("id", "source", "text", *SCORE_COLUMNS.values()),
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
