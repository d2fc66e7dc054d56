"""Korean text in; a pretrained encoder and a dependency parser out.

These names are gumun's whole public Python interface.
"""

from typing import TYPE_CHECKING, Any

from corpus.errors import GumunError
from corpus.morphemes import Morpheme
from parsing.results import Sentence, Word

if TYPE_CHECKING:
    from gumun.parser import Parser

__all__ = ["GumunError", "Morpheme", "Parser", "Sentence", "Word"]


def __getattr__(name: str) -> Any:
    """Load the runtime on first use, so that the other commands start without it."""
    if name != "Parser":
        raise AttributeError(f"module 'gumun' has no attribute {name!r}")
    from gumun.parser import Parser

    return Parser
