"""Whether a device trains as it should, tried on small models."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers import BertConfig, BertForMaskedLM

from gumun.base.errors import Interrupted
from gumun.pretrain.continuing import fit_recipe
from gumun.pretrain.data import packed
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.devices import autocast, choose_device, choose_dtype
from gumun.pretrain.modeling.layers import use_fast_layers
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.modeling.objectives import Objective
from gumun.pretrain.presets import PRESETS, Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.tokenization import (
    SPECIAL_TOKENS,
    build_tokenizer,
    copy_tokenizer,
    load_special_ids,
    save_tokenizer,
)
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.run import pretrain
from gumun.pretrain.training.trainer import Trainer

# Relative tolerances of the loss and the gradient, against the CPU's in fp32.
TOLERANCES = {torch.float32: (1e-4, 1e-3), torch.bfloat16: (1e-2, 5e-2)}
# Of the synthetic corpus.
TOKENS, HELD_OUT = 100_000, 500
# How often a token starts each unit. Documents are short, so that rows hold several, and the
# checks see whether attention keeps them apart.
_BOUNDARIES = {packed.INSIDE: 0.6, packed.EOJEOL: 0.3, packed.SENTENCE: 0.07, packed.DOCUMENT: 0.03}


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    text: str


def small_recipe(objective: str) -> Recipe:
    """All layers have one width, and so compile once. Their heads are as wide as real ones."""
    widths = dict.fromkeys(("embedding_width", "hidden_width", "generator_width"), 128)
    sizes: dict[str, Any] = {"layers": 2, "heads": 2, "steps": 4, "batch": 4, "length": 64} | widths
    return replace(PRESETS[f"{objective}-tiny"], dropout=0.0, initialization="local", **sizes)


def write_small_bert(folder: Path, corpus: PackedCorpus) -> Path:
    """An encoder to continue, or to put a parser on."""
    config = BertConfig(
        vocab_size=corpus.pieces,
        hidden_size=128,
        intermediate_size=512,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.1,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    BertForMaskedLM(config).save_pretrained(folder)
    copy_tokenizer(corpus.folder, folder)
    return folder


def small_objective(name: str, corpus: PackedCorpus) -> tuple[Recipe, Objective]:
    """`name` is `albert`, `electra`, or `bert` for one that is continued."""
    if name != "bert":
        return small_recipe(name), build_objective(small_recipe(name), corpus, None)
    with TemporaryDirectory() as scratch:
        folder = write_small_bert(Path(scratch), corpus)
        recipe = fit_recipe(small_recipe("electra"), folder)
        return recipe, build_objective(recipe, corpus, folder)


def check_against_cpu(name: str, corpus: PackedCorpus, compute: ComputeSettings) -> CheckResult:
    """The CPU's side is transformers' own layers."""
    recipe, objective = small_objective(name, corpus)
    batch = Batches(corpus, recipe, recipe.length).read(range(4))
    # Rounding would change some of ELECTRA's samples, and with them what its encoder is asked.
    batch = batch._replace(draws=torch.zeros_like(batch.draws))

    def loss_on(own: ComputeSettings) -> Tensor:
        device = choose_device(own)
        if own is compute:
            use_fast_layers(objective.to(device), own, device)
        with autocast(own, device):
            return objective(batch.to(device))[0]

    return compare_with_cpu(objective, loss_on, compute)


def compare_with_cpu(
    model: nn.Module, loss_on: Callable[[ComputeSettings], Tensor], compute: ComputeSettings
) -> CheckResult:
    """`loss_on` is called for the CPU in fp32, and then with `compute`."""

    def loss_and_gradient(loss: Tensor) -> tuple[Tensor, Tensor]:
        gradients = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
        return loss.detach().cpu(), torch.cat([part.flatten() for part in gradients]).cpu()

    expected = loss_and_gradient(loss_on(ComputeSettings(device="cpu", precision="fp32")))
    pairs = zip(loss_and_gradient(loss_on(compute)), expected, strict=True)
    loss, gradient = (float((found - own).norm() / own.norm()) for found, own in pairs)
    limits = TOLERANCES[choose_dtype(compute, choose_device(compute))]
    return CheckResult(
        loss <= limits[0] and gradient <= limits[1],
        f"the loss is within {loss:.1e} of the CPU's (limit {limits[0]:.0e}), "
        f"and the gradient within {gradient:.1e} (limit {limits[1]:.0e})",
    )


def check_resuming(corpus: PackedCorpus, compute: ComputeSettings) -> CheckResult:
    """With deterministic kernels, since without them two unbroken runs on a GPU differ too."""
    recipe = replace(small_recipe("electra"), dropout=0.1)
    compute = replace(compute, deterministic=True, checkpoint_steps=recipe.steps)
    with TemporaryDirectory() as scratch:
        unbroken, resumed, stop = (Path(scratch, name) for name in ("unbroken", "resumed", "stop"))
        pretrain(corpus.folder, unbroken, unbroken / "steps", recipe, compute)
        stop.touch()
        with suppress(Interrupted):
            pretrain(corpus.folder, resumed, resumed / "steps", recipe, compute, stop_file=stop)
        pretrain(corpus.folder, resumed, resumed / "steps", recipe, compute)
        weights = {(folder / "model.safetensors").read_bytes() for folder in (unbroken, resumed)}
    same = len(weights) == 1
    return CheckResult(same, f"a stopped run ends with {'the same' if same else 'other'} weights")


def check_host_syncs(name: str, corpus: PackedCorpus, compute: ComputeSettings) -> CheckResult:
    """torch reports each call that makes the host wait for a GPU."""
    recipe, objective = small_objective(name, corpus)
    trainer = Trainer(objective, corpus, recipe, compute, choose_device(compute), Ranks())
    trainer.step(0).receive()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            trainer.step(1)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    syncs = (warning for warning in caught if "called a synchronizing" in str(warning.message))
    waits = ", ".join(sorted({f"{warning.filename}:{warning.lineno}" for warning in syncs}))
    where = f"waits for the GPU at {waits}" if waits else "never waits for the GPU"
    return CheckResult(not waits, f"in a step, the host {where}")


def synthetic_corpus(folder: Path, pieces: int) -> PackedCorpus:
    """Random pieces, so that the doctor needs no text. A step costs the same.

    They follow Zipf's law, since their repeats decide what the embeddings cost.
    """
    save_tokenizer(build_tokenizer([]), folder)
    random, ordinary = np.random.default_rng(0), np.arange(len(SPECIAL_TOKENS), pieces)
    tokens = random.choice(ordinary, TOKENS, p=1 / ordinary / (1 / ordinary).sum())
    boundaries = random.choice(list(_BOUNDARIES), TOKENS, p=list(_BOUNDARIES.values()))
    boundaries[-1] = packed.DOCUMENT
    closes = boundaries == packed.DOCUMENT
    boundaries[np.roll(closes, 1) & ~closes] = packed.SENTENCE
    tokens[closes] = load_special_ids(folder).sep

    tokens.astype(packed.token_dtype(pieces)).tofile(folder / packed.TOKENS_FILE)
    boundaries.astype(np.uint8).tofile(folder / packed.BOUNDARIES_FILE)
    np.save(folder / packed.COUNTS_FILE, np.bincount(tokens, minlength=pieces))
    extent = packed.Extent(0, TOKENS - HELD_OUT, TOKENS, documents=int(closes.sum()))
    packed.write_manifest(folder, pieces, {"made-up": extent}, "made-up")
    return PackedCorpus(folder)
