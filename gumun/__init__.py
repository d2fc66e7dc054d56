"""Korean text in; a pretrained encoder and a dependency parser out.

These names, and the three Prefect flows, are gumun's whole public Python interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gumun.base.errors import GumunError
    from gumun.base.morphemes import Morpheme
    from gumun.parser import Parser, segment
    from gumun.parsing.results import Predicate, Sentence, Span, Word
    from gumun.pickles import Unpickler

__all__ = [
    "GumunError",
    "Morpheme",
    "Parser",
    "Predicate",
    "Sentence",
    "Span",
    "Unpickler",
    "Word",
    "segment",
]

_MODULES = {
    "GumunError": "base.errors",
    "Morpheme": "base.morphemes",
    "Parser": "parser",
    "Predicate": "parsing.results",
    "Sentence": "parsing.results",
    "Span": "parsing.results",
    "Unpickler": "pickles",
    "Word": "parsing.results",
    "segment": "parser",
}


def __getattr__(name: str) -> Any:
    """Import on first use: every module passes through here, and few need MeCab or a runtime."""
    if name not in _MODULES:
        raise AttributeError(f"module 'gumun' has no attribute {name!r}")
    return getattr(import_module(f"gumun.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
