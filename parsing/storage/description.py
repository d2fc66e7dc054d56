"""parser.json and tokenizer.json: all of a saved parser but its weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from gumun.base.dictionary import NO_WORDS, UserDictionary
from gumun.base.errors import GumunError, require
from gumun.parsing.inputs.examples import Indexer
from gumun.parsing.inputs.lexicon import Lexicon
from gumun.parsing.inputs.pieces import PieceReader
from gumun.parsing.prediction import Backend, Predictor
from gumun.parsing.settings import INPUTS, ParserSettings
from gumun.parsing.word_breaks import NO_BREAKS, WordBreaks
from gumun.pretrain.tokenization import TOKENIZER_FILE, load_tokenizer

FORMAT = 3
DESCRIPTION_FILE = "parser.json"
ARCS_FILE, LABELS_FILE = "arcs.onnx", "labels.onnx"


def write_description(predictor: Predictor, folder: Path, encoder: dict[str, Any]) -> None:
    """Inputs are named by their folders' names, so that the description holds no path.

    `encoder` is the configuration of the network's encoder, or empty.
    """
    settings, reader = predictor.settings, predictor.indexer.piece_reader
    description = {
        "format": FORMAT,
        "settings": asdict(settings)
        | {name: Path(getattr(settings, name)).name for name in (*INPUTS, "start_from")},
        "temperature": predictor.temperature,
        "window": reader.window if reader else None,
        "encoder": encoder,
        "dictionary": predictor.dictionary.to_json(),
        "word_breaks": predictor.breaks.to_json(),
        "lexicon": predictor.indexer.lexicon.to_json(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    if reader:
        (folder / TOKENIZER_FILE).write_text(reader.tokenizer.to_str(), encoding="utf-8")
    text = json.dumps(description, ensure_ascii=False)
    (folder / DESCRIPTION_FILE).write_text(text + "\n", encoding="utf-8")


class Description(NamedTuple):
    """`encoder` is its configuration, which an export of format 1 leaves out."""

    settings: ParserSettings
    indexer: Indexer
    encoder: dict[str, Any]
    temperature: float
    dictionary: UserDictionary
    breaks: WordBreaks

    def predictor(self, backend: Backend) -> Predictor:
        return Predictor(
            self.settings, self.indexer, backend, self.temperature, self.dictionary, self.breaks
        )


def read_description(folder: Path) -> Description:
    require(
        (folder / DESCRIPTION_FILE).is_file(),
        f"{folder} holds no parser; name a folder with a {DESCRIPTION_FILE}, such as the "
        "models/parser that `dvc repro` makes",
    )
    with explain_damage(folder):
        saved = json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8"))
        require(saved["format"] <= FORMAT, f"{folder} was saved by a later gumun; upgrade")
        settings = ParserSettings.from_json(saved["settings"])
        reader = PieceReader(load_tokenizer(folder), saved["window"]) if saved["window"] else None
        indexer = Indexer(Lexicon.from_json(saved["lexicon"]), settings.features.slots, reader)
        words = UserDictionary.from_json(saved["dictionary"]) if saved["format"] > 1 else NO_WORDS
        breaks = WordBreaks.from_json(saved["word_breaks"]) if saved["format"] > 2 else NO_BREAKS
        encoder = saved.get("encoder", {})
        return Description(settings, indexer, encoder, saved["temperature"], words, breaks)


@contextmanager
def explain_damage(folder: Path) -> Iterator[None]:
    """Report a file that cannot be loaded. safetensors and onnxruntime raise bare Exceptions."""
    try:
        yield
    except (GumunError, ImportError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:100]
        raise GumunError(f"{folder} is damaged ({cause}); copy or train it again") from error
