"""Open pickles that name classes by the first release's modules."""

import pickle
from typing import Any

_MOVED = {"parsing.results": "gumun.parsing.results", "corpus.morphemes": "gumun.base.morphemes"}


class Unpickler(pickle.Unpickler):
    """`pickle.Unpickler`, which also finds the sentences, words and morphemes of the first release.

    Those were in top-level modules, whose names an install now leaves free for the user's own.
    """

    def find_class(self, module: str, name: str) -> Any:
        ours = name in ("Sentence", "Word", "Morpheme")
        return super().find_class(_MOVED.get(module, module) if ours else module, name)
