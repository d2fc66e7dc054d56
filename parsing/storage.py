"""A saved parser: one folder with parser.json, weights.safetensors and perhaps tokenizer.json."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from corpus.errors import GumunError, require
from parsing.inputs.lexicon import Lexicon
from parsing.inputs.pieces import PieceReader
from parsing.models.encoder import EncoderFeature
from parsing.parser import TorchParser
from parsing.settings import ParserSettings
from pretrain.tokenization import TOKENIZER_FILE, load_tokenizer

FORMAT = 1
DESCRIPTION_FILE = "parser.json"
WEIGHTS_FILE = "weights.safetensors"


def save_parser(parser: TorchParser, folder: Path) -> None:
    """Save all that parsing needs, the encoder and vectors included, and no path."""
    settings = parser.settings
    names = {"encoder": Path(settings.encoder).name, "vectors": Path(settings.vectors).name}
    description: dict[str, Any] = {
        "format": FORMAT,
        "settings": {**asdict(settings), **names},
        "lexicon": parser.indexer.lexicon.to_json(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    feature, reader = parser.network.features.encoder, parser.indexer.piece_reader
    if feature and reader:
        from parsing.models.pretrained import describe_encoder

        description |= {"encoder": describe_encoder(feature.encoder), "window": reader.window}
        (folder / TOKENIZER_FILE).write_text(reader.tokenizer.to_str(), encoding="utf-8")
    text = json.dumps(description, ensure_ascii=False, indent=1)
    (folder / DESCRIPTION_FILE).write_text(text + "\n", encoding="utf-8")
    # cuDNN keeps an LSTM's weights in one block, which safetensors refuses.
    weights = {
        name: value.cpu().contiguous() for name, value in parser.network.state_dict().items()
    }
    save_file(weights, folder / WEIGHTS_FILE)


def load_parser(folder: Path) -> TorchParser:
    """Load a saved parser onto the CPU."""
    require(
        (folder / DESCRIPTION_FILE).is_file(),
        f"{folder} holds no parser: name a folder with a {DESCRIPTION_FILE}, such as the "
        "models/parser that `dvc repro` makes",
    )
    try:
        description = json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8"))
        require(description["format"] <= FORMAT, f"{folder} is from a later gumun: upgrade")
        weights = load_file(folder / WEIGHTS_FILE)
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise GumunError(f"{folder} is damaged ({error}): copy or train it again") from error
    settings = ParserSettings.from_json(description["settings"])
    encoder = reader = None
    if "encoder" in description:
        from parsing.models.pretrained import empty_encoder

        encoder = EncoderFeature(empty_encoder(description["encoder"]), settings.features)
        reader = PieceReader(load_tokenizer(folder), description["window"])
    parser = TorchParser.assemble(
        settings,
        Lexicon.from_json(description["lexicon"]),
        encoder=encoder,
        piece_reader=reader,
        vectors=weights.get("features.parts.vectors.embedding.weight"),
    )
    parser.network.load_state_dict(weights, assign=True)
    return parser
