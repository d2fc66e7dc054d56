"""A sentence as a spaCy Doc."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from gumun.base.errors import GumunError
from gumun.parsing.word import Links, Word

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab


def to_spacy(links: Links, words: Sequence[Word], vocab: "Vocab | None") -> "Doc":
    """As in spaCy, the root's label is ROOT, and any gap but one space is a token."""
    try:
        from spacy.tokens import Doc
        from spacy.vocab import Vocab
    except ImportError as error:
        raise GumunError("to_spacy needs spaCy; run `pip install spacy`") from error
    gaps = [*(links.gap(*pair) for pair in pairwise(words)), ""]
    places: dict[int, int] = {}
    tokens: list[tuple[str, bool, str, str, str, int, str]] = []
    for word, gap in zip(words, gaps, strict=True):
        places[word.id] = len(tokens)
        tag = "+".join(morpheme.tag for morpheme in word.morphemes)
        head, label = (word.head, word.label) if word.head else (word.id, "ROOT")
        tokens.append((word.form, gap.startswith(" "), word.lemma, word.upos, tag, head, label))
        if rest := gap.removeprefix(" "):
            tokens.append((rest, False, rest, "SPACE", "_SP", word.id, "dep"))
    names = ("words", "spaces", "lemmas", "pos", "tags", "heads", "deps")
    columns = dict(zip(names, map(list, zip(*tokens, strict=True)), strict=True))
    columns["heads"] = [places[head] for head in columns["heads"]]
    return Doc(Vocab() if vocab is None else vocab, **columns)
