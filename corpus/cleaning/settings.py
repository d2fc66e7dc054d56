"""What a user can set about cleaning. docs/cleaning.md explains each field."""

from dataclasses import dataclass, replace
from pathlib import Path

from gumun.base.errors import require, require_shares

# All that `skip` can name: the rules that rewrite, the masks, and the reasons for dropping.
RULES = (
    *("statute_note", "empty_heading", "markup", "box_table", "empty_brackets", "scrap", "formula"),
    *("copyright", "affiliate", "byline", "boilerplate", "repeated_line", "lead_in"),
    *("mask.resident", "mask.phone", "mask.card", "mask.account", "mask.email"),
    *("mask.address", "mask.messenger"),
    *("too_short", "garbled", "not_korean", "symbols", "repetitive"),
    *("gambling_spam", "loan_spam", "adult_spam", "keyword_stuffing", "list", "spun", "untrusted"),
)


@dataclass(frozen=True)
class Cleaning:
    """When a source's documents are dropped, and which rules rewrite them."""

    min_characters: int = 2
    min_hangul_share: float = 0.25
    max_symbol_share: float = 0.5
    max_repeated_share: float = 0.7
    max_garbled_share: float = 0.01
    strip_markup: bool = True
    drop_boilerplate: bool = True
    mask_personal_data: bool = True
    skip: tuple[str, ...] = ()
    drop_junk: bool = False
    max_spam_score: float = 5.0
    max_keyword_share: float = 0.2
    min_inflected_share: float = 0.2
    min_order_score: float = -0.1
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

    def own_files(self) -> list[str]:
        """The files of the workspace that these settings name."""
        return [self.trusted_text] if self.trusted_text else []

    def resolved(self) -> "Cleaning":
        """A copy whose paths hold in any working folder. Call it from the workspace."""
        path = self.trusted_text and str(Path(self.trusted_text).absolute())
        return replace(self, trusted_text=path)
