"""Run the doctor's checks, then time each encoder, and print each result as it comes."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from gumun.base.errors import GumunError, require
from gumun.pretrain.continuing import fit_recipe
from gumun.pretrain.devices import choose_device, choose_kernels, describe_device
from gumun.pretrain.doctor import checks
from gumun.pretrain.doctor.benchmark import Benchmark, Measurement
from gumun.pretrain.doctor.checks import CheckResult, synthetic_corpus
from gumun.pretrain.optim.schedule import Phase, plan_phases
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings, EncoderSettings, VocabSettings
from gumun.pretrain.tokenization import TOKENIZER_FILE, load_tokenizer

DEFAULT_PRESET = "electra-small"
_OBJECTIVES = {"albert": "ALBERT", "electra": "ELECTRA", "bert": "BERT, continued"}
_PIECES_IN_CHECKS = 500
# Given an encoder's folder. Parsers are in a package that this one does not import.
ParserCheck = Callable[[Path, ComputeSettings], CheckResult]


@dataclass(frozen=True)
class Encoder:
    recipe: Recipe
    pieces: int
    start_from: Path | None = None


def presets(names: Sequence[str], pieces: int = VocabSettings.pieces) -> dict[str, Encoder]:
    return {name: Encoder(EncoderSettings(preset=name).recipe(), pieces) for name in names}


def run_doctor(
    encoders: Mapping[str, Encoder], compute: ComputeSettings, parser: ParserCheck | None = None
) -> bool:
    """Print what is found. Returns whether all is well. It writes only temporary files."""
    print(_describe_machine(compute), flush=True)
    with TemporaryDirectory() as scratch, _silence_training():
        tasks = _checks(Path(scratch), compute, parser)
        for number, (name, encoder) in enumerate(encoders.items()):
            folder = Path(scratch, str(number))
            tasks.append((name, partial(_time_encoder, encoder, folder, compute)))
        passed = [_report(name, task) for name, task in tasks]
    print("All is well." if all(passed) else f"{passed.count(False)} of {len(passed)} failed.")
    return all(passed)


def _checks(
    folder: Path, compute: ComputeSettings, parser: ParserCheck | None
) -> list[tuple[str, Callable[[], CheckResult]]]:
    given = synthetic_corpus(folder, _PIECES_IN_CHECKS), compute
    each = [checks.check_against_cpu]
    if choose_device(compute).type == "cuda":
        each.append(checks.check_host_syncs)
    tasks: list[tuple[str, Callable[[], CheckResult]]] = [
        *((title, partial(c, name, *given)) for c in each for name, title in _OBJECTIVES.items()),
        ("resuming", partial(checks.check_resuming, *given)),
    ]
    if parser:
        bert = checks.write_small_bert(folder / "bert", given[0])
        tasks.append(("a parser", partial(parser, bert, compute)))
    return tasks


def _report(name: str, task: Callable[[], CheckResult]) -> bool:
    try:
        result = task()
    except (GumunError, RuntimeError) as error:  # torch's faults, in a driver or a compiler too.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        if type(error).__module__.startswith(("torch._dynamo", "torch._inductor")):
            cause += "; set compute.compile to false"
        result = CheckResult(False, cause)
    print(f"{'ok' if result.passed else 'FAILED':<8}{name}: {result.text}", flush=True)
    return result.passed


def _time_encoder(encoder: Encoder, folder: Path, compute: ComputeSettings) -> CheckResult:
    torch.compiler.reset()  # Past a few shapes, torch would stop compiling.
    corpus = synthetic_corpus(folder, encoder.pieces)
    benchmark = Benchmark(encoder.recipe, corpus, compute, encoder.start_from)
    phases = [phase for phase in plan_phases(encoder.recipe) if phase.steps]
    with choose_kernels(compute):
        found = {phase: benchmark.run(phase) for phase in phases}
    fits = all(measured.seconds for measured in found.values())
    seconds = sum(len(phase.steps) * (measured.seconds or 0) for phase, measured in found.items())
    verdict = f"{encoder.recipe.steps:,} steps will take {_duration(seconds)}"
    if not fits:
        most = min(min(t.largest, t.used // 2) for t in found.values() if not t.seconds)
        fix = f"set compute.micro_batch_tokens to {most}" if most else "choose a smaller encoder"
        verdict = f"it does not fit in memory: {fix}, or set compute.activation_checkpointing"
    lines = [_describe_measurement(phase, measured) for phase, measured in found.items()]
    return CheckResult(fits, f"\n{'':<10}".join([verdict, *lines]))


def _describe_measurement(phase: Phase, measured: Measurement) -> str:
    tokens = phase.batch * phase.length
    speed = f"{tokens / measured.seconds:,.0f} tokens/s" if measured.seconds else "no speed"
    most = "the whole batch" if measured.largest == tokens else f"{measured.largest:,}"
    return f"length {phase.length}: {speed} at {measured.used:,} tokens a pass; {most} would fit"


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.1f} minutes" if seconds < 360 else f"{seconds / 3600:,.1f} hours"


def _describe_machine(compute: ComputeSettings) -> str:
    versions = f"torch {torch.__version__}; transformers {transformers.__version__}"
    text = f"On {describe_device(compute)}; {versions}"
    if (ranks := compute.nodes * compute.processes) > 1:
        text += f"\nOne rank of {ranks} is tried. Times assume that none waits for another."
    return text


@contextmanager
def _silence_training() -> Iterator[None]:
    """Random text cannot be learnt, so training would warn of a plateau."""
    log = logging.getLogger("gumun")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def count_pieces(frozen: Path) -> int:
    """The size of the vocabulary in a tokenizer's folder, or in a model's."""
    if (frozen / TOKENIZER_FILE).is_file():
        return int(load_tokenizer(frozen).get_vocab_size())
    return int(_read_config(frozen, "vocab.frozen")["vocab_size"])


def continued(recipe: Recipe, start_from: Path) -> Encoder:
    """An encoder that is continued keeps its own shape, whatever the preset's."""
    pieces = _read_config(start_from, "start_from")["vocab_size"]
    return Encoder(fit_recipe(recipe, start_from), pieces, start_from)


def _read_config(folder: Path, setting: str) -> Any:
    path = folder / "config.json"
    require(
        path.is_file(),
        f"{setting} names {folder}, which holds no model yet: build it, or give --preset",
    )
    return json.loads(path.read_bytes())
