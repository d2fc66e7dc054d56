"""A node of a tree that is seen as clauses: a word, or a chain of auxiliaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gumun.base.errors import require
from gumun.base.morphemes import Morpheme
from gumun.parsing.morphology.tags import ADJECTIVES, has_letters, is_mark
from gumun.parsing.treebanks.tagsets import PHRASE_TAGS
from gumun.parsing.word import Links, Span, Word


@dataclass(eq=False)
class Node:
    """A word, or the words of a chain. `stem` is the first word's, if it has one."""

    words: list[Word]
    stem: Morpheme | None = None
    negated: bool = False
    head: int | None = None  # Its place among the nodes.
    children: list["Node"] = field(default_factory=list)

    @property
    def phrase(self) -> str:
        return self.words[-1].label.partition("_")[0]

    @property
    def function(self) -> str:
        return self.words[-1].label.partition("_")[2]

    @property
    def ending(self) -> Morpheme:
        """The last morpheme that is no mark."""
        morphemes = reversed(self.words[-1].morphemes)
        return next((one for one in morphemes if not is_mark(one)), Morpheme("", ""))

    @property
    def is_filler(self) -> bool:
        return not has_letters(self.words[0].form)

    @property
    def is_state(self) -> bool:
        """Whether it is an adjective or a noun."""
        return self.stem is None or self.stem.tag in (*ADJECTIVES, "VCP")

    @property
    def may_be_state(self) -> bool:
        """The analyser often takes 친절하다 and 있다 for verbs."""
        unsure = self.stem in (("하", "XSV"), ("있", "VV"))
        return self.is_state or (unsure and all(one.function != "OBJ" for one in self.children))

    def ids(self) -> list[int]:
        """Those of its words, and of all the words under it."""
        nodes = [self]
        for node in nodes:
            nodes += node.children
        return [word.id for node in nodes for word in node.words]


def noun_span(links: Links, ids: Sequence[int], head: int) -> Span:
    """A phrase whose root is not a mere 등, nor the end of a note, as in 리세(본명 권리세)가."""
    word = links.word(head)
    earlier = [id for id in ids if id < head]
    if word.form.count(")") > word.form.count("("):
        head = max((id for id in earlier if "(" in links.word(id).form[1:]), default=head)
    elif earlier and {("등", "NNB"), ("등등", "NNB")}.intersection(word.morphemes[:1]):
        head = max(earlier)
    return links.span(ids, head)


def require_phrase_labels(words: Sequence[Word]) -> None:
    require(
        any(word.label.partition("_")[0] in PHRASE_TAGS for word in words),
        f"predicates and noun phrases are read from labels such as NP_SBJ, not {words[0].label}; "
        "use a parser that was trained on KLUE, Sejong or Modu",
    )
