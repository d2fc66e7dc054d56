"""Real tokens a second in pretraining, beside transformers' Trainer with its stock parts.

    python benchmarks/pretrain_speed.py WORKSPACE PRESET [--batch N] [--steps N]

WORKSPACE has data/analyzed and data/packed. Both sides have the same text, tokenizer, model,
dropout, batch, length of 128, precision and device. The stock side has the stock heads, AdamW and
the stock collator, which pads a batch to its longest row. Its rows are whole sentences of one
document, as many as fit, and on a GPU four processes collate them. Each side has a process of its
own, and its first three steps are not timed. A CPU's side is timed in CPU seconds. It needs
`accelerate`.
"""

import argparse
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from gumun.corpus.storage.shards import read_manifest
from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.devices import choose_device, choose_dtype
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.presets import PRESETS, Recipe
from gumun.pretrain.settings import ComputeSettings
from gumun.pretrain.training.distributed import Ranks
from gumun.pretrain.training.trainer import Trainer

LENGTH, WARM_UP = 128, 3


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


def stock_rows(workspace: Path, tokenizer, count: int) -> list[list[int]]:
    """Rows drawn from every shard, so that the sources weigh as they do in the corpus."""
    rng, shards, rows = random.Random(0), read_manifest(workspace / "data/analyzed"), []
    for shard in shards:
        documents = shard.read("sentences")[0]
        for document in rng.sample(documents, -(-len(documents) // 200)):
            rows.append([])
            for ids in tokenizer(document, add_special_tokens=False).input_ids:
                if rows[-1] and len(rows[-1]) + len(ids) > LENGTH - 2:
                    rows.append([])
                rows[-1] += ids[: LENGTH - 2]
    return [
        [tokenizer.cls_token_id, *row, tokenizer.sep_token_id] for row in rng.choices(rows, k=count)
    ]


def stock(workspace: Path, recipe: Recipe, device: torch.device, bf16: bool) -> tuple[float, float]:
    """Real tokens a second, and the share of its tokens that are real."""
    corpus = PackedCorpus(workspace / "data/packed")
    tokenizer = transformers.AutoTokenizer.from_pretrained(corpus.folder)
    objective, masks, stamps = build_objective(recipe, corpus, None), [], []
    rows = [{"input_ids": r} for r in stock_rows(workspace, tokenizer, recipe.steps * recipe.batch)]
    if recipe.objective == "albert":
        model = objective.encoder
        rows = [row | {"sentence_order_label": number % 2} for number, row in enumerate(rows)]
    else:
        model = StockElectra(objective.generator, objective.encoder)
    model.register_forward_pre_hook(
        lambda _, __, inputs: masks.append(inputs["attention_mask"]), with_kwargs=True
    )

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: object, **__: object) -> None:
            stamps.append(now(device))

    with TemporaryDirectory() as folder:
        options = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=recipe.batch,
            max_steps=recipe.steps,
            use_cpu=device.type == "cpu",
            bf16=bf16,
            dataloader_num_workers=4 * (device.type == "cuda"),
            save_strategy="no",
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorForLanguageModeling(tokenizer)
        transformers.Trainer(model, options, collator, rows, callbacks=[Clock()]).train()
    real = sum(int(mask.sum()) for mask in masks[WARM_UP:])
    return real / (stamps[-1] - stamps[WARM_UP - 1]), real / sum(m.numel() for m in masks[WARM_UP:])


def ours(workspace: Path, recipe: Recipe, device: torch.device) -> tuple[float, float, float]:
    """Tokens a second, reading's time as a share of a step's, and matmul FLOPs a token."""
    corpus, tokens = PackedCorpus(workspace / "data/packed"), recipe.batch * LENGTH
    objective, stamps = build_objective(recipe, corpus, None), []
    batches = Batches(corpus, recipe, LENGTH)
    with FlopCounterMode(display=False) as counter:
        objective(batches.read(range(1)))[0].backward()
    objective.zero_grad()
    trainer = Trainer(objective, corpus, recipe, ComputeSettings(), device, Ranks())
    for step in range(recipe.steps):
        trainer.step(step)
        if step + 1 in (WARM_UP, recipe.steps):
            stamps.append(now(device))
    seconds = (stamps[1] - stamps[0]) / (recipe.steps - WARM_UP)
    start = now(device)
    for step in range(recipe.steps):
        batches.read(trainer.phase(step).rows(step)).to(device)
    waiting = (now(device) - start) / recipe.steps / seconds
    return tokens / seconds, waiting, counter.get_total_flops() / LENGTH


def matmul_peak(device: torch.device, dtype: torch.dtype) -> float:
    """The best of many products, since a shared machine's speed comes and goes."""
    size = 8192 if device.type == "cuda" else 1024
    matrix, times = torch.randn(size, size, device=device, dtype=dtype), []
    for _ in range(200):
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
    arguments.add_argument("workspace", type=Path)
    arguments.add_argument("preset", choices=PRESETS)
    arguments.add_argument("--batch", type=int, default=16)
    arguments.add_argument("--steps", type=int, default=10)
    options = arguments.parse_args()
    sizes = {"batch": options.batch, "steps": options.steps, "length": LENGTH, "long_share": 0}
    recipe, device = replace(PRESETS[options.preset], **sizes), choose_device(ComputeSettings())
    dtype = choose_dtype(ComputeSettings(), device)

    # gumun tunes its process's allocator, which must not help the stock side.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        speed, waiting, flops = process.submit(ours, options.workspace, recipe, device).result()
    theirs, real = stock(options.workspace, recipe, device, dtype == torch.bfloat16)
    peak = matmul_peak(device, dtype)
    print(f"{options.preset} on {device} in {dtype}; matmul peaks at {peak / 1e9:,.0f} GFLOPS")
    print(f"gumun: {speed:,.0f} tokens/s, {speed * flops / peak:.0%} of it; reading {waiting:.2%}")
    print(f"stock: {theirs:,.0f} tokens/s, {theirs * flops / peak:.0%} of it; {real:.0%} are real")
    print(f"{speed / theirs:.2f} times stock")


if __name__ == "__main__":
    main()
