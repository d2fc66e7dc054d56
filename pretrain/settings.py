"""The settings of each pretraining stage. docs/reference.md explains every one."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from gumun.base.errors import require
from gumun.pretrain.presets import PRESETS, UNUSED, Recipe

# The five special tokens and the 256 bytes.
MIN_PIECES = 261
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class VocabSettings:
    """A vocabulary to train, or with `frozen` the folder of a tokenizer to use as it is."""

    pieces: int = 32_001
    exact: bool = True
    segmented: bool = False
    trainer: Literal["tokenizers", "sentencepiece"] = "tokenizers"
    sample_bytes: int = 200_000_000
    weights: dict[str, float] = field(default_factory=dict)
    frozen: str = "none"
    add_words: bool = False

    def __post_init__(self) -> None:
        require(
            self.pieces > MIN_PIECES,
            f"vocab.pieces must be above {MIN_PIECES}: the special tokens and the bytes",
        )
        require(self.sample_bytes > 0, "vocab.sample_bytes must be above 0")
        require(all(w >= 0 for w in self.weights.values()), "vocab.weights must be 0 or more")


@dataclass(frozen=True, kw_only=True)
class PackSettings:
    """How much of the end of each source is kept out of training, to measure the loss on."""

    held_out_share: float = 0.01
    held_out_tokens: int = 1_000_000

    def __post_init__(self) -> None:
        require(0 < self.held_out_share <= 0.5, "pack.held_out_share must be above 0, up to 0.5")
        require(self.held_out_tokens > 0, "pack.held_out_tokens must be above 0")


def _with_overrides(settings: type[T]) -> type[T]:
    """Give a class an optional field for each of Recipe's that a user may override."""
    for own in fields(Recipe):
        if own.name not in ("objective", "seed"):
            settings.__annotations__[own.name] = Recipe.__annotations__[own.name] | None
            setattr(settings, own.name, None)
    return settings


@dataclass(frozen=True, kw_only=True)
@_with_overrides
class EncoderSettings:
    """A preset, and whatever differs from it: a field left at None keeps the preset's value."""

    preset: str
    start_from: str = "none"
    seed: int = 0

    if TYPE_CHECKING:

        def __getattr__(self, override: str) -> Any: ...

    def __post_init__(self) -> None:
        require(
            self.preset in PRESETS,
            f"there is no preset {self.preset!r}: choose one of {', '.join(PRESETS)}",
        )
        objective, is_new = self.recipe().objective, self.start_from == "none"
        require(not is_new or objective != "mlm", f"the preset {self.preset} needs a start_from")
        for unused in UNUSED[objective] if is_new else ():
            require(getattr(self, unused) is None, f"{self.preset} has no {unused}: remove it")

    def recipe(self) -> Recipe:
        """The preset with these overrides."""
        overrides = {name: value for name, value in asdict(self).items() if value is not None}
        del overrides["preset"], overrides["start_from"]
        return replace(PRESETS[self.preset], **overrides)


@dataclass(frozen=True, kw_only=True)
class VectorSettings:
    """Vectors for morphemes. With no `sources`, they learn from the whole corpus."""

    method: Literal["glove", "neighbours"] = "glove"
    dimensions: int = 300
    window: int = 10
    min_count: int = 5
    max_morphemes: int = 200_000
    epochs: int = 15
    learning_rate: float = 0.05
    saturation: float = 100.0
    sources: tuple[str, ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        counts = ("dimensions", "window", "min_count", "max_morphemes", "epochs")
        for name in (*counts, "learning_rate", "saturation"):
            require(getattr(self, name) > 0, f"the vectors' {name} must be above 0")
        require(self.seed >= 0, "the vectors' seed must be 0 or more")


@dataclass(frozen=True, kw_only=True)
class ComputeSettings:
    """Where training runs. None of it is part of the recipe, so it may change at a resume."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    compile: bool | Literal["auto"] = "auto"
    micro_batch_tokens: int | Literal["auto"] = "auto"
    activation_checkpointing: bool = False
    deterministic: bool = False
    processes: int = 1
    nodes: int = 1
    rendezvous: str = "none"
    launcher: str = ""
    checkpoint_steps: int = 500
    checkpoints_kept: int = 2
    set_aside_gb: float = 50.0

    def __post_init__(self) -> None:
        for name in ("processes", "nodes", "checkpoint_steps"):
            require(getattr(self, name) > 0, f"compute.{name} must be above 0")
        require(
            self.micro_batch_tokens == "auto" or self.micro_batch_tokens > 0,
            "compute.micro_batch_tokens must be above 0, or auto",
        )
        require(self.set_aside_gb >= 0, "compute.set_aside_gb must be 0 or more")
        require(
            self.checkpoints_kept >= 2,
            "compute.checkpoints_kept must be 2 or more, so that a damaged one has a fallback",
        )
        require(
            self.nodes == 1 or (self.rendezvous != "none" and self.launcher),
            "several compute.nodes need a rendezvous (the first node's HOST:PORT), "
            "and a launcher that runs a command on every node (such as srun)",
        )
