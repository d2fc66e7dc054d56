"""One predicate of a sentence, with its arguments."""

from dataclasses import dataclass
from typing import Any

from gumun.parsing.word import Span

ROLES = ("subject", "object", "complement", "topic", "modifies")


@dataclass(frozen=True)
class Predicate:
    """A verb, an adjective or a noun with the copula, and its auxiliaries.

    먹고 싶지 않았다 is one `span`, whose `lemma` is 먹다, `negated`. Of two subjects, as in
    이 영화는 연기가 좋다, the outer is the `topic`. A relative clause `modifies` a noun.
    """

    lemma: str
    negated: bool
    span: Span
    subject: Span | None = None
    object: Span | None = None
    complement: Span | None = None
    topic: Span | None = None
    modifies: Span | None = None
    adjuncts: tuple[Span, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `json.dumps` takes. A role that nothing fills is None."""
        spans = {role: getattr(self, role) for role in ("span", *ROLES)}
        return {
            "lemma": self.lemma,
            "negated": self.negated,
            **{role: span and _as_dict(span) for role, span in spans.items()},
            "adjuncts": list(map(_as_dict, self.adjuncts)),
        }


def _as_dict(span: Span) -> dict[str, Any]:
    root = span.root
    place = {"start": span.start, "end": span.end, "root": root.id}
    return {"text": span.text, "root_content": root.content, **place}
