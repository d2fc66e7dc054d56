"""The settings of treebanks and parsers. docs/reference.md explains every one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from gumun.base.errors import require, require_shares

Slot = Literal["content", "functional", "first", "inner", "opening", "closing"]
Scorer = Literal["biaffine", "bilinear", "specific-abstraction", "non-autoregressive", "pointer"]
Loss = Literal["mgp", "ce", "hinge", "crf"]
Decoder = Literal["head-final", "beam", "spanning"]
INPUTS = ("encoder", "vectors", "silver")


@dataclass(frozen=True, kw_only=True)
class TreebankSettings:
    """Files or folders of trees. A side that is `none` is drawn from `train`."""

    train: str
    dev: str = "none"
    test: str = "none"
    encoding: str = "utf-8"
    licence: str | None = None
    restricted: bool = False
    auxiliaries: bool = True
    dev_share: float = 0.1
    test_share: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("dev_share", "test_share"):
            require(0 < getattr(self, name) < 0.5, f"{name} must be above 0 and below 0.5")


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """What describes an eojeol besides an encoder and vectors. A width of 0 leaves it out."""

    morpheme_width: int = 0
    tag_width: int = 0
    character_width: int = 0
    slots: tuple[Slot, ...] = ("content", "functional")
    analysis: Literal["predicted", "gold"] = "predicted"
    reranker: bool = True
    encoder_depth: int | None = None
    encoder_layers: int = 1
    freeze: Literal["nothing", "embeddings", "encoder"] = "nothing"
    morpheme_dropout: float = 0.2

    def __post_init__(self) -> None:
        _require_at_least(0, self, "morpheme_width", "tag_width", "character_width")
        _require_at_least(1, self, "encoder_layers")
        require(
            self.encoder_depth is None or self.encoder_depth > 0, "encoder_depth must be above 0"
        )
        _require_below_one(self, "morpheme_dropout")
        require(self.slots, "slots must name at least one morpheme of the eojeol")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """What turns eojeol features into scores of arcs and labels."""

    scorer: Scorer = "biaffine"
    projection_width: int = 0
    lstm_layers: int = 0
    lstm_width: int = 256
    arc_width: int = 256
    label_width: int = 128
    transformer_layers: int = 6
    attention_heads: int = 8
    dropout: float = 0.33
    transformer_dropout: float = 0.1
    distances: bool = False
    decoder_input: Literal["states", "features"] = "states"

    def __post_init__(self) -> None:
        _require_at_least(0, self, "projection_width", "lstm_layers")
        _require_at_least(1, self, "lstm_width", "arc_width", "label_width")
        _require_at_least(1, self, "transformer_layers", "attention_heads")
        _require_below_one(self, "dropout", "transformer_dropout")
        require(
            self.scorer != "pointer" or self.lstm_layers,
            "the pointer network reads a BiLSTM: set lstm_layers to 1 or more",
        )
        require(
            self.scorer not in ("specific-abstraction", "non-autoregressive")
            or self.arc_width % self.attention_heads == 0,
            "arc_width must be a multiple of attention_heads",
        )


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The loss, the optimiser, and when to stop."""

    loss: Loss | Literal["auto"] = "mgp"
    margin: float = 1.0
    mgp_steps: int = 0
    mask_leftward: bool = True
    epochs: int = 40
    most_steps: int | None = None
    patience: int = 10
    stop_on: Literal["las", "loss", "never"] = "las"
    batch: int = 32
    learning_rate: float = 2e-3
    encoder_learning_rate: float = 5e-5
    betas: tuple[float, float] = (0.9, 0.9)
    clip: float = 5.0
    schedule: Literal["linear", "plateau"] = "linear"
    averaging: float = 0.0
    gold_repeats: int = 1
    soft_targets: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        _require_at_least(1, self, "patience", "batch")
        _require_at_least(0, self, "epochs", "mgp_steps", "gold_repeats", "seed")
        _require_below_one(self, "averaging")
        require(self.most_steps is None or self.most_steps > 0, "most_steps must be above 0")
        for name in ("margin", "learning_rate", "encoder_learning_rate", "clip"):
            require(getattr(self, name) > 0, f"{name} must be above 0")
        require(all(0 <= beta < 1 for beta in self.betas), "betas must be from 0 to below 1")
        require(
            not self.soft_targets or self.loss in ("auto", "mgp", "crf"),
            "soft_targets needs the loss mgp or crf",
        )


@dataclass(frozen=True, kw_only=True)
class ParserSettings:
    """Eojeol features × scorer × loss × decoder. The INPUTS are folders, or `none`.

    `start_from` is one too. That parser's features and network are then this one's.
    """

    encoder: str = "none"
    vectors: str = "none"
    silver: str = "none"
    start_from: str = "none"
    features: FeatureSettings = field(default_factory=FeatureSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    decoder: Decoder | Literal["auto"] = "auto"
    beam: int = 10

    def __post_init__(self) -> None:
        _require_at_least(1, self, "beam")
        features = self.features
        require(
            {self.encoder, self.vectors, self.start_from} != {"none"}
            or features.morpheme_width + features.tag_width + features.character_width,
            "a parser needs an encoder, vectors, or one of the features' widths above 0",
        )
        require(
            self.training.epochs or self.start_from != "none",
            "epochs must be 1 or more, unless the parser has a start_from",
        )
        require(
            self.training.gold_repeats or self.silver != "none",
            "gold_repeats must be 1 or more, unless the parser has silver trees",
        )
        require(
            self.training.loss != "crf" or self.decoder != "spanning",
            "the crf loss is over head-final trees: choose another loss or decoder",
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "ParserSettings":
        """The inverse of `asdict`. A setting newer than the file gets the value of that time."""
        sections = {
            "features": FeatureSettings(**{"reranker": False} | saved["features"]),
            "network": NetworkSettings(**saved["network"]),
            "training": TrainingSettings(**saved["training"]),
        }
        return cls(**{**saved, **sections})


@dataclass(frozen=True, kw_only=True)
class SilverSettings:
    """Corpus text for a `teacher` to parse. `sentences` is a total, or a count by source."""

    teacher: str
    sentences: int | dict[str, int]
    min_eojeols: int = 3
    max_eojeols: int = 40
    min_confidence: float = 0.0
    int8: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        _require_at_least(1, self, "min_eojeols")
        _require_at_least(self.min_eojeols, self, "max_eojeols")
        _require_below_one(self, "min_confidence")
        counts = [self.sentences] if isinstance(self.sentences, int) else self.sentences.values()
        require(min(counts, default=0) > 0, "ask for 1 or more of each source")

    @property
    def sources(self) -> list[str]:
        """The sources that `sentences` names. An empty list means all."""
        return [] if isinstance(self.sentences, int) else list(self.sentences)


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    """The export of a `parser` fails unless this share of dev arcs stays the same."""

    parser: str
    min_agreement: float = 0.98

    def __post_init__(self) -> None:
        require_shares(self, "min_agreement")


def _require_at_least(least: int, settings: object, *names: str) -> None:
    for name in names:
        require(getattr(settings, name) >= least, f"{name} must be {least} or more")


def _require_below_one(settings: object, *names: str) -> None:
    for name in names:
        require(0 <= getattr(settings, name) < 1, f"{name} must be from 0 to below 1")
