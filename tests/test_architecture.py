import ast
import re
import sys

import pytest
import yaml
from building import ROOT, run

from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import linked_files
from gumun.flows.config.stages import STAGES

LAYERS = ["base", "corpus", "pretrain", "parsing", "flows", "commands"]
# Every folder and module of a package. Each may import only those that stand before it.
INNER_LAYERS = {
    "base": """
        personal errors atomic digests progress revisions checkpoints files outputs markdown
        onnx_runtime
        text conjugation offsets dictionary mecab morphemes boundaries sentences spacing
    """,
    "corpus": """
        settings executors prefilter held_out storage sources pii formats minhash blocklist
        cleaning dedup analysis takedown audit export
    """,
    "flows": "config system dvc versions report stages workspace runs hook startup",
    "pretrain": """
        presets settings tokenization architectures hub_tokenizer continuing devices
        data vectors optim modeling training doctor
    """,
    "parsing": """
        settings decoders morphology treebanks evaluation word display grammar interop results
        word_breaks inputs prediction models storage silver training probe text formats bulk
    """,
}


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


@pytest.mark.parametrize("package", INNER_LAYERS)
def test_imports_point_one_way_inside_a_package(package):
    layers, folder = INNER_LAYERS[package].split(), ROOT / "gumun" / package
    files = set(folder.rglob("*.py")) - {folder / "__init__.py"}
    layer_of = {file: file.relative_to(folder).with_suffix("").parts[0] for file in files}
    assert set(layer_of.values()) == set(layers), "give each one its place in INNER_LAYERS"
    for file, layer in layer_of.items():
        banned = tuple(f"gumun.{package}.{later}." for later in layers[layers.index(layer) + 1 :])
        assert not [name for name in imports(file) if f"{name}.".startswith(banned)], file


@pytest.mark.parametrize(("given", "policy"), [("", "PASSIVE"), ("ACTIVE", "ACTIVE")])
@pytest.mark.parametrize(
    "start", ["from gumun.cli import main; main()", "import gumun.pretrain.doctor"]
)
def test_openmp_is_told_not_to_spin_before_torch_loads(start, given, policy, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", given)
    if not given:
        monkeypatch.delenv("OMP_WAIT_POLICY")
    show = "print(os.environ.get('OMP_WAIT_POLICY'), 'torch' in sys.modules)"
    code = f"import atexit, os, sys; atexit.register(lambda: {show}); {start}"
    assert run(sys.executable, "-c", code, "--version").stdout.endswith(f"{policy} False\n")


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
        ROOT / "flows/workspace/template/profiles/sample.yaml"
    ).read_bytes()


def test_only_one_folder_imports_dvc():
    for file in (ROOT / "gumun/flows").rglob("*.py"):
        libraries = {name.partition(".")[0] for name in imports(file)}
        assert file.parent.name == "dvc" or not libraries & {"dvc", "dvc_data"}, file


def test_the_table_of_stages_agrees_with_dvc_yaml():
    def names(items):
        paths = (next(iter(item)) if isinstance(item, dict) else item for item in items)
        return {path.replace("${inputs}", str(layout.STAGE_INPUTS)) for path in paths}

    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
    assert stages.keys() == STAGES.keys()
    links = set(map(str, linked_files(Params(format=1))))
    for kind, row in STAGES.items():
        stage = stages[kind].get("do", stages[kind])
        outs, params = [*stage["outs"], *stage.get("metrics", ())], stage.get("params", ())
        assert stages[kind].get("foreach", "") == (row.each and f"${{{row.each}}}")
        assert names(outs) == set(map(str, row.paths("${key}")))
        assert {f"${{item.{edge}}}" for edge in row.edges} <= names(stage.get("deps", ()))
        assert ({"revisions.yaml": [kind]} in params) == row.has_revisions
        assert not row.reads or {"${inputs}/params.json": [kind]} in params
        assert not row.remote or f"${{remotes.{row.remote}}}" in str(outs)
        assert kind == "downloaded" or (ROOT / f"flows/stages/{kind}.py").exists()
        links -= names(stage.get("deps", ()))
    assert not links


def test_the_light_install_says_what_a_pipeline_command_lacks():
    block = "import sys; sys.modules['xxhash'] = None; from gumun.cli import main; main()"
    said = run(sys.executable, "-c", block, "status", status=2).stderr
    assert said.count("\n") == 1
    assert "pip install ." in said
    assert re.fullmatch(
        r"gumun \d+\.\d+\.\d+\n", run(sys.executable, "-c", block, "--version").stdout
    )
