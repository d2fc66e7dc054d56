"""The user's own judge: a character trigram model of text that they trust, as in CCNet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.base.errors import GumunError, require
from gumun.base.files import list_files
from gumun.corpus.cleaning.junk.words import Codes, excerpt, mix
from gumun.corpus.cleaning.rules import clean_texts
from gumun.corpus.cleaning.structure import flatten
from gumun.corpus.settings import Cleaning

_MIN_CHARACTERS, _MAX_CHARACTERS = 20_000, 3_000_000
_BITS = 22
_PASSAGE_CHARACTERS = 1_000
_ALPHABET = 20_000


class _Ngrams(NamedTuple):
    """For each order, by hash: the counts of n-grams, of contexts, and of their followers."""

    tables: list[tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Ngrams":
        def tally(places: Codes) -> NDArray[np.float32]:
            return np.bincount(places, minlength=1 << _BITS).astype(np.float32)

        tables = []
        for contexts, grams in _hashes(texts):
            distinct = np.unique(contexts.astype(np.uint64) << 32 | grams) >> 32
            tables.append((tally(grams), tally(contexts), tally(distinct.astype(np.uint32))))
        return cls(tables)

    def surprise(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The bits of each character, and of a line break after each text, by Witten-Bell."""
        chance = np.full(1, 1 / _ALPHABET, np.float32)
        for (seen, total, kinds), (contexts, grams) in zip(
            self.tables, _hashes(texts), strict=True
        ):
            times, weight = total[contexts], kinds[contexts] + 1
            chance = (np.minimum(seen[grams], times) + weight * chance) / (times + weight)
        return -np.log2(chance)


def _hashes(texts: Sequence[str]) -> Iterator[tuple[Codes, Codes]]:
    """For orders 1 to 3, the places of each character's context and of its n-gram."""
    codes = np.frombuffer("".join(f"\n\n{text}\n" for text in texts).encode("utf-32-le"), np.uint32)
    starts = np.cumsum([0, *(len(text) + 3 for text in texts[:-1])])
    scored = np.delete(np.arange(len(codes)), np.concatenate([starts, starts + 1]))
    context: Codes = np.zeros(len(scored), np.uint32)
    for back in range(3):
        context = mix(context, codes[scored - back]) if back else context
        yield context >> (32 - _BITS), mix(context, codes[scored]) >> (32 - _BITS)


def score_surprise(texts: Sequence[str], trusted_text: str) -> NDArray[np.float64]:
    """How many times as surprising as unseen trusted text each is."""
    path = Path(trusted_text).absolute()
    require(path.exists(), f"{path} does not exist; check trusted_text")
    # A worker of a cluster outlives an edit to the files.
    stamps = tuple(
        (file, file.stat().st_size, file.stat().st_mtime_ns) for file in list_files(path)
    )
    model, usual, spread = _learn(path, stamps)
    if not (excerpts := list(map(excerpt, texts))):
        return np.zeros(0)
    sizes = np.array([len(text) + 1 for text in excerpts])
    bits = (
        np.add.reduceat(model.surprise(excerpts), np.cumsum(sizes) - sizes, dtype=np.float64)
        / sizes
    )
    # A short text is given the benefit of the doubt: two standard errors.
    return np.asarray(np.maximum(bits - 2 * spread / np.sqrt(sizes), 0) / usual)


@lru_cache(maxsize=1)
def _learn(path: Path, stamps: object) -> tuple[_Ngrams, float, float]:
    """The model, and the mean and deviation of a character's bits in a held-out tenth."""
    text = flatten("\n".join(clean_texts(_read(path), Cleaning(), Counter())))
    require(
        len(text) >= _MIN_CHARACTERS,
        f"trusted_text: {path} holds {len(text):,} characters; give at least {_MIN_CHARACTERS:,}",
    )
    # Whole stretches are held out, since a passage is easy to guess from its neighbours.
    size = max(_PASSAGE_CHARACTERS, len(text) // 100)
    passages = [text[start : start + size] for start in range(0, len(text), size)]
    held_out = passages[4::10]
    del passages[4::10]
    model = _Ngrams.of(passages)
    bits = model.surprise(held_out)
    return model, float(bits.mean()), float(bits.std())


def _read(path: Path) -> list[str]:
    from gumun.corpus.formats.markup import main_text
    from gumun.corpus.formats.reader import read_documents
    from gumun.corpus.settings import Source
    from gumun.corpus.sources.locations import find_origin

    origin, texts, room = find_origin(Source(str(path))), [], _MAX_CHARACTERS
    try:
        with (
            TemporaryDirectory() as downloads,
            closing(read_documents(origin, origin.peek(), Path(downloads), Counter())) as documents,
        ):
            for document in documents:
                texts.append(main_text(document)[:room])
                if (room := room - len(texts[-1])) <= 0:
                    break
    except GumunError as error:
        raise GumunError(
            f"trusted_text takes UTF-8 files that read with no settings: {error}"
        ) from error
    return texts
