"""releases.json: the current release, and the verdict on every candidate."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from gumun.base.atomic import write_atomically
from gumun.base.errors import require
from gumun.corpus.audit.diff import Sketch
from gumun.flows.config import layout
from gumun.flows.system.metrics import read_json

# Format 1 has no `probed`, and no verdict on an encoder.
FORMAT = 2


@dataclass(frozen=True)
class Probed:
    """An encoder's `score`, and that of its shape untrained. Those of one `key` share items."""

    score: float
    random: float
    key: str


@dataclass(frozen=True, kw_only=True)
class _Verdict:
    """Without a `tag`, it was held back. `rival` was the release then."""

    date: str
    digest: str
    tag: str | None
    rival: str | None
    probed: dict[str, Probed] = field(default_factory=dict)

    def _outcome(self, name: str) -> str:
        return f"released {name} as {self.tag}" if self.tag else f"held back {name}"


@dataclass(frozen=True, kw_only=True)
class ParserVerdict(_Verdict):
    """`las` and `rival_las` are on the same dev `sentences`.

    One that was held back has no `rival_las` if the rival had been trained on all of them.
    """

    parser: str
    las: float
    rival_las: float | None
    sentences: int

    @property
    def summary(self) -> str:
        return f"{self.parser}, dev LAS {self.las}"

    def __str__(self) -> str:
        said = f"{self._outcome(self.parser)}: dev LAS {self.las}"
        if self.rival_las is not None:
            return f"{said} against {self.rival_las} for {self.rival}"
        if self.tag:
            return said
        return (
            f"{said}, which cannot be compared, as {self.rival} was trained on every dev sentence; "
            "put others in treebank.dev"
        )


@dataclass(frozen=True, kw_only=True)
class EncoderVerdict(_Verdict):
    """`score` and `rival_score` are on the same items. The lead's 95% `interval` is in points."""

    encoder: str
    score: float
    rival_score: float | None = None
    interval: list[float] | None = None

    @property
    def summary(self) -> str:
        return f"{self.encoder}, probe {self.score}"

    def __str__(self) -> str:
        said = f"{self._outcome(self.encoder)}: probe {self.score}"
        if not self.interval:
            return said
        lead = "{:+.2f} to {:+.2f}".format(*self.interval)
        return f"{said} against {self.rival_score} for {self.rival} (a lead of {lead})"


Verdict = ParserVerdict | EncoderVerdict


@dataclass
class Ledger:
    """`recipe` and `corpus` describe what the last candidate was trained from."""

    current: str | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    recipe: str | None = None
    corpus: Sketch = field(default_factory=dict)

    @classmethod
    def read(cls) -> "Ledger":
        if not layout.RELEASES.exists():
            return cls()
        saved = read_json(layout.RELEASES)
        require(saved.pop("format") <= FORMAT, f"a later gumun wrote {layout.RELEASES}; upgrade")
        return cls(**saved | {"verdicts": list(map(_verdict, saved["verdicts"]))})

    def write(self) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)
        write_atomically(layout.RELEASES, f"{text}\n".encode())


def _verdict(saved: dict[str, Any]) -> Verdict:
    saved["probed"] = {name: Probed(**one) for name, one in saved.get("probed", {}).items()}
    return ParserVerdict(**saved) if "parser" in saved else EncoderVerdict(**saved)
