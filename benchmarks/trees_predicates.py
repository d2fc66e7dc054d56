"""How well predicates are read from a parser's trees.

    python benchmarks/trees_predicates.py KLUE_TREES [MODEL]

A triple is a predicate's lemma, with the content of its subject's and its object's head words. It
needs one of the two, and all three must match. The same rules read the gold trees, with the
treebank's own morphemes, so this measures the parser and the analyser; the readings in
trees_readings_*.tsv measure the rules too.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from gumun import Parser, Predicate, Sentence, Span
from gumun.parsing.treebanks.conllu import format_conllu
from gumun.parsing.treebanks.reading import read_trees

TAILS = ("ㅋㅋ", "^^", "👍", "ㅠㅠ")


def head(span: Span | None) -> str | None:
    return span and span.root.content


def by_words(one: Predicate) -> tuple:
    return one.lemma, head(one.subject), head(one.object)


def by_places(one: Predicate) -> tuple:
    return tuple(span and span.root.id for span in (one.span, one.subject, one.object))


def triples(sentences: Iterable[Sentence], key) -> Counter:
    return Counter(
        (number, key(one))
        for number, sentence in enumerate(sentences)
        for one in sentence.predicates
        if one.subject or one.object
    )


def compare(gold: Sequence[Sentence], parsed: Sequence[Sentence]) -> None:
    for name, key in (("triples", by_words), ("the same, by the words' places", by_places)):
        right, found = triples(gold, key), triples(parsed, key)
        both = 100 * (right & found).total()
        print(
            f"{name}: F1 {2 * both / (right.total() + found.total()):.1f} (precision "
            f"{both / found.total():.1f}, recall {both / right.total():.1f}, of {right.total():,})"
        )


def with_tails(parser: Parser, parsed: Sequence[Sentence]) -> None:
    """Whether a sentence keeps its main predicate and subject with ㅋㅋ for its full stop."""
    plain = [one for one in parsed if one.main_predicate and one.main_predicate.subject]
    tailed = parser.parse_eojeols(
        [*one.text.rstrip(".").split(), TAILS[n % len(TAILS)]] for n, one in enumerate(plain)
    )
    same = sum(
        bool(after.main_predicate)
        and by_words(before.main_predicate)[:2] == by_words(after.main_predicate)[:2]
        for before, after in zip(plain, tailed, strict=True)
    )
    print(f"main predicate and subject kept before {' '.join(TAILS)}: {same} of {len(plain)}")


def reading(one: Predicate) -> str:
    roles = {"S": one.subject, "O": one.object, "M": one.modifies}
    filled = (f"{role}={head(span)}" for role, span in roles.items() if span)
    return " ".join(["-" * one.negated + one.lemma, *filled])


def check_readings(parser: Parser, side: str) -> None:
    lines = Path(__file__).with_name(f"trees_readings_{side}.tsv").read_text("utf-8").splitlines()
    rows, whole, main = [line.split("\t") for line in lines if not line.startswith("#")], 0, 0
    for text, *expected in rows:
        [sentence] = parser.parse(text, split=False)
        found = list(map(reading, sentence.predicates))
        whole += found == expected
        main += bool(sentence.main_predicate) and reading(sentence.main_predicate) == expected[-1]
        if found != expected:
            print(f"  {text}\n    expected {expected}\n    found    {found}")
    print(f"{side} readings: all predicates right in {whole} of {len(rows)}, the main in {main}")


def main(trees: str, model: str | None = None) -> None:
    gold, parser = read_trees(Path(trees)), Parser.load(model)
    parsed = parser.parse_eojeols(tree.forms for tree in gold)
    compare(Sentence.from_conllu("".join(map(format_conllu, gold))), parsed)
    with_tails(parser, parsed)
    for side in ("dev", "test"):
        check_readings(parser, side)


if __name__ == "__main__":
    main(*sys.argv[1:])
