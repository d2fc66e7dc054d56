"""What an encoder is and how it is trained, and the named recipes to start from."""

from dataclasses import dataclass, field, replace
from typing import Literal

from gumun.base.errors import require, require_shares

Masking = Literal["spans", "tokens"]
# The settings that mean nothing to an objective.
UNUSED = {
    "albert": ("generator_width",),
    "electra": ("layer_groups", "order_weight"),
    "mlm": ("generator_width", "layer_groups", "order_weight"),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything but the data that decides an encoder's weights. See docs/reference.md."""

    # `mlm` is masked language modelling alone, for a continued encoder of any other kind.
    objective: Literal["albert", "electra", "mlm"]

    embedding_width: int = 128
    hidden_width: int
    layers: int
    heads: int
    layer_groups: int = 1
    generator_width: int = 64
    dropout: float = 0.0
    initialization: Literal["stock", "local", "segments"] = "stock"

    masking: Masking
    mask_share: float = 0.15
    rivals: int = 0
    order_weight: float = 1.0
    weights: dict[str, float] = field(default_factory=dict)

    steps: int
    batch: int
    length: int
    learning_rate: float
    embedding_rate_share: float = 1.0
    bias_rate_share: float = 1.0
    warmup_share: float
    betas: tuple[float, float] = (0.9, 0.999)
    long_share: float = 0.0
    long_length: int = 512
    long_learning_rate: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        widths = ("embedding_width", "hidden_width", "generator_width")
        for name in (*widths, "layers", "heads", "layer_groups", "batch", "learning_rate"):
            require(getattr(self, name) > 0, f"an encoder's {name} must be above 0")
        for name in ("steps", "seed", "rivals", "order_weight"):
            require(getattr(self, name) >= 0, f"an encoder's {name} must be 0 or more")
        for name in ("length", "long_length"):
            require(getattr(self, name) >= 16, f"an encoder's {name} must be 16 or more")
        for name in ("dropout", "warmup_share", "long_share"):
            require(0 <= getattr(self, name) < 1, f"an encoder's {name} must be from 0 to below 1")
        require(0 < self.mask_share <= 0.8, "an encoder's mask_share must be above 0, up to 0.8")
        require(all(0 <= beta < 1 for beta in self.betas), "betas must be from 0 to below 1")
        require_shares(self, "embedding_rate_share", "bias_rate_share")
        require(
            self.initialization != "segments" or (self.objective == "albert" and self.heads > 2),
            "initialization: segments is for an ALBERT with 3 or more heads; use local",
        )
        require(all(w >= 0 for w in self.weights.values()), "a source's weight must be 0 or more")
        require(
            self.long_learning_rate is None or self.long_learning_rate > 0,
            "an encoder's long_learning_rate must be above 0",
        )
        require(
            self.hidden_width % self.heads == 0,
            f"hidden_width {self.hidden_width} must be a multiple of heads ({self.heads})",
        )
        require(
            self.layers % self.layer_groups == 0,
            f"layers {self.layers} must be a multiple of layer_groups ({self.layer_groups})",
        )

    @property
    def longest_length(self) -> int:
        has_long = round(self.long_share * self.steps)
        return max(self.length, self.long_length) if has_long else self.length


_ALBERT_BASE = Recipe(
    objective="albert",
    hidden_width=768,
    layers=12,
    heads=12,
    masking="spans",
    steps=125_000,
    batch=4096,
    length=512,
    learning_rate=0.00176,
    warmup_share=0.025,
)
_ELECTRA_SMALL = Recipe(
    objective="electra",
    hidden_width=256,
    layers=12,
    heads=4,
    generator_width=64,
    dropout=0.1,
    masking="tokens",
    steps=1_000_000,
    batch=128,
    length=128,
    learning_rate=0.001,
    warmup_share=0.01,
)
_ALBERT_MINI = Recipe(
    objective="albert",
    hidden_width=192,
    layers=4,
    heads=6,
    initialization="local",
    masking="tokens",
    mask_share=0.25,
    steps=2000,
    batch=32,
    length=64,
    learning_rate=0.008,
    warmup_share=0.05,
    betas=(0.9, 0.98),
)
_ALBERT_TINY = replace(
    _ALBERT_MINI, embedding_width=64, hidden_width=64, layers=2, heads=2, steps=150, batch=16
)

PRESETS = {
    "albert-base": _ALBERT_BASE,
    "albert-large": replace(_ALBERT_BASE, hidden_width=1024, layers=24, heads=16),
    "electra-small": _ELECTRA_SMALL,
    # NVIDIA's LAMB recipe: 10,000 steps at length 128, then 933 at 512.
    "electra-base": replace(
        _ELECTRA_SMALL,
        embedding_width=768,
        hidden_width=768,
        heads=12,
        generator_width=256,
        steps=10_933,
        batch=67_584,
        learning_rate=0.006,
        warmup_share=0.2,
        betas=(0.878, 0.974),
        long_share=933 / 10_933,
        long_learning_rate=0.004,
    ),
    "albert-mini": _ALBERT_MINI,
    "electra-mini": replace(_ALBERT_MINI, objective="electra", learning_rate=0.003),
    # On a CPU, time goes to arithmetic and not to weights, so sharing layers saves none.
    "albert-slim": replace(
        _ALBERT_MINI,
        hidden_width=128,
        heads=4,
        layer_groups=4,
        mask_share=0.3,
        rivals=1536,
        order_weight=0.1,
        steps=4500,
        learning_rate=0.007,
        embedding_rate_share=0.4,
    ),
    "albert-tiny": _ALBERT_TINY,
    "electra-tiny": replace(
        _ALBERT_TINY, objective="electra", generator_width=32, steps=100, learning_rate=0.003
    ),
    # The encoder in start_from decides the objective and the shape. Few of a large vocabulary's
    # pieces get a gradient, and LAMB would spend the whole matrix's step on those. It does not
    # scale a bias's step, which at the full rate is ten times that of a matrix's element.
    "continued": replace(
        _ELECTRA_SMALL,
        objective="mlm",
        steps=2000,
        batch=32,
        learning_rate=0.0005,
        embedding_rate_share=0.5,
        bias_rate_share=0.05,
        warmup_share=0.06,
        betas=(0.9, 0.98),
    ),
}
