"""A packed corpus of random pieces, so that the doctor needs no text. A step costs the same."""

from pathlib import Path

import numpy as np

from gumun.pretrain.data import packed
from gumun.pretrain.tokenization import (
    SPECIAL_TOKENS,
    build_tokenizer,
    load_special_ids,
    save_tokenizer,
)

TOKENS, HELD_OUT = 100_000, 500
# How often a token starts each unit. Documents are short, so that rows hold several, and the
# checks see whether attention keeps them apart.
_BOUNDARIES = {packed.INSIDE: 0.6, packed.EOJEOL: 0.3, packed.SENTENCE: 0.07, packed.DOCUMENT: 0.03}


def synthetic_corpus(folder: Path, pieces: int) -> packed.PackedCorpus:
    """Its pieces follow Zipf's law, since their repeats decide what the embeddings cost."""
    save_tokenizer(build_tokenizer([]), folder)
    random, ordinary = np.random.default_rng(0), np.arange(len(SPECIAL_TOKENS), pieces)
    tokens = random.choice(ordinary, TOKENS, p=1 / ordinary / (1 / ordinary).sum())
    boundaries = random.choice(list(_BOUNDARIES), TOKENS, p=list(_BOUNDARIES.values()))
    boundaries[-1] = packed.DOCUMENT
    closes = boundaries == packed.DOCUMENT
    boundaries[np.roll(closes, 1) & ~closes] = packed.SENTENCE
    tokens[closes] = load_special_ids(folder).sep

    tokens.astype(packed.token_dtype(pieces)).tofile(folder / packed.TOKENS_FILE)
    boundaries.astype(np.uint8).tofile(folder / packed.BOUNDARIES_FILE)
    np.save(folder / packed.COUNTS_FILE, np.bincount(tokens, minlength=pieces))
    extent = packed.Extent(0, TOKENS - HELD_OUT, TOKENS, documents=int(closes.sum()))
    packed.write_manifest(folder, pieces, {"made-up": extent}, "made-up")
    return packed.PackedCorpus(folder)
