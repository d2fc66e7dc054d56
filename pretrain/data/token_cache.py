"""Tokenising eojeols from memory. Most recur, and the rest are made of morphemes that do."""

import json
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from gumun.pretrain.tokenization import SEPARATOR, build_tokenizer, reads_morphemes

TEXTS_AT_ONCE = 20_000
MEMORY_BYTES = 400_000_000
# What Python spends on an entry of a dict, beside the bytes of its key and value.
_ENTRY_BYTES = 130
# No eojeol holds a space, so one can mark a morpheme that is not its eojeol's first.
_INNER = " "


class CachedTokenizer:
    """Gives each eojeol the ids that `tokenizer` gives it alone, in about `memory` bytes.

    It remembers two generations of texts. When the newer is full, the older is forgotten.
    """

    def __init__(self, tokenizer: Tokenizer, memory: int = MEMORY_BYTES) -> None:
        self._tokenizer, self._room, self._used = tokenizer, memory // 2, 0
        self._segmented = reads_morphemes(tokenizer)
        self._by_morpheme = _splits_at_separators(tokenizer)
        self._newer: dict[bytes, bytes] = {}
        self._older: dict[bytes, bytes] = {}

    def encode(self, eojeols: pa.StringArray) -> pa.ListArray:
        """The ids of eojeols that have SEPARATOR between their morphemes."""
        if not self._segmented:
            return self._look_up(pc.replace_substring(eojeols, SEPARATOR, ""))
        # An empty first morpheme gets a space's token, which an empty text does not.
        if not self._by_morpheme or pc.any(pc.starts_with(eojeols, SEPARATOR)).as_py():
            return self._look_up(eojeols)
        marked = pc.replace_substring(eojeols, SEPARATOR, SEPARATOR + _INNER)
        morphemes = pc.split_pattern(marked, SEPARATOR)
        ids = self._look_up(morphemes.flatten())
        return pa.ListArray.from_arrays(ids.offsets.take(morphemes.offsets), ids.values)

    def _look_up(self, texts: pa.StringArray) -> pa.ListArray:
        distinct = texts.cast(pa.binary()).dictionary_encode()
        ids = self._recall(distinct.dictionary.to_numpy(zero_copy_only=False).tolist())
        offsets = np.cumsum([0, *map(len, ids)]) // np.uint32().nbytes
        lists = pa.ListArray.from_arrays(offsets, np.frombuffer(b"".join(ids), np.uint32))
        return lists.take(distinct.indices)

    def _recall(self, texts: Sequence[bytes]) -> list[bytes]:
        """The ids of each text, as the bytes of uint32s: a list would take several times more."""
        if self._used > self._room:
            self._newer, self._older, self._used = {}, self._newer, 0
        newer, older = self._newer, self._older
        absent = [text for text in texts if text not in newer]
        encoded = self._tokenize([text.decode() for text in absent if text not in older])
        ids = [older[text] if text in older else next(encoded) for text in absent]
        newer.update(zip(absent, ids, strict=True))
        self._used += _ENTRY_BYTES * len(absent) + sum(map(len, absent + ids))
        return list(map(newer.__getitem__, texts))

    def _tokenize(self, texts: Sequence[str]) -> Iterator[bytes]:
        """Behind a separator, a morpheme gets a space's token, then those it has in an eojeol."""
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = texts[start : start + TEXTS_AT_ONCE]
            written = [text.replace(_INNER, SEPARATOR) for text in some]
            encodings = self._tokenizer.encode_batch_fast(written, add_special_tokens=False)
            for text, encoding in zip(some, encodings, strict=True):
                yield array("I", encoding.ids[text.startswith(_INNER) :]).tobytes()


def _splits_at_separators(tokenizer: Tokenizer) -> bool:
    """Whether it is sure that no token, and no normalisation, reaches across a separator."""

    def steps(of: Tokenizer) -> list[Any]:
        return [s and json.loads(s.__getstate__()) for s in (of.normalizer, of.pre_tokenizer)]

    return (
        steps(tokenizer) == steps(build_tokenizer([]))
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
        and len(tokenizer.encode(SEPARATOR, add_special_tokens=False)) == 1
    )
