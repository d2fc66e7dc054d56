"""The packed corpus: one stream of token ids and one of boundaries, read as memory maps.

A folder holds `tokens.bin`, `boundaries.bin` (a byte a token), `counts.npy` (how often each piece
occurs), `manifest.json` and the tokenizer. Every document ends with [SEP], and the documents of a
source follow one another, so a window of any length is full of text.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumun.base.errors import require
from gumun.pretrain.tokenization import load_special_ids

FORMAT = 1
TOKENS_FILE = "tokens.bin"
BOUNDARIES_FILE = "boundaries.bin"
COUNTS_FILE = "counts.npy"
MANIFEST_FILE = "manifest.json"

# A token's boundary is the largest unit that starts at it. DOCUMENT marks the closing [SEP].
INSIDE, EOJEOL, SENTENCE, DOCUMENT = range(4)


@dataclass(frozen=True)
class Extent:
    """Where a source lies in the streams. Training reads up to `held_out`."""

    start: int
    held_out: int
    end: int
    documents: int


def token_dtype(pieces: int) -> str:
    """The narrowest type that holds every id."""
    return "<u2" if pieces <= 2**16 else "<u4"


def write_manifest(folder: Path, pieces: int, sources: dict[str, Extent], digest: str) -> None:
    """Complete a folder whose other files are written."""
    manifest = {
        "format": FORMAT,
        "pieces": pieces,
        "digest": digest,
        "sources": {name: asdict(extent) for name, extent in sources.items()},
    }
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    (folder / MANIFEST_FILE).write_text(text, encoding="utf-8")


class PackedCorpus:
    """A packed folder, opened for reading."""

    def __init__(self, folder: Path) -> None:
        fix = "run the pack stage again"
        require((folder / MANIFEST_FILE).is_file(), f"{folder} holds no packed corpus: {fix}")
        manifest = json.loads((folder / MANIFEST_FILE).read_text(encoding="utf-8"))
        require(manifest["format"] == FORMAT, f"another version of gumun wrote {folder}: {fix}")
        self.folder = folder
        self.pieces: int = manifest["pieces"]
        self.digest: str = manifest["digest"]
        self.sources = {name: Extent(**extent) for name, extent in manifest["sources"].items()}
        self.special = load_special_ids(folder)

        dtype = np.dtype(token_dtype(self.pieces))
        total = max(extent.end for extent in self.sources.values())
        for name, width in ((TOKENS_FILE, dtype.itemsize), (BOUNDARIES_FILE, 1)):
            path = folder / name
            is_whole = path.is_file() and path.stat().st_size == total * width
            require(is_whole, f"{path} is truncated: {fix}")
        self.tokens = np.memmap(folder / TOKENS_FILE, dtype, mode="r")
        self.boundaries = np.memmap(folder / BOUNDARIES_FILE, np.uint8, mode="r")

    def unigram_log_probs(self) -> NDArray[np.float64]:
        """What a model that ignores context can learn: [pieces], with add-one smoothing."""
        counts = np.load(self.folder / COUNTS_FILE) + 1.0
        return np.log(counts / counts.sum())
