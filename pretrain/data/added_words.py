"""Giving each of the user's words a piece of its own in a finished vocabulary.

A word joins the tokenizer's model. As an added token, it would also match inside other words, and
the particle after it would be read as the start of a new one.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from tokenizers import Tokenizer


def add_words(tokenizer: Tokenizer, words: Iterable[str]) -> Tokenizer:
    """A tokenizer in which each word is one piece at an eojeol's start. No id changes."""
    saved, ids = json.loads(tokenizer.to_str()), tokenizer.get_vocab()
    model = saved["model"]
    parts = dict.fromkeys(part for word in sorted(words) for part in _parts(tokenizer, word))
    if model["type"] == "Unigram":
        _add_to_unigram(model, ids, parts)
        return Tokenizer.from_str(json.dumps(saved))
    # Special tokens may lie past the model's own pieces, where they must keep their ids.
    model["vocab"] = ids
    if model["type"] == "WordPiece":
        for part in parts:
            ids.setdefault(part, len(ids))
        return Tokenizer.from_str(json.dumps(saved))
    spelt = [[piece.value for piece in tokenizer.model.tokenize(part)] for part in parts]
    for pair in _merges_that_join(spelt):
        ids.setdefault("".join(pair), len(ids))
        model["merges"].append(pair)
    return Tokenizer.from_str(json.dumps(saved))


def _parts(tokenizer: Tokenizer, word: str) -> list[str]:
    """The word after a space, as the model meets it: no piece spans a space, or some marks."""
    one, two = (_pre_tokenize(tokenizer, text) for text in ("가", f"가 {word}"))
    return two[len(one) :]


def _pre_tokenize(tokenizer: Tokenizer, text: str) -> list[str]:
    text = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
    return [part for part, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)]


def _add_to_unigram(model: dict[str, Any], ids: dict[str, int], parts: Iterable[str]) -> None:
    """Each is as likely as the likeliest piece, and so beats any two."""
    scores = dict(model["vocab"])
    best, worst = max(score for score in scores.values() if score < 0), min(scores.values())
    pieces = dict.fromkeys([*sorted(ids, key=ids.__getitem__), *parts])
    model["vocab"] = [(p, best if p not in ids else scores.get(p, worst)) for p in pieces]


def _merges_that_join(words: Iterable[list[str]]) -> Iterator[tuple[str, str]]:
    """Merges that join each word's pieces from the left, whatever the earlier merges joined."""
    ranks: dict[tuple[str, str], int] = {}
    for pieces in words:
        while len(pieces) > 1:
            pairs = list(pairwise(pieces))
            at = min(range(len(pairs)), key=lambda n: ranks.get(pairs[n], len(ranks)))
            if pairs[at] not in ranks:
                ranks[pairs[at]] = len(ranks)
                yield pairs[at]
            pieces[at : at + 2] = ["".join(pairs[at])]
