"""Parse a stream of lines of any length, in order and in bounded memory, on one core or several."""

import heapq
import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.errors import GumunError, require
from gumun.base.files import BAD_BYTE
from gumun.parsing.formats import FORMATS, Line
from gumun.parsing.prediction import Predictor
from gumun.parsing.results import Sentence
from gumun.parsing.storage.loading import folder_version, load_predictor
from gumun.parsing.storage.origin import with_dictionary
from gumun.parsing.text import GROUP_CHARACTERS, Unparsed, find_sentences, grouped, parse_texts

# A line's results are held until it is written, at about 250 bytes a character.
MAX_LINE_CHARACTERS = 4_000_000

_load_once = cache(load_predictor)


class Output(NamedTuple):
    """What one line gave. A bad line has an `error`, and `text` is then its record, if any."""

    number: int
    text: str
    error: str | None
    sentences: Sequence[Sentence] = ()


@dataclass(frozen=True)
class Job:
    """What to do with each line. Sent to every worker, which loads the model once.

    With no `format`, an output holds the line's sentences in place of their text.
    """

    model: Path
    format: str | None
    split: bool
    restore_spaces: bool = False
    dictionary: UserDictionary = NO_WORDS

    def __call__(self, lines: Sequence[tuple[int, str]]) -> list[Output]:
        predictor = with_dictionary(_load_once(self.model), self.dictionary)
        read = (self._read(text, predictor) for _, text in lines)
        texts, errors = zip(*read, strict=True)
        parsed = parse_texts(predictor, texts)
        return [
            self._output(Line(number, sentences, error))
            for (number, _), sentences, error in zip(lines, parsed, errors, strict=True)
        ]

    def _output(self, line: Line) -> Output:
        if self.format is None:
            return Output(line.number, "", line.error, line.sentences)
        return Output(line.number, FORMATS[self.format].render(line), line.error)

    def _read(self, text: str, predictor: Predictor) -> tuple[list[Unparsed], str | None]:
        try:
            require(
                BAD_BYTE not in text, "bytes that do not decode; give --encoding, such as cp949"
            )
            require(
                len(text) <= MAX_LINE_CHARACTERS,
                f"over {MAX_LINE_CHARACTERS:,} characters; break it into lines",
            )
            found = find_sentences(
                text,
                split=self.split,
                restore_spaces=self.restore_spaces,
                dictionary=predictor.dictionary,
                breaks=predictor.breaks,
            )
        except GumunError as error:
            return [], str(error)
        return found, None


def parse_lines(lines: Iterable[str], job: Job, *, workers: int, typed: bool) -> Iterator[Output]:
    """One output for each line. Lines `typed` at a terminal are answered one by one."""
    _load_once(job.model)  # A bad model is reported before any input is awaited.
    release = folder_version(job.model)
    numbered = (((number, line), len(line)) for number, line in enumerate(lines, start=1))
    groups = grouped(numbered, 1 if typed else GROUP_CHARACTERS)
    if workers == 1 or typed:
        for group in groups:
            yield from job(group)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        # `map` would read the whole input first.
        pending: deque[Future[list[Output]]] = deque()
        for group in groups:
            pending.append(pool.submit(_work, job, release, group))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def least_confident(outputs: Iterable[Output], count: int) -> list[Line]:
    """The `count` least confident distinct sentences, lowest first. Holds only those in memory."""
    kept: list[tuple[float, int, int, Sentence]] = []  # Negated, so the first to go is on top.
    texts: set[str] = set()
    for output in outputs:
        for place, sentence in enumerate(output.sentences, start=1):
            if sentence.text not in texts:
                texts.add(sentence.text)
                heapq.heappush(kept, (-sentence.confidence, -output.number, -place, sentence))
            if len(kept) > count:
                texts.remove(heapq.heappop(kept)[-1].text)
    ranked = sorted(kept, reverse=True)
    return [Line(-number, [sentence], first=-place) for _, number, place, sentence in ranked]


def _work(job: Job, release: object, lines: Sequence[tuple[int, str]]) -> list[Output]:
    _load_release(job.model, release)
    return job(lines)


@cache
def _load_release(model: Path, release: object) -> None:
    """Workers start late, and one output must not hold the trees of two releases."""
    _load_once(model)
    require(folder_version(model) == release, f"{model} was replaced as parsing began; run again")
