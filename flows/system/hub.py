"""Encoders from the Hugging Face hub, pinned to a commit and stored as plain folders."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from gumun.base.errors import require
from gumun.corpus.sources.hub import asking_hub
from gumun.pretrain.architectures import check_architecture

_DESCRIPTION = ["*.json", "*.txt", "*.model"]


def pin_revision(model: str, revision: str | None = None) -> str:
    """The commit that a branch or tag of `model` is at, if gumun can use such a model."""
    with _explained(model):
        from huggingface_hub import hf_hub_download

        snapshot = Path(hf_hub_download(model, "config.json", revision=revision)).parent
    check_architecture(snapshot, model)
    return snapshot.name


def fetch_model(model: str, revision: str | None, folder: Path) -> None:
    """Copy a model's weights and settings, with its tokenizer as a tokenizer.json.

    A model that cannot be used is refused before its weights are asked for.
    """
    from gumun.pretrain.hub_tokenizer import find_tokenizer

    def fetch(*patterns: str) -> Path:
        with _explained(model):
            from huggingface_hub import snapshot_download

            return Path(
                snapshot_download(
                    model, revision=revision, allow_patterns=list(patterns), ignore_patterns="*/*"
                )
            )

    snapshot = fetch(*_DESCRIPTION)
    check_architecture(snapshot, model)
    tokenizer = find_tokenizer(snapshot, model)
    for weights in ("model*.safetensors", "pytorch_model*.bin"):
        if files := list(fetch(*_DESCRIPTION, weights).glob(weights)):
            break
    require(files, f"{model} has no weights for PyTorch; choose a model that has")
    tokenizer.save_pretrained(folder)
    for file in [snapshot / "config.json", *snapshot.glob("*.index.json"), *files]:
        shutil.copyfile(file, folder / file.name)


def _explained(model: str) -> AbstractContextManager[None]:
    return asking_hub(
        f"cannot fetch {model} from the hub",
        "check the name and the revision, or give the path of a folder that holds the model. "
        "For a gated or private one, get access on its page, and set HF_TOKEN",
    )
