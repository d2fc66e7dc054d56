import ast
import re
import sys
from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints

import pytest
from building import ROOT, run

from gumun.flows.workspace.fitting import fit_pipeline
from gumun.flows.workspace.params import Params, load_params, read_document

LAYERS = ["base", "corpus", "pretrain", "parsing", "flows", "commands"]


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def loaded_by(code):
    listing = run(sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)").stdout
    return set(listing.splitlines()[-1].split())


@pytest.mark.parametrize("package", LAYERS[:-1])
def test_imports_point_one_way(package):
    banned = [
        f"gumun.{layer}." for layer in (*LAYERS[LAYERS.index(package) + 1 :], "parser", "cli")
    ]
    if package != "flows":
        banned += ["dvc.", "prefect.", "pydantic."]
    for file in (ROOT / "gumun" / package).rglob("*.py"):
        assert not [name for name in imports(file) if f"{name}.".startswith(tuple(banned))], file


def test_the_corpus_the_decoders_and_help_load_no_torch():
    files = [*(ROOT / "corpus").rglob("[a-z]*.py"), *(ROOT / "parsing/decoders").glob("[a-z]*.py")]
    modules = (".".join(["gumun", *file.relative_to(ROOT).with_suffix("").parts]) for file in files)
    show_help = "from gumun.cli import app; app(['--help'], standalone_mode=False)"
    assert "torch" not in loaded_by(f"import {', '.join(modules)}; {show_help}")


def test_parsing_needs_only_the_light_install():
    parse = "from gumun.cli import app; app(['parse', 'LICENSE'], standalone_mode=False)"
    heavy = {"torch", "transformers", "dvc", "prefect", "pyarrow", "xxhash", "yaml"}
    assert not heavy & loaded_by(f"import os; os.chdir({str(ROOT)!r}); {parse}")


@pytest.mark.slow
def test_the_pretrainer_runs_on_a_bare_training_image():
    absent = ["MeCab", "dvc", "prefect", "onnxruntime", "webencodings"]
    block = f"sys.modules.update(dict.fromkeys({absent}))"
    assert "gumun.pretrain.optim.lamb" in loaded_by(f"{block}; import gumun.pretrain.training.run")


def test_the_checkout_is_a_sample_workspace():
    assert (ROOT / "params.yaml").read_bytes() == (
        ROOT / "flows/workspace/profiles/sample.yaml"
    ).read_bytes()


def keys_of(kind):
    if is_dataclass(kind):
        yield from (field.name for field in fields(kind))
    for inner in get_type_hints(kind).values() if is_dataclass(kind) else get_args(kind):
        yield from keys_of(inner)


def test_the_manual_names_every_param():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    named = set(re.findall(r"`(\w+)`", manual))
    kinds = get_type_hints(Params)
    keys = {key for name in Params.model_fields for key in (name, *keys_of(kinds[name]))}
    assert len(keys) > 100
    assert not keys - named


def test_the_checkout_s_pipeline_is_fitted_to_its_params():
    pipeline, file = (ROOT / "dvc.yaml").read_text("utf-8"), ROOT / "params.yaml"
    assert fit_pipeline(pipeline, read_document(file), load_params(file)) == pipeline


def test_the_light_install_says_what_a_pipeline_command_lacks():
    block = "import sys; sys.modules['xxhash'] = None; from gumun.cli import main; main()"
    said = run(sys.executable, "-c", block, "status", status=2).stderr
    assert said.count("\n") == 1
    assert "pip install ." in said
    assert re.fullmatch(
        r"gumun \d+\.\d+\.\d+\n", run(sys.executable, "-c", block, "--version").stdout
    )
