"""params.yaml, validated into the frozen settings that the libraries take."""

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    WrapValidator,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gumun.base.atomic import write_atomically
from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.errors import GumunError, require
from gumun.base.files import read_lines
from gumun.corpus.settings import DedupSettings, ExecutorSettings, Source
from gumun.flows.config import layout
from gumun.flows.config.params_snapshot import params_in_force
from gumun.flows.config.settings import (
    SCHEDULED_FLOWS,
    Download,
    Name,
    Probe,
    RefreshSettings,
    ReleaseSettings,
    ScheduleSettings,
)
from gumun.flows.config.stages import STAGES
from gumun.flows.config.validation import explain_mistake
from gumun.parsing.settings import (
    ExportSettings,
    ParserSettings,
    SilverSettings,
    TreebankSettings,
)
from gumun.pretrain.settings import (
    ComputeSettings,
    EncoderSettings,
    PackSettings,
    VectorSettings,
    VocabSettings,
)

PARSER_INPUTS = STAGES["train"].edges


def _locate(value: object, validate: Callable[[object], object]) -> object:
    """Let pydantic say in which section a setting's own check failed."""
    try:
        return validate(value)
    except GumunError as error:
        raise ValueError(error) from error


T = TypeVar("T")
Section = Annotated[T, WrapValidator(_locate)]


class Params(BaseModel):
    """Every section of params.yaml. The docs' reference explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: Literal[1]
    sources: dict[Name, Section[Source]] = {}
    downloads: dict[Name, Section[Download]] = {}
    treebank: Section[TreebankSettings] | None = None
    held_out: str = "none"
    dictionary: str = "none"
    analyze: bool = False
    dedup: Section[DedupSettings] = DedupSettings()
    vocab: Section[VocabSettings] = VocabSettings()
    pack: Section[PackSettings] = PackSettings()
    encoders: dict[Name, Section[EncoderSettings]] = {}
    probe: Section[Probe] | None = None
    vectors: dict[Name, Section[VectorSettings]] = {}
    parsers: dict[Name, Section[ParserSettings]] = {}
    silver: dict[Name, Section[SilverSettings]] = {}
    exports: dict[Name, Section[ExportSettings]] = {}
    select: str = "best"
    compute: Section[ComputeSettings] = ComputeSettings()
    executor: Section[ExecutorSettings] = ExecutorSettings()
    refresh: Section[RefreshSettings] = RefreshSettings()
    schedule: Section[ScheduleSettings] = ScheduleSettings()
    release: Section[ReleaseSettings] = ReleaseSettings()
    # A home for YAML anchors. They are checked where they are used.
    anchors: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _hold_out_the_treebank(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        if keys.get("held_out", str(layout.HELD_OUT)) != str(layout.HELD_OUT):
            return keys
        return {**keys, "held_out": str(layout.HELD_OUT if keys.get("treebank") else layout.NONE)}

    def scheduled_flows(self) -> tuple[str, ...]:
        return SCHEDULED_FLOWS if self.releases else ("refresh",)

    @property
    def is_corpus_alone(self) -> bool:
        return not (self.treebank or self.parsers or self.encoders or self.vectors or self.probe)

    @property
    def analyzes(self) -> bool:
        return bool(self.sources) and (self.analyze or not self.is_corpus_alone)

    @property
    def packs(self) -> bool:
        return bool(self.sources and (self.treebank or self.encoders or self.vectors))

    @property
    def releases(self) -> bool:
        """A parser if it trains any, and else an encoder."""
        return bool(self.parsers or self.encoders)

    @property
    def draws(self) -> bool:
        """Whether the probe has sentences of the corpus, which pretraining must not see."""
        return bool(self.probe and self.probe.sentences)

    @property
    def starts_from_bundled(self) -> bool:
        return any(Path(parser.start_from) == layout.BUNDLED for parser in self.parsers.values())

    def user_dictionary(self) -> UserDictionary:
        return (
            UserDictionary.read(path)
            if (path := layout.optional_path(self.dictionary))
            else NO_WORDS
        )

    def treebank_settings(self) -> TreebankSettings:
        if not self.treebank:
            raise GumunError(
                f"{layout.PARAMS} has no treebank; add one, as `treebank: {{train: PATH}}`"
            )
        return self.treebank

    def probe_settings(self) -> Probe:
        if not self.probe:
            raise GumunError(
                f"{layout.PARAMS} has no probe; add one, as `probe: {{encoders: {{NAME: PATH}}}}`"
            )
        return self.probe


def load_params(path: Path | None = None) -> Params:
    """Read and validate the params of the workspace."""
    return _validated(*_read_text(path))


@lru_cache(maxsize=1)
def _validated(text: str, path: Path) -> Params:
    return validate_params(_parse(text, path))


def edit_params(edit: Callable[[Any], object]) -> None:
    """Change params.yaml and, in a flow, the copy that it runs on."""
    for path in {layout.PARAMS, params_in_force()}:
        edit(document := read_document(path))
        write_document(document, path)


def read_document(path: Path | None = None) -> Any:
    """The YAML as it is written, with its comments, for `write_document` to save again."""
    return _parse(*_read_text(path))


def _read_text(path: Path | None) -> tuple[str, Path]:
    path = path or params_in_force()
    require(path.is_file(), f"there is no {path} here: go to a workspace, or run `gumun init`")
    return "\n".join(read_lines(path)), path


def _parse(text: str, path: Path) -> Any:
    try:
        return YAML().load(text)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}" if mark else ""
        raise GumunError(f"{path}{line}: {str(problem).splitlines()[0]}; fix the YAML") from error


def write_document(document: Any, path: Path = layout.PARAMS) -> None:
    """Save what `read_document` gave, if it is still valid."""
    validate_params(document)
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.dump(document, text)
    write_atomically(path, text.getvalue().encode())


def validate_params(document: Any) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        raise GumunError(f"{layout.PARAMS}: {explain_mistake(error, Params)}") from error
