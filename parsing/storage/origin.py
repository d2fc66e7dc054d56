"""Where a parser came from: enough for another process to load the very same one, or to refuse."""

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from gumun.base.dictionary import UserDictionary
from gumun.base.errors import require
from gumun.base.files import reading
from gumun.parsing.prediction import Predictor
from gumun.parsing.storage.loading import BUNDLED, folder_version, load_predictor

VERSION = 1
# A pickle of the bundled parser of 0.1.0 opens as today's, which is what `Parser.load()` gives.
_EARLIER_BUNDLED = "32d957f0fdaf6d2558a995aeb4ccdd50"
_MODEL_FILES = ("parser.json", "tokenizer.json", "*.onnx", "*.safetensors")


@dataclass(frozen=True)
class Origin:
    """`folder` is None for the bundled parser, whose place differs between installs.

    `words` are sorted, so that equal parsers pickle alike: caches are keyed by those bytes.
    """

    folder: str | None
    digest: str
    words: tuple[tuple[str, str], ...]
    version: int = VERSION


def load_with_origin(folder: Path | None, dictionary: UserDictionary) -> tuple[Predictor, Origin]:
    place = folder or BUNDLED
    while True:
        before = folder_version(place)
        predictor, digest = load_predictor(place), _digest(place)
        if folder_version(place) == before:
            break
    path = None if folder is None else str(folder.absolute())
    origin = Origin(path, digest, tuple(sorted(dictionary.entries)))
    return with_dictionary(predictor, dictionary), origin


def with_dictionary(predictor: Predictor, dictionary: UserDictionary) -> Predictor:
    return replace(predictor, dictionary=predictor.dictionary | dictionary)


@lru_cache(maxsize=4)  # A pool sends the parser again with every task.
def load_from_origin(origin: Origin) -> Predictor:
    require(origin.version <= VERSION, "a later gumun pickled this parser; upgrade gumun")
    folder = None if origin.folder is None else Path(origin.folder)
    require(
        folder is None or folder.is_dir(),
        f"this parser was pickled from {folder}, which is not here; copy it to that path",
    )
    predictor, found = load_with_origin(folder, UserDictionary(frozenset(origin.words)))
    require(
        found.digest == origin.digest or (folder, origin.digest) == (None, _EARLIER_BUNDLED),
        f"{folder or 'gumun'} holds another parser than the one that was pickled; "
        "put that one back, or call Parser.load again",
    )
    return predictor


def _digest(folder: Path) -> str:
    whole = hashlib.blake2b(digest_size=16)
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
        with reading(str(path)), path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "blake2b").digest())
    return whole.hexdigest()
