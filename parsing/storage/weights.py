"""A parser for torch: its description and weights.safetensors, encoder and vectors included."""

from pathlib import Path

from safetensors.torch import load_file, save

from gumun.base.errors import require
from gumun.parsing.models.features import EncoderFeature
from gumun.parsing.models.network import Network
from gumun.parsing.prediction import Predictor
from gumun.parsing.storage.description import (
    ARCS_FILE,
    explain_damage,
    read_description,
    write_description,
)
from gumun.parsing.storage.onnx_export import weights_from_onnx

WEIGHTS_FILE = "weights.safetensors"


def save_parser(predictor: Predictor, network: Network, folder: Path) -> None:
    write_description(predictor, folder, network.features.encoder_configuration())
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    (folder / WEIGHTS_FILE).write_bytes(save(weights))  # save_file would let only its owner read.


def load_parser(folder: Path) -> tuple[Predictor, Network]:
    """Load a parser, or an export of one, onto the CPU, with the network that is its backend."""
    description = read_description(folder)
    require(
        description.encoder or description.settings.encoder == "none",
        f"{folder} was exported without its encoder's configuration, and can only parse; "
        "name the parser that it was exported from, or export that again",
    )
    with explain_damage(folder):
        exported = (folder / ARCS_FILE).is_file()
        weights = weights_from_onnx(folder) if exported else load_file(folder / WEIGHTS_FILE)
        encoder = None
        if description.encoder:
            from gumun.parsing.models.pretrained import empty_encoder

            model = empty_encoder(description.encoder)
            encoder = EncoderFeature(model, description.settings.features)
        vectors = weights.get("features.parts.vectors.embedding.weight")
        network = Network(description.settings, description.indexer.lexicon, encoder, vectors)
        # A graph leaves out an encoder's pooler, which no parser reads.
        unread = {k: w.zero_() for k, w in network.state_dict().items() if ".pooler." in k}
        network.load_state_dict(unread | weights, assign=True)
    return description.predictor(network.eval()), network
