"""A parsed eojeol and a span of them, as sentences hold them and drawings show them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat
from typing import NamedTuple, cast

from gumun.base.errors import GumunError
from gumun.base.morphemes import Morpheme
from gumun.base.offsets import morpheme_spans
from gumun.base.text import normalize
from gumun.parsing.morphology import lemmas
from gumun.parsing.morphology.tags import upos

Row = tuple[int, str, int, int, tuple[Morpheme, ...], int, str, float]


class _Fields(NamedTuple):
    id: int
    form: str
    start: int
    end: int
    morphemes: tuple[Morpheme, ...]
    head: int
    label: str
    confidence: float


class Word(_Fields):
    """One eojeol. `form` is `text[start:end]` of the text that was given.

    `id` and `head` count from 1 within the sentence, and the root's head is 0. `confidence` is
    the probability that the head is right.
    """

    _links = cast("Links | None", None)  # Not annotated, or libraries would take it for a field.

    @property
    def lemma(self) -> str:
        """The dictionary form: 읽다 for 읽었다, 학생이다 for 학생입니다, 배우 for 배우들이."""
        return lemmas.lemma(self.form, self._as_parsed)

    @property
    def content(self) -> str:
        """Without particles, endings, the copula and outer marks: 읽, 학생, 배우들."""
        return lemmas.content(self.form, self._as_parsed)

    @property
    def upos(self) -> str:
        """The universal part of speech, such as NOUN."""
        return upos(self.morphemes)

    @property
    def morpheme_spans(self) -> tuple[tuple[int, int], ...]:
        """Each morpheme's start and end in the given text. Those of one syllable share it."""
        spans = morpheme_spans(self.form, self.morphemes)
        return tuple((self.start + start, self.start + end) for start, end in spans)

    @property
    def parent(self) -> "Word | None":
        """The word that `head` numbers."""
        return self._tree.word(self.head) if self.head else None

    @property
    def children(self) -> tuple["Word", ...]:
        return tuple(map(self._tree.word, self._tree.children[self.id]))

    @property
    def subtree(self) -> "Span":
        """This word with all the words under it."""
        return self._tree.span(self._tree.under(self.id), self.id)

    @property
    def _as_parsed(self) -> Sequence[Morpheme]:
        return lemmas.as_parsed(self.form, self.morphemes, self.label)

    @property
    def _tree(self) -> "Links":
        if self._links is None:
            raise GumunError(
                f"the word {self.form!r} is in no tree; take it from a Sentence's words"
            )
        return self._links


@dataclass(frozen=True)
class Links:
    """The tree that a sentence's words share. It holds only rows, to avoid reference cycles."""

    text: str
    rows: tuple[Row, ...]

    def word(self, id: int) -> Word:
        word = tuple.__new__(Word, self.rows[id - 1])
        word._links = self
        return word

    def words(self) -> tuple[Word, ...]:
        words = tuple(map(tuple.__new__, repeat(Word), self.rows))
        for word in words:
            word._links = self
        return words

    def span(self, ids: Iterable[int], root: int) -> "Span":
        return Span(self, tuple(sorted(ids)), root)

    def under(self, id: int) -> list[int]:
        ids = [id]
        for one in ids:
            ids += self.children[one]
        return ids

    def gap(self, left: Word, right: Word) -> str:
        """The text between two words, or a space where other words come between."""
        if right.id != left.id + 1:
            return " "
        origin = self.rows[0][2]
        return self.text[left.end - origin : right.start - origin]

    @cached_property
    def children(self) -> list[list[int]]:
        """The ids of each word's dependents, by its own. The root is under 0."""
        children: list[list[int]] = [[] for _ in range(len(self.rows) + 1)]
        for id, *_, head, _, _ in self.rows:
            children[head].append(id)
        return children


@dataclass(frozen=True, repr=False)
class Span:
    """Some words of a sentence, such as a subtree or a noun phrase. `str` gives its text."""

    _links: Links
    _ids: tuple[int, ...]
    _root: int

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(map(self._links.word, self._ids))

    @property
    def root(self) -> Word:
        """The word that it is about: 책을 in 새 책을, 먹고 in 먹고 싶다, 책 in 책 등을."""
        return self._links.word(self._root)

    @property
    def start(self) -> int:
        return self._links.word(self._ids[0]).start

    @property
    def end(self) -> int:
        return self._links.word(self._ids[-1]).end

    @property
    def text(self) -> str:
        """The user's own text, as it was spaced."""
        words = self.words
        return words[0].form + "".join(self._links.gap(a, b) + b.form for a, b in pairwise(words))

    @property
    def content(self) -> str:
        """In NFC and single-spaced, without its last word's particles: 새 책."""
        *others, last = self.words
        before = "".join(f"{normalize(word.form)} " for word in others)
        return before + lemmas.content(last.form, last._as_parsed, before=before)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Span({self.text!r})"
