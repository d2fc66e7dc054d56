"""What parsing a user's text returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from gumun.parsing import interop
from gumun.parsing.grammar.arguments import find_predicates
from gumun.parsing.grammar.noun_phrases import find_noun_phrases
from gumun.parsing.grammar.predicate import Predicate
from gumun.parsing.word import Links, Row, Span, Word

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

__all__ = ["Predicate", "Sentence", "Span", "Word"]


class _Words:
    """A descriptor that stores plain rows, and makes `Word`s of them on first access."""

    def __set__(self, sentence: "Sentence", rows: Iterable[Row]) -> None:
        vars(sentence)["words"] = tuple(rows)

    def __get__(self, sentence: "Sentence | None", owner: type) -> tuple[Word, ...]:
        if sentence is None:
            raise AttributeError("words")  # So the field has no default.
        return sentence._linked


@dataclass(frozen=True)
class Sentence:
    """A parsed sentence. `print` draws it in a terminal, and a notebook draws it with arcs."""

    text: str
    words: tuple[Word, ...] = cast(Any, _Words())

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    @property
    def root(self) -> Word:
        return self.words[self._links.children[0][0] - 1]

    @property
    def confidence(self) -> float:
        """The mean of its words' confidences: the expected share of correct heads."""
        return sum(row[-1] for row in self._links.rows) / len(self._links.rows)

    @cached_property
    def noun_phrases(self) -> tuple[Span, ...]:
        """Each noun with the modifiers just before it, but no clause or conjunct. None overlap."""
        return find_noun_phrases(self._links, self.words)

    @cached_property
    def predicates(self) -> tuple[Predicate, ...]:
        """The predicate of each clause, in order."""
        return find_predicates(self._links, self.words)

    @property
    def main_predicate(self) -> Predicate | None:
        """The last one that modifies no noun, even if ㅋㅋ or an afterthought is the root."""
        return next((one for one in reversed(self.predicates) if not one.modifies), None)

    def to_dict(self) -> dict[str, Any]:
        """What `json.dumps` takes, and `gumun parse` writes as JSON."""
        return interop.to_dict(self.text, self.words)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Sentence":
        return cls(*interop.from_dict(stored))

    def to_conllu(self, *, sent_id: str | None = None, space_after: bool = True) -> str:
        """With the blank line that ends it, so that several can be joined."""
        return interop.to_conllu(self._links, self.words, sent_id, space_after)

    @classmethod
    def from_conllu(cls, text: str) -> list["Sentence"]:
        """Every sentence of a CoNLL-U file's text, ours or a treebank's."""
        return [cls(*parts) for parts in interop.from_conllu(text)]

    def to_spacy(self, vocab: "Vocab | None" = None) -> "Doc":
        """A Doc of the same text, with lemmas, tags and arcs. Needs spaCy, but no spaCy model."""
        return interop.to_spacy(self._links, self.words, vocab)

    def __str__(self) -> str:
        from gumun.parsing.display import draw_tree  # wcwidth is slow to import.

        return draw_tree(self.words)

    def _repr_svg_(self) -> str:
        from gumun.parsing.display import draw_arcs

        return draw_arcs(self.words)

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text, "words": self._links.rows}

    @cached_property
    def _links(self) -> Links:
        return Links(self.text, tuple(map(tuple, vars(self)["words"])))

    @cached_property
    def _linked(self) -> tuple[Word, ...]:
        return self._links.words()
