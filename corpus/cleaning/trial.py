"""Cleaning a random sample of a source, to see what each rule would do. Nothing is stored."""

import random
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gumun.base.errors import require
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.cleaning.cleaner import Cleaner, Outcome
from gumun.corpus.formats.content import Document
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

DROP, CUT, MASK = "drop", "cut", "mask"
# Reading stops after this long, which is shared among so many files.
_READING_SECONDS, _LEAST_FILES = 4.0, 10


class Sample(NamedTuple):
    """`documents` are drawn from the `read` ones, which are all of them if `is_whole`."""

    documents: list[Document]
    read: int
    is_whole: bool


@dataclass
class Effect:
    """What one rule did: to how many documents, the bytes that it took, and a piece of each."""

    bytes: int = 0
    examples: dict[str, str] = field(default_factory=dict)
    documents: int = 0


class Trial(NamedTuple):
    """`effects` are by action and rule, the most documents first. Their examples are masked."""

    documents: int
    bytes_read: int
    kept: int
    bytes_kept: int
    effects: dict[tuple[str, str], Effect]


def draw_sample(source: Source, size: int, seed: int) -> Sample:
    """Reservoir sampling over the files in a random order, for as long as time allows."""
    origin, rng = find_origin(source), random.Random(seed)
    files = origin.peek()
    rng.shuffle(files)
    drawn, read, is_whole = list[Document](), 0, True
    deadline = time.monotonic() + _READING_SECONDS
    with TemporaryDirectory() as downloads:
        for number, file in enumerate(files):
            if (now := time.monotonic()) > deadline and drawn:
                return Sample(drawn, read, False)
            until = now + (deadline - now) / min(_LEAST_FILES, len(files) - number)
            with closing(read_documents(origin, [file], Path(downloads), Counter())) as documents:
                for document in documents:
                    read += 1
                    if len(drawn) < size:
                        drawn.append(document)
                    elif (place := rng.randrange(read)) < size:
                        drawn[place] = document
                    if time.monotonic() > until:
                        is_whole = False
                        break
    require(drawn, f"{source.location} holds no text; check the location and text_field")
    return Sample(rng.sample(drawn, len(drawn)), read, is_whole)


def try_cleaning(name: str, source: Source, documents: list[Document], screen: Screen) -> Trial:
    """A document that `screen` blocks is counted, and nothing of it is shown."""
    counts = Counter[str]()
    outcomes = Cleaner.of(name, source).clean(documents, counts)
    blocked = _blocked(outcomes, screen)
    effects: dict[tuple[str, str], Effect] = defaultdict(Effect)
    kept = []
    for row, outcome in enumerate(outcomes):
        size = len(outcome.text.encode())
        if reason := "blocked" if row in blocked else outcome.reason:
            effects[DROP, reason].documents += 1
            effects[DROP, reason].bytes += size
        else:
            kept.append(size)
        if row in blocked:
            continue
        if reason and (text := outcome.masked_as_read()):
            effects[DROP, reason].examples[outcome.id] = text
        # Of a rule's cuts in one document, the longest says most.
        for rule, text in dict(sorted(outcome.cuts, key=lambda cut: len(cut.text))).items():
            effect = effects[(MASK, rule[5:]) if rule.startswith("mask.") else (CUT, rule)]
            effect.documents += 1
            effect.bytes = counts[f"cut_bytes.{rule}"]
            effect.examples[outcome.id] = text
    order = sorted(
        effects, key=lambda key: ((DROP, CUT, MASK).index(key[0]), -effects[key].documents)
    )
    ordered = {key: effects[key] for key in order}
    return Trial(len(outcomes), counts["bytes_read"], len(kept), sum(kept), ordered)


def _blocked(outcomes: list[Outcome], screen: Screen) -> set[int]:
    """By what is left of each, and by what was cut from it."""
    if not screen.blocklist:
        return set()
    ids, urls = [one.id for one in outcomes], [one.url for one in outcomes]
    forms = [one.earlier or one.text for one in outcomes], [one.read for one in outcomes]
    return {row for texts in forms for row in screen.blocked(ids, urls, texts)}
