"""No model asks the hub for a kernel on a GPU. The hub is offline in tests, so asking fails."""

import json
import shutil

import pytest
from building import small_recipe

from gumun.parsing.models.pretrained import load_encoder
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import build_objective


@pytest.mark.parametrize("attention", [None, "kernels-community/flash-attn2"])
@pytest.mark.parametrize("name", ["albert", "electra"])
def test_a_loaded_encoder_needs_no_hub(encoders, packed, tmp_path, monkeypatch, name, attention):
    monkeypatch.setattr("transformers.integrations.hub_kernels.get_device_type", lambda _: "cuda")
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device=None: (9, 0))
    folder = shutil.copytree(encoders / name, tmp_path / name)
    if attention:
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": attention}))
    continued = build_objective(small_recipe(name), PackedCorpus(packed), folder)
    for model in (load_encoder(folder)[0], continued):
        parts = [part for part in model.train().eval().modules() if hasattr(part, "use_kernels")]
        assert parts
        assert not any(part.use_kernels for part in parts)
        assert {part.config._attn_implementation for part in parts} <= {"eager", "sdpa"}
