"""Tokens a second in pretraining, beside transformers' Trainer with its stock parts and full rows.

    python benchmarks/pretrain_speed.py PACKED PRESET [--start-from FOLDER] [--batch N] [--steps N]

PACKED is a workspace's data/packed. Both sides have the same text, tokenizer, model, dropout,
batch, length of 128, precision and device. The stock side has the stock heads, AdamW and the stock
collator, which four processes run on a GPU. Its rows are cut from one stream of tokens, as in
transformers' run_mlm.py, so none is padded.

Each side has a process of its own. They take steps in turn, so that both meet the same load on the
machine, and the figure is the ratio of their median steps after the first two. A CPU's steps are
timed in CPU seconds.
"""

import argparse
import multiprocessing
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch
import transformers
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from gumun.pretrain.continuing import fit_recipe
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.windows import Windows
from gumun.pretrain.devices import choose_device, choose_dtype, describe_device
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.presets import PRESETS, Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer

LENGTH, WARM_UP = 128, 2


class StockElectra(nn.Module):
    """transformers has ELECTRA's two models, and leaves joining them to the user."""

    def __init__(self, generator: nn.Module, discriminator: nn.Module) -> None:
        super().__init__()
        self.generator, self.discriminator = generator, discriminator

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> dict:
        guessed = self.generator(input_ids, attention_mask, labels=labels)
        masked, filled = labels != -100, input_ids.clone()
        shares = guessed.logits[masked].detach().float().softmax(-1)
        filled[masked] = torch.multinomial(shares, 1)[:, 0]
        judged = self.discriminator(filled, attention_mask, labels=masked & (filled != labels))
        return {"loss": guessed.loss + 50 * judged.loss}


def stock(options: argparse.Namespace, recipe: Recipe, turns: Connection) -> None:
    corpus, compute = PackedCorpus(options.packed), ComputeSettings()
    device, special = choose_device(compute), corpus.special
    objective = build_objective(recipe, corpus, options.start_from)
    texts, _ = Windows.for_training(corpus, {}, LENGTH - 2, [0]).read(
        range(recipe.steps * recipe.batch)
    )
    rows = [{"input_ids": [special.cls, *text, special.sep]} for text in texts.tolist()]
    model = objective.encoder
    if recipe.objective == "albert":
        rows = [row | {"sentence_order_label": number % 2} for number, row in enumerate(rows)]
    elif recipe.objective == "electra":
        model = StockElectra(objective.generator, objective.encoder)

    class Clock(transformers.TrainerCallback):
        def on_train_begin(self, *_: object, **__: object) -> None:
            turns.recv()
            self.start = now(device)

        def on_step_end(self, *_: object, **__: object) -> None:
            turns.send(now(device) - self.start)
            self.on_train_begin()

    with TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=recipe.batch,
            max_steps=recipe.steps,
            use_cpu=device.type == "cpu",
            bf16=choose_dtype(compute, device) == torch.bfloat16,
            dataloader_num_workers=4 * (device.type == "cuda"),
            save_strategy="no",
            disable_tqdm=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(corpus.folder)
        collator = transformers.DataCollatorForLanguageModeling(tokenizer)
        transformers.Trainer(model, arguments, collator, rows, callbacks=[Clock()]).train()


def matmul_peak(device: torch.device, dtype: torch.dtype) -> float:
    """The best of many products, since a shared machine's speed comes and goes."""
    size = 8192 if device.type == "cuda" else 1024
    matrix, times = torch.randn(size, size, device=device, dtype=dtype), []
    for _ in range(50):
        start = now(device)
        matrix @ matrix
        times.append(now(device) - start)
    return 2 * size**3 / min(times)


def now(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize()
        return time.perf_counter()
    return time.process_time()


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("packed", type=Path)
    arguments.add_argument("preset", choices=PRESETS)
    arguments.add_argument("--start-from", type=Path)
    arguments.add_argument("--batch", type=int, default=16)
    arguments.add_argument("--steps", type=int, default=10)
    options = arguments.parse_args()
    sizes = {"batch": options.batch, "steps": options.steps, "length": LENGTH, "long_share": 0}
    recipe, compute = replace(PRESETS[options.preset], **sizes), ComputeSettings()
    recipe = fit_recipe(recipe, options.start_from) if options.start_from else recipe

    # gumun tunes its process's allocator, which must not help the stock side.
    turns, other_end = multiprocessing.Pipe()
    peer = multiprocessing.get_context("spawn").Process(
        target=stock, args=(options, recipe, other_end)
    )
    peer.start()
    other_end.close()
    corpus, device = PackedCorpus(options.packed), choose_device(compute)
    objective = build_objective(recipe, corpus, options.start_from)
    with FlopCounterMode(display=False) as counter:
        objective(Batches(corpus, recipe, LENGTH).read(range(1)))[0].backward()
    trainer = Trainer(objective, corpus, recipe, compute, device, Ranks())
    seconds: dict[str, list[float]] = {"gumun": [], "stock": []}
    for step in range(recipe.steps):
        start = now(device)
        trainer.step(step)
        seconds["gumun"].append(now(device) - start)
        turns.send(step)
        seconds["stock"].append(turns.recv())
    turns.send(None)
    peer.join()

    peak = matmul_peak(device, choose_dtype(compute, device))
    print(
        f"{options.preset} on {describe_device(compute)}; matmul peaks at {peak / 1e9:,.0f} GFLOPS"
    )
    steps = {side: median(own[WARM_UP:]) for side, own in seconds.items()}
    for side, step_seconds in steps.items():
        share = recipe.batch * counter.get_total_flops() / step_seconds / peak
        print(f"{side}: {recipe.batch * LENGTH / step_seconds:,.0f} tokens/s, {share:.0%} of it")
    ratios = [b / a for a, b in zip(*seconds.values(), strict=True)][WARM_UP:]
    print(f"{steps['stock'] / steps['gumun']:.2f} times; {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
