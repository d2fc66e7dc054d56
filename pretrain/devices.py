"""The device to train on, and the precision, kernels, memory and micro-batch size that suit it."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from gumun.base.errors import GumunError, require
from gumun.pretrain.presets import Recipe
from gumun.pretrain.settings import ComputeSettings

# Options of glibc's mallopt.
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4
CPU_TOKENS, MAX_GPU_TOKENS = 2048, 65_536
# The weight, its gradient, LAMB's two moments and its direction, and a copy in bf16.
_BYTES_PER_PARAMETER = 22
# Generous counts of the numbers that a forward pass keeps: for a token in a layer, in widths of
# that layer, and for a masked token, in sizes of the vocabulary.
_LAYER_ACTIVATIONS, _HEAD_ACTIVATIONS = 26, 5
_SHARE_OF_MEMORY = 0.75


def choose_device(compute: ComputeSettings) -> torch.device:
    """The CPU, or this process's GPU."""
    # The driver counts the GPUs, even if it is too old for torch to use them.
    found = 0 if compute.device == "cpu" else torch.cuda.device_count()
    if not found:
        require(
            compute.device != "cuda",
            "compute.device is cuda, but torch finds no GPU: set it to auto or cpu",
        )
        return torch.device("cpu")
    require(
        torch.cuda.is_available(),
        f"this machine has a GPU, but torch's CUDA {torch.version.cuda} cannot use it: update the "
        "NVIDIA driver, or install the torch for the CUDA version that `nvidia-smi` shows "
        "(pytorch.org). To train on the CPU, set compute.device to cpu",
    )
    index = int(os.environ.get("LOCAL_RANK", "0"))
    require(index < found, f"torch finds only {found} GPUs: lower compute.processes")
    return torch.device("cuda", index)


def describe_device(compute: ComputeSettings) -> str:
    device = choose_device(compute)
    name = f"the CPU (threads: {torch.get_num_threads()})"
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        name = f"{card.name} ({card.total_memory / 1e9:.0f} GB)"
    return f"{name} in {'bf16' if choose_dtype(compute, device) == torch.bfloat16 else 'fp32'}"


def has_flash_attention(compute: ComputeSettings, device: torch.device) -> bool:
    """It needs bf16, on a card that has it."""
    if device.type == "cpu" or choose_dtype(compute, device) != torch.bfloat16:
        return False
    return _has_bf16(device) and torch.backends.cuda.is_flash_attention_available()


def choose_dtype(compute: ComputeSettings, device: torch.device) -> torch.dtype:
    """The dtype of matrix products. `auto` avoids emulated bf16, which is slower than fp32."""
    bf16 = _has_bf16(device) if compute.precision == "auto" else compute.precision == "bf16"
    return torch.bfloat16 if bf16 else torch.float32


def autocast(compute: ComputeSettings, device: torch.device) -> torch.autocast:
    """The context for a forward pass. Weights stay in fp32."""
    enabled = choose_dtype(compute, device) == torch.bfloat16
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=enabled)


@contextmanager
def choose_kernels(compute: ComputeSettings) -> Iterator[None]:
    """The context for a whole training. With `deterministic`, a GPU's results are bit-exact."""
    if not compute.deterministic or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


@contextmanager
def explain_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise GumunError(
            "the GPU ran out of memory: lower compute.micro_batch_tokens (`gumun doctor` finds the "
            "most that fit), or set compute.activation_checkpointing"
        ) from error


def keep_freed_memory() -> None:
    """Have this process reuse what it frees, for the rest of its life.

    glibc hands large blocks back to the system, so that each step on a CPU would take a page fault
    for every 4 kB of its activations.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, -1)


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def micro_batch_tokens(
    objective: nn.Module, recipe: Recipe, compute: ComputeSettings, device: torch.device
) -> int:
    """`auto` follows the size of a GPU, and not what is free on it, so that a rerun repeats."""
    if compute.micro_batch_tokens != "auto":
        return compute.micro_batch_tokens
    if device.type == "cpu":
        return CPU_TOKENS
    memory = torch.cuda.get_device_properties(device).total_memory
    fitting = tokens_that_fit(objective, recipe, choose_dtype(compute, device), memory)
    return min(MAX_GPU_TOKENS, fitting)


def tokens_that_fit(objective: nn.Module, recipe: Recipe, dtype: torch.dtype, memory: int) -> int:
    """A power of two, which divides most batches, so that few shapes are compiled."""
    configs: list[Any] = [model.config for model in objective.children()]
    widths = sum(config.hidden_size * config.num_hidden_layers for config in configs)
    head = _HEAD_ACTIVATIONS * recipe.mask_share * configs[0].vocab_size
    per_token = _LAYER_ACTIVATIONS * widths * dtype.itemsize + head * torch.float32.itemsize
    fixed = _BYTES_PER_PARAMETER * sum(weight.numel() for weight in objective.parameters())
    fitting = max(1, int((_SHARE_OF_MEMORY * memory - fixed) / per_token))
    return 1 << (fitting.bit_length() - 1)
