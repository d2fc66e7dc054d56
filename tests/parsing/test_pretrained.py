import json
import shutil

import numpy as np
import pytest
import torch
from hub_models import KINDS, SPECIAL, SYLLABLES, WORDPIECES, hub_encoder
from servers import http_server
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from gumun.base.errors import GumunError
from gumun.base.morphemes import analyze
from gumun.flows.system.hub import fetch_model, pin_revision
from gumun.parsing.inputs.batches import collate
from gumun.parsing.models.pretrained import choose_attention, load_encoder
from gumun.parsing.settings import NetworkSettings, ParserSettings
from gumun.parsing.storage.loading import load_predictor
from gumun.parsing.storage.onnx_export import export_parser
from gumun.parsing.storage.weights import save_parser
from gumun.parsing.training.initialization import new_parser

COMMIT = "a" * 40


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return hub_encoder("bert", tmp_path_factory.mktemp("bert"))


@pytest.fixture
def bare(bert, tmp_path):
    """A model without its tokenizer's files."""
    return shutil.copytree(bert, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*", "vocab*"))


def pieces_of(folder):
    _, reader = load_encoder(folder)
    [ids] = reader.read(analyze([["A", "학생이", "왔다"]])[0]).ids
    return " ".join(WORDPIECES[piece] for piece in ids)


def write(folder, **files):
    names = {"vocab": "vocab.txt", "config": "tokenizer_config.json"}
    for name, content in files.items():
        text = json.dumps(content) if name == "config" else "\r\n".join(content) + "\r\n"
        (folder / names[name]).write_text(text, "utf-8")


@pytest.mark.parametrize(
    "config",
    [None, {}, {"do_lower_case": True}, {"tokenizer_class": "RobertaTokenizer"}],
    ids=str,
)
def test_a_vocab_txt_is_read_as_it_was_made(bare, config):
    write(bare, vocab=WORDPIECES, **{} if config is None else {"config": config})
    assert pieces_of(bare) == "[CLS] A 학 ##생 ##이 왔 ##다 [SEP]"


def test_a_tokenizer_json_alone_is_read_as_it_was_saved(bert, bare):
    shutil.copy(bert / "tokenizer.json", bare)
    assert pieces_of(bare) == "[CLS] A 학 ##생 ##이 왔 ##다 [SEP]"


def test_a_folder_without_a_tokenizer_is_refused(bare):
    with pytest.raises(GumunError, match=r"100% of Korean into \[UNK\]; put .* tokenizer.json"):
        load_encoder(bare)


def test_a_custom_class_is_refused_and_never_run(bare):
    (bare / "tokenization_kobert.py").write_text("raise SystemExit")
    custom = {"AutoTokenizer": ["tokenization_kobert.KoBertTokenizer", None]}
    write(
        bare,
        vocab=[*SPECIAL, *SYLLABLES, *(f"▁{syllable}" for syllable in SYLLABLES)],
        config={"tokenizer_class": "KoBertTokenizer", "auto_map": custom},
    )
    with pytest.raises(GumunError, match=r"turns 9\d% of Korean into \[UNK\].*KoBERT"):
        load_encoder(bare)


@pytest.mark.parametrize(
    ("pieces", "template", "fault"),
    [
        (["a"], "[CLS] $A [SEP]", "100% of Korean"),  # BPE drops what it lacks, with no [UNK].
        (SYLLABLES, "$A [SEP] [CLS]", "one special token on each side"),
        ([*map(str, range(5000)), *SYLLABLES], "[CLS] $A [SEP]", "pieces beyond the model's"),
    ],
    ids=["dropping", "xlnet", "larger"],
)
def test_a_tokenizer_that_does_not_fit_is_refused(bare, pieces, template, fault):
    tokenizer = Tokenizer(models.BPE({p: n for n, p in enumerate([*SPECIAL, *pieces])}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    tokenizer.save(str(bare / "tokenizer.json"))
    with pytest.raises(GumunError, match=fault):
        load_encoder(bare)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves a folder as the model me/model, and returns the server."""
    with http_server() as web:
        settings = {
            "ENDPOINT": web.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": web.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_OFFLINE": False,
            "HF_HUB_CACHE": str(tmp_path / "cache"),
        }
        for name, value in settings.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)

        def serve(folder):
            files = {file.name: file.read_bytes() for file in folder.iterdir()}
            about = {"id": "me/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            web.files[f"/api/models/me/model/revision/{COMMIT}"] = json.dumps(about).encode()
            tree = [{"type": "file", "path": n, "size": len(files[n]), "oid": n} for n in files]
            listing = f"/api/models/me/model/tree/{COMMIT}?recursive=true&expand=false"
            web.files[listing] = json.dumps(tree).encode()
            for name, data in files.items():
                for path in (f"/me/model/resolve/{at}/{name}" for at in ("main", COMMIT)):
                    web.files[path], web.headers[path] = data, {"X-Repo-Commit": COMMIT}
            return web

        yield serve


def test_a_fetched_model_keeps_the_tokenizer_that_was_found(hub, bare, tmp_path):
    write(bare, vocab=WORDPIECES)
    hub(bare)
    fetch_model("me/model", pin_revision("me/model"), tmp_path / "fetched")
    assert pieces_of(tmp_path / "fetched") == "[CLS] A 학 ##생 ##이 왔 ##다 [SEP]"


@pytest.mark.parametrize(("kind", "fault"), [("bert", "me/model turns 100%"), ("t5", "holds a t5")])
def test_an_unusable_model_is_refused_before_its_weights(hub, bare, tmp_path, kind, fault):
    (bare / "config.json").write_text(json.dumps({"model_type": kind}))
    web = hub(bare)
    with pytest.raises(GumunError, match=fault):
        fetch_model("me/model", COMMIT, tmp_path / "fetched")
    assert not [path for _, path, _ in web.requests if "safetensors" in path]
    if kind == "t5":
        with pytest.raises(GumunError, match=fault):
            pin_revision("me/model")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["distilbert", "deberta", "deberta-v2", "modernbert"])
def test_newer_architectures_are_saved_and_exported_for_any_length(trees, tmp_path, kind):
    changes = KINDS[kind] | {"max_position_embeddings": 128, "initializer_range": 0.5}
    folder = hub_encoder(kind, tmp_path / "hub", **changes)
    settings = ParserSettings(encoder=str(folder), network=NetworkSettings(arc_width=8))
    predictor, network = new_parser(settings, trees[:4], analyze([t.forms for t in trees[:4]]))
    for weight in network.parameters():  # Whole steps of int8, so that the export loses nothing.
        weight.data = torch.randint_like(weight, -1, 2) / 2
    save_parser(predictor, network.eval(), tmp_path / "saved")
    export_parser(predictor, network, tmp_path / "exported")

    words = [word for tree in trees for word in tree.forms]
    batch = collate(predictor.indexer(analyze([words[:70], words[70:73]])))
    wanted = np.exp(network.score(batch)[0])[batch.mask]
    assert wanted.std() > 0.01
    for name in ("saved", "exported"):
        scores, _ = load_predictor(tmp_path / name).backend.score(batch)
        assert np.exp(scores)[batch.mask] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("kind", "on_gpu"), [("electra", "sdpa"), ("deberta-v2", "eager")])
def test_attention_suits_the_device(tmp_path, kind, on_gpu):
    encoder, _ = load_encoder(hub_encoder(kind, tmp_path))
    ids, mask = torch.tensor([[0, 9, 2, 1]]), torch.tensor([[1, 1, 1, 0]])
    eager = encoder(ids, attention_mask=mask).last_hidden_state
    for device, attention in (("cuda", on_gpu), ("cpu", "eager")):
        choose_attention(torch.nn.Sequential(encoder), torch.device(device))
        assert encoder.config._attn_implementation == attention
        assert torch.allclose(encoder(ids, attention_mask=mask).last_hidden_state, eager, atol=1e-5)
