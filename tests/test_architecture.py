import ast
import re
import sys
from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints

import pytest
import yaml
from building import ROOT, run

from flows.params import Params

LAYERS = ["corpus", "pretrain", "parsing", "flows", "gumun"]
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text("utf-8"))["stages"]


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
    banned = set(LAYERS[LAYERS.index(package) + 1 :])
    if package != "flows":
        banned |= {"dvc", "dvclive", "prefect", "pydantic"}
    for file in (ROOT / package).rglob("*.py"):
        assert not banned & {name.split(".")[0] for name in imports(file)}, file


def test_the_corpus_the_decoders_and_help_load_no_torch():
    files = [*(ROOT / "corpus").rglob("[a-z]*.py"), *(ROOT / "parsing/decoders").glob("[a-z]*.py")]
    modules = (".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files)
    show_help = "from gumun.cli import app; app(['--help'], standalone_mode=False)"
    assert "torch" not in loaded_by(f"import {', '.join(modules)}; {show_help}")


def test_parsing_needs_only_the_light_install():
    parse = "from gumun.cli import app; app(['parse', 'LICENSE'], standalone_mode=False)"
    heavy = {"torch", "transformers", "dvc", "prefect", "pyarrow", "xxhash", "yaml"}
    assert not heavy & loaded_by(f"import os; os.chdir({str(ROOT)!r}); {parse}")


def test_the_pretrainer_runs_on_a_bare_training_image():
    absent = ["MeCab", "dvc", "prefect", "onnxruntime", "webencodings"]
    block = f"sys.modules.update(dict.fromkeys({absent}))"
    assert "pretrain.training.lamb" in loaded_by(f"{block}; import pretrain.training.run")


def code_of(stage):
    prefix = "${code}/"
    deps = STAGES[stage].get("do", STAGES[stage])["deps"]
    return [dep.removeprefix(prefix) for dep in deps if dep.startswith(prefix)]


@pytest.mark.parametrize("stage", [name for name in STAGES if code_of(name)])
def test_a_stage_depends_on_its_own_module_and_on_files_that_exist(stage):
    assert f"flows/stages/{stage}.py" in code_of(stage)
    assert all((ROOT / path).exists() for path in code_of(stage))


@pytest.mark.parametrize("stage", ["clean", "dedup", "analyze", "vocab", "pack", "pretrain"])
def test_no_edit_to_the_parser_redoes_the_corpus_or_pretraining(stage):
    assert not [path for path in code_of(stage) if path.startswith("parsing")]


def test_the_checkout_is_a_sample_workspace():
    assert (ROOT / "params.yaml").read_bytes() == (ROOT / "flows/profiles/sample.yaml").read_bytes()


def keys_of(kind):
    if is_dataclass(kind):
        yield from (field.name for field in fields(kind))
    for inner in get_type_hints(kind).values() if is_dataclass(kind) else get_args(kind):
        yield from keys_of(inner)


def test_the_reference_names_every_param():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference.md").read_text("utf-8")))
    kinds = get_type_hints(Params)
    keys = {key for name in Params.model_fields for key in (name, *keys_of(kinds[name]))}
    assert len(keys) > 100
    assert not keys - named
