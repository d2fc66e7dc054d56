"""Making a folder of vectors from the analysed corpus, by GloVe or by PPMI, and reading it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gumun.base.errors import GumunError, require
from gumun.corpus.storage.shards import Shard
from gumun.pretrain.data.analyzed import require_sources, shards_by_source
from gumun.pretrain.settings import VectorSettings
from gumun.pretrain.vectors.glove import train_glove
from gumun.pretrain.vectors.morphemes import choose_morphemes, read_ids
from gumun.pretrain.vectors.ppmi import CooccurrenceCounts

# Morphemes times the window. Of a larger corpus, a random share of the sentences is counted.
MAX_PAIRS = 100_000_000
_MORPHEMES_AT_ONCE = 4_000_000
FORMAT = 1
KEYS_FILE, TABLE_FILE = "vectors.json", "vectors.npy"


def build_vectors(
    analyzed: Path, folder: Path, settings: VectorSettings, *, scratch: Path
) -> dict[str, float]:
    """Write vectors to `folder`, with GloVe's counts in `scratch` meanwhile. Returns scores."""
    sources = shards_by_source(analyzed)
    require_sources(settings.sources, sources, "the vectors' sources")
    shards = [shard for name in settings.sources or sources for shard in sources[name]]
    morphemes = choose_morphemes(shards, settings)
    require(morphemes, f"no morpheme occurs {settings.min_count} times; lower min_count")
    if settings.method == "glove":
        table, scores = train_glove(shards, morphemes, settings, scratch)
    else:
        table, scores = ppmi_vectors(shards, morphemes, settings)
    save_vectors(list(morphemes), table.numpy(), folder)
    return {"morphemes": len(morphemes), **scores}


def ppmi_vectors(
    shards: Sequence[Shard], morphemes: dict[str, int], settings: VectorSettings
) -> tuple[Tensor, dict[str, float]]:
    """From counts of each morpheme's neighbours. Returns [morphemes, dimensions], and scores."""
    share = min(1, MAX_PAIRS / settings.window / sum(morphemes.values()))
    random, words = np.random.default_rng(settings.seed), 1 + len(morphemes)

    def texts() -> Iterator[NDArray[np.int64]]:
        """Word 0 stands between sentences, so what opens or closes one has it as a neighbour."""
        for ids, lengths in read_ids(shards, morphemes):
            drawn = random.random(len(lengths)) < share
            text = np.where(ids < 0, words, ids + 1)[drawn.repeat(lengths)]
            yield np.insert(text.astype(np.int64), lengths[drawn].cumsum(), 0)

    neighbours = CooccurrenceCounts(words, settings.window)
    for text in _joined(texts()):
        neighbours.add(text[None])
    torch.manual_seed(settings.seed)
    return neighbours.vectors(settings.dimensions)[1:], {"share_counted": round(share, 4)}


def _joined(texts: Iterable[NDArray[np.int64]]) -> Iterator[NDArray[np.int64]]:
    """Join texts into long ones, since each `add` takes a pass over all the counts."""
    held = np.zeros(1, np.int64)
    for text in texts:
        held = np.concatenate([held, text])
        if len(held) >= _MORPHEMES_AT_ONCE:
            yield held
            held = np.zeros(1, np.int64)
    yield held


def save_vectors(keys: Sequence[str], table: NDArray[np.float32], folder: Path) -> None:
    """vectors.json lists the `form/TAG` keys, and vectors.npy has a row for each."""
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / TABLE_FILE, table)
    text = json.dumps({"format": FORMAT, "keys": keys}, ensure_ascii=False)
    (folder / KEYS_FILE).write_text(text + "\n", encoding="utf-8")


def load_vectors(folder: Path) -> tuple[list[str], NDArray[np.float32]]:
    """The keys, and their vectors: [keys, dimensions]."""
    try:
        saved = json.loads((folder / KEYS_FILE).read_text(encoding="utf-8"))
        require(saved["format"] <= FORMAT, f"{folder} was saved by a later gumun; upgrade")
        return saved["keys"], np.load(folder / TABLE_FILE)
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise GumunError(f"{folder} holds no vectors; name one under models/vectors") from error
