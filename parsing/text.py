"""Parse users' own text: find sentences and eojeols, and keep their places in it."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, islice
from typing import NamedTuple, TypeVar

from gumun.base import spacing
from gumun.base.boundaries.lines import Line, read_lines
from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.errors import require
from gumun.base.morphemes import analyze
from gumun.base.sentences import group_eojeols
from gumun.parsing.prediction import Predictor, read_morphemes
from gumun.parsing.results import Sentence
from gumun.parsing.word_breaks import NO_BREAKS, WordBreaks

# Decoding takes time as the cube of the eojeols, and memory as the square.
MAX_EOJEOLS = 2_000
MAX_CHARACTERS = 20_000
_LONGEST = MAX_CHARACTERS + MAX_EOJEOLS
# Enough text to fill batches of like lengths, and little enough to hold at once.
GROUP_CHARACTERS = 50_000

T = TypeVar("T")


class Unparsed(NamedTuple):
    """One sentence: the whole text that it is part of, and where its eojeols are in that."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]


def find_sentences(
    text: str,
    *,
    split: bool,
    restore_spaces: bool = False,
    dictionary: UserDictionary = NO_WORDS,
    breaks: WordBreaks = NO_BREAKS,
) -> list[Unparsed]:
    """The sentences of `text`; without `split`, all of it as one. Refuses one past the limits.

    `restore_spaces` cuts eojeols where a space is missing, but never inside a word of
    `dictionary`. `breaks` then cut eojeols into words.
    """
    found = []
    lines = read_lines(text) if split else [Line.of(text, 0, len(text))]
    for line in lines:
        if restore_spaces:
            line = spacing.restore_spaces(line, dictionary)
        sentences = group_eojeols(line, _LONGEST) if split else [line.eojeols]
        for eojeols in filter(None, sentences):
            sentence = _within_limits(Unparsed(text, *zip(*eojeols, strict=True)))
            found.append(_cut(sentence, breaks) if breaks.kinds else sentence)
    return found


def _cut(sentence: Unparsed, breaks: WordBreaks) -> Unparsed:
    text, eojeols = sentence.text, zip(sentence.starts, sentence.ends, strict=True)
    words = [(at + a, at + b) for at, end in eojeols for a, b in breaks.split(text[at:end])]
    return _within_limits(Unparsed(text, *zip(*words, strict=True)))


def join_eojeols(eojeols: Sequence[str]) -> Unparsed:
    """A sentence that is already split. Offsets point into the eojeols joined by single spaces."""
    require(eojeols and all(map(str.strip, eojeols)), "a sentence has an empty eojeol, or none")
    starts, ends = [], [-1]
    for eojeol in eojeols:
        starts.append(ends[-1] + 1)
        ends.append(starts[-1] + len(eojeol))
    return _within_limits(Unparsed(" ".join(eojeols), starts, ends[1:]))


def parse_texts(predictor: Predictor, texts: Iterable[list[Unparsed]]) -> Iterator[list[Sentence]]:
    """The parsed sentences of each text, in order. Reads only a group of texts ahead."""
    for group in grouped((text, sum(map(_characters, text))) for text in texts):
        sentences = grouped((one, _characters(one)) for one in chain.from_iterable(group))
        parsed = chain.from_iterable(_parse(predictor, some) for some in sentences)
        yield from (list(islice(parsed, len(text))) for text in group)


def grouped(items: Iterable[tuple[T, int]], limit: int = GROUP_CHARACTERS) -> Iterator[list[T]]:
    """Gather items, each given with its characters, until a group has `limit` of them."""
    group, characters = [], 0
    for item, length in items:
        group.append(item)
        characters += length + 1
        if characters >= limit:
            yield group
            group, characters = [], 0
    if group:
        yield group


def _characters(sentence: Unparsed) -> int:
    return sentence.ends[-1] - sentence.starts[0]


def _within_limits(sentence: Unparsed) -> Unparsed:
    if _characters(sentence) <= MAX_EOJEOLS:
        return sentence
    eojeols, characters = len(sentence.starts), sum(sentence.ends) - sum(sentence.starts)
    # Past the longest, the splitter did not look for the sentence's end.
    bound = "up to " if eojeols + characters > _LONGEST else ""
    require(
        eojeols <= MAX_EOJEOLS and characters <= MAX_CHARACTERS,
        f"a sentence of {bound}{eojeols:,} eojeols and {characters:,} characters is past the limit "
        f"of {MAX_EOJEOLS:,} and {MAX_CHARACTERS:,}; break it into shorter ones",
    )
    return sentence


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes many tuples without cycles, which would trigger needless full collections."""
    if not gc.isenabled():  # By the caller, or by another thread, which will undo it.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def _parse(predictor: Predictor, sentences: Sequence[Unparsed]) -> list[Sentence]:
    forms = [
        [text[a:b] for a, b in zip(starts, ends, strict=True)] for text, starts, ends in sentences
    ]
    analyses = analyze(forms, predictor.dictionary)
    read = analyses
    if not predictor.settings.features.reranker:  # Its user still gets the better morphemes.
        read = read_morphemes(forms, predictor.settings, predictor.dictionary)
    found = predictor.predict(predictor.indexer(read), confidences=True)
    parsed = []
    for (text, starts, ends), eojeols, analysed, arcs in zip(
        sentences, forms, analyses, found, strict=True
    ):
        morphemes = [analysis.morphemes for analysis in analysed]
        rows = zip(count(1), eojeols, starts, ends, morphemes, *arcs)
        # A sentence makes its words of these when they are first asked for.
        parsed.append(Sentence(text[starts[0] : ends[-1]], rows))  # type: ignore[arg-type]
    return parsed
