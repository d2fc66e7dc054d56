"""The Python API."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from gumun.base.dictionary import UserDictionary
from gumun.base.errors import GumunError
from gumun.base.morphemes import SEPARATOR, analyze
from gumun.base.sentences import sentence_spans
from gumun.parsing.prediction import Predictor
from gumun.parsing.results import Sentence
from gumun.parsing.storage.origin import Origin, load_from_origin, load_with_origin
from gumun.parsing.text import Unparsed, find_sentences, join_eojeols, parse_texts

Words = str | os.PathLike[str] | Mapping[str, str] | Iterable[str | tuple[str, str]]
OnError = Callable[[int, Exception], object]


class _Options(TypedDict, total=False):
    split: bool
    restore_spaces: bool
    on_error: OnError | None


class Parser:
    """A Korean dependency parser. Get one with `Parser.load`; threads may share it.

    >>> [sentence] = Parser.load().parse("나는 밥을 먹었다.")
    >>> [(word.form, word.head, word.label) for word in sentence.words]
    [('나는', 3, 'NP_SBJ'), ('밥을', 3, 'NP_OBJ'), ('먹었다.', 0, 'VP')]

    A pickle holds its folder's path and hash, and your dictionary, but not the weights.
    """

    def __init__(self, _predictor: Predictor, _origin: Origin, /) -> None:
        self._predictor, self._origin = _predictor, _origin

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str] | None = None, *, dictionary: Words | None = None
    ) -> "Parser":
        """The parser saved in `folder`, or the bundled one.

        `dictionary` adds words that are to stay whole: a file's path, a list of words, or a
        mapping of words to tags.
        """
        path = None if folder is None else Path(folder).expanduser()
        return cls(*load_with_origin(path, _read_dictionary(dictionary)))

    @overload
    def parse(self, text: str, **options: Unpack[_Options]) -> list[Sentence]: ...  # type: ignore[overload-overlap]
    @overload
    def parse(  # type: ignore[overload-overlap]
        self, text: Iterator[str], **options: Unpack[_Options]
    ) -> Iterator[list[Sentence]]: ...
    @overload
    def parse(self, text: Iterable[str], **options: Unpack[_Options]) -> list[list[Sentence]]: ...
    def parse(
        self,
        text: str | Iterable[str],
        *,
        split: bool = True,
        restore_spaces: bool = False,
        on_error: OnError | None = None,
    ) -> list[Sentence] | Iterable[list[Sentence]]:
        """The sentences of a text, or those of each text of a list, which is much faster.

        A stream, such as a generator or an open file, gives a stream. With `split=False`, each
        text is one sentence. `restore_spaces` finds the eojeols of text that lacks spaces.
        A text with no words gives an empty list. So does one that is past a limit or is no
        string, if there is an `on_error` to call with its index and the error.
        """
        if on_error is not None and not callable(on_error):
            raise TypeError("on_error is a function of an index and an error, such as print")
        words, breaks = self._predictor.dictionary, self._predictor.breaks
        find = partial(
            find_sentences,
            split=split,
            restore_spaces=restore_spaces,
            dictionary=words,
            breaks=breaks,
        )
        if isinstance(text, str):
            found = _sentences_of_each([text], find, on_error) if on_error else [find(text)]
            return next(parse_texts(self._predictor, found))
        results = parse_texts(self._predictor, _sentences_of_each(text, find, on_error))
        return results if isinstance(text, Iterator) else list(results)

    def parse_eojeols(self, sentences: Iterable[Sequence[str]]) -> list[Sentence]:
        """Parse sentences that are already lists of eojeols, which are kept as they are."""
        texts = []
        for eojeols in sentences:
            if isinstance(eojeols, str):
                raise TypeError("give a list of sentences, each a list of eojeols")
            texts.append([join_eojeols(eojeols)])
        return [sentence for [sentence] in parse_texts(self._predictor, texts)]

    def __getstate__(self) -> dict[str, Any]:
        return {"_origin": self._origin}

    @cached_property
    def _predictor(self) -> Predictor:
        """Not loaded while unpickling, where an error would hang a `multiprocessing.Pool`."""
        return load_from_origin(self._origin)


def segment(text: str, *, dictionary: Words | None = None) -> str:
    """`text` with U+001F between the morphemes of each eojeol, for an encoder that reads those.

    `dictionary` is the one that its corpus was analysed with. A [MASK] stays whole.
    """
    sentences = [text[start:end].split() for start, end in sentence_spans(text)]
    analyses = analyze(sentences, _read_dictionary(dictionary), reranked=False)
    segmented = " ".join(eojeol.segmented for sentence in analyses for eojeol in sentence)
    return re.sub(rf"\[{SEPARATOR}?MASK{SEPARATOR}?\]", "[MASK]", segmented)


def _read_dictionary(words: Words | None) -> UserDictionary:
    if isinstance(words, str | os.PathLike):
        return UserDictionary.read(Path(words).expanduser())
    return UserDictionary.of(() if words is None else words)


def _sentences_of_each(
    texts: Iterable[str], find: Callable[[str], list[Unparsed]], on_error: OnError | None
) -> Iterator[list[Unparsed]]:
    for index, text in enumerate(texts):
        failure: Exception
        if isinstance(text, str):
            try:
                yield find(text)
                continue
            except GumunError as error:
                failure = GumunError(f"the text at index {index}: {error}")
        else:
            failure = TypeError(f"the text at index {index} is a {type(text).__name__}, not a str")
        if on_error is None:
            failure.add_note("To parse the other texts, give on_error a function, such as print.")
            raise failure
        on_error(index, failure)
        yield []
